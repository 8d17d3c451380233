"""Prolific's API and its participants, on loopback, with a wallet that records every payment."""

import copy
import json
import re
import secrets
import threading

from tests.app.prolific.specification import OFFSET

TOKEN = "prolific-token-123"
WORKSPACE, PROJECT = "workspace1", "project1"
LONGEST_PAGE = 3
AT_WORK = ("RESERVED", "ACTIVE")
TAKES_A_PLACE = (*AT_WORK, "AWAITING REVIEW", "APPROVED")
TRANSITIONS = {
    ("UNPUBLISHED", "PUBLISH"): "ACTIVE",
    ("ACTIVE", "PAUSE"): "PAUSED",
    ("PAUSED", "START"): "ACTIVE",
    ("ACTIVE", "STOP"): "COMPLETED",
    ("PAUSED", "STOP"): "COMPLETED",
}
CHANGEABLE_WHEN_PUBLISHED = {"internal_name", "total_available_places", "submissions_config"}
ENGLISH_SPEAKERS = {"filter_id": "first-language", "selected_values": ["19"]}


class Refused(Exception):
    def __init__(self, detail, status=400):
        self.detail, self.status = detail, status


def with_fees(reward, places):
    return round(reward * places * 1.4)


def code_of(study, action):
    found = (c for c in study["completion_codes"] if c["actions"][0]["action"] == action)
    return next(found, None)


class MockProlific:
    """`tests.app.recruiters.mock` serves it."""

    def __init__(self, specification):
        self.specification, self.lock = specification, threading.RLock()
        self.studies, self.submissions, self.people = {}, {}, {}
        self.funds, self.has_custom_screening = 1_000_000, True
        self.requests, self.violations, self.transitions, self.payments = [], [], [], []
        # Is given each request as "POST studies/". It returns None, a status, "lost request"
        # or "lost reply".
        self.before = lambda request: None
        # Is called once the request has taken effect. It may return "lost reply".
        self.after = lambda request: None

    def fail_once(self, pattern, fault):
        def before(request):
            if re.search(pattern, request):
                self.before = lambda request: None
                return fault
            return None

        self.before = before

    # What a researcher and participants do on Prolific's own pages.

    def add_study(self, **fields):
        study = {
            "id": secrets.token_hex(12),
            "status": "UNPUBLISHED",
            "name": "Describe things",
            "internal_name": None,
            "description": "<p>List what you know.</p>",
            "external_study_url": "https://example.org/",
            "prolific_id_option": "url_parameters",
            "total_available_places": 1,
            "estimated_completion_time": 5,
            "reward": 100,
            "filters": [],
            "completion_codes": [],
            "submissions_config": {"max_concurrent_submissions": -1},
        } | fields
        self.studies[study["id"]] = study
        return study

    def published(self):
        """Those that Satura made."""
        return [s for s in self.studies.values() if "project" in s and s["status"] != "UNPUBLISHED"]

    def of(self, study, *statuses):
        own = (each for each in self.submissions.values() if each["study_id"] == study["id"])
        return [each for each in own if not statuses or each["status"] in statuses]

    def reserve(self, study, person=None):
        """Returns the new submission, or None if Prolific does not let this person in."""
        with self.lock:
            person = person or secrets.token_hex(12)
            lists = (f for f in study["filters"] if f["filter_id"] == "previous_studies_blocklist")
            blocking = {study["id"], *(id for each in lists for id in each["selected_values"])}
            taken = {s["study_id"] for s in self.submissions.values() if s["participant"] == person}
            limit = study["submissions_config"]["max_concurrent_submissions"]
            is_crowded = 0 < limit <= len(self.of(study, *AT_WORK))
            is_full = len(self.of(study, *TAKES_A_PLACE)) >= study["total_available_places"]
            if study["status"] != "ACTIVE" or is_crowded or is_full or taken & blocking:
                return None
            submission = {
                "id": secrets.token_hex(12),
                "study_id": study["id"],
                "entered_code": None,
            }
            submission |= {"participant": person, "status": "RESERVED"}
            submission["started_at"] = "2026-01-01T10:00:00Z"
            self.submissions[submission["id"]] = submission
            return submission

    def start(self, submission):
        """Returns the address that Prolific sends them to."""
        submission["status"] = "ACTIVE"
        url = self.studies[submission["study_id"]]["external_study_url"]
        for name, field in (("PROLIFIC_PID", "participant"), ("STUDY_ID", "study_id")):
            url = url.replace("{{%" + name + "%}}", submission[field])
        return url.replace("{{%SESSION_ID%}}", submission["id"])

    def submit(self, submission, code):
        study = self.studies[submission["study_id"]]
        screening = code_of(study, "FIXED_SCREEN_OUT_PAYMENT")
        submission["entered_code"] = code
        if screening and screening["code"] == code:
            self.pay(submission, screening["actions"][0]["fixed_screen_out_reward"])
            self.set_status(submission, "SCREENED OUT")
        else:
            self.set_status(submission, "AWAITING REVIEW")

    def set_status(self, submission, status):
        """A study ends when its places are submitted, and reopens when one is given back."""
        with self.lock:
            submission["status"], study = status, self.studies[submission["study_id"]]
            if study["status"] in ("ACTIVE", "AWAITING REVIEW"):
                places = study["total_available_places"]
                is_full = len(self.of(study, "AWAITING REVIEW", "APPROVED")) >= places
                study["status"] = "AWAITING REVIEW" if is_full else "ACTIVE"
                if len(self.of(study, "APPROVED")) >= places:
                    study["status"] = "COMPLETED"

    def pay(self, submission, reward):
        self.payments.append(submission["participant"])
        self.funds -= with_fees(reward, 1)

    def set_aside(self, study):
        if study["status"] == "COMPLETED":
            return with_fees(study["reward"], len(self.of(study, *AT_WORK, "AWAITING REVIEW")))
        unpaid = study["total_available_places"] - len(self.of(study, "APPROVED"))
        return with_fees(study["reward"], unpaid)

    @property
    def balance(self):
        return self.funds - sum(map(self.set_aside, self.published()))

    # The API.

    def answer(self, method, path, query, body):
        match method, *path.rstrip("/").split("/"):
            case "GET", "workspaces":
                return self._page(path, query, [{"id": WORKSPACE, "title": "Lab"}])
            case "GET", "workspaces", _, "projects":
                others = [f"other{number}" for number in range(LONGEST_PAGE)]
                projects = [{"id": id, "title": id, "type": "PRIVATE"} for id in (*others, PROJECT)]
                return self._page(path, query, projects)
            case "GET", "workspaces", _, "balance":
                return {"currency_code": "GBP", "available_balance": self.balance}
            case "POST", "study-cost-calculator":
                return {"total_cost": with_fees(body["reward"], body["total_available_places"])}
            case "GET", "studies":
                short = ("id", "name", "internal_name", "status", "reward")
                listed = [{name: each[name] for name in short} for each in self.studies.values()]
                return self._page(path, query, listed)
            case "POST", "studies":
                self._check_draft(body)
                return self.add_study(**body)
            case "GET", "studies", id:
                return self._study(id)
            case "PATCH", "studies", id:
                return self._change(self._study(id), body)
            case "DELETE", "studies", id:
                if self._study(id)["status"] != "UNPUBLISHED":
                    raise Refused("Published studies cannot be deleted.")
                del self.studies[id]
                return {}
            case "POST", "studies", id, "transition":
                return self._transition(self._study(id), body["action"])
            case "POST", "studies", id, "demographic-export":
                return self._demographics(self._study(id))
            case "GET", "submissions":
                return self._submissions(self._study(query["study"]), query)
            case "POST", "submissions", id, "transition" if body["action"] == "APPROVE":
                return self._approve(self.submissions[id])
        self.violations.append(f"Satura has no business with {method} {path} {body}")
        raise Refused("Not played.")

    def _page(self, path, query, every):
        end = int(query.get(OFFSET, 0)) + LONGEST_PAGE
        following = (
            f"https://prolific.invalid/api/v1/{path}?{OFFSET}={end}" if end < len(every) else None
        )
        return {"results": every[end - LONGEST_PAGE : end], "_links": {"next": {"href": following}}}

    def _study(self, id):
        if id not in self.studies:
            raise Refused("Not found.", 404)
        return self.studies[id]

    def _check_draft(self, study):
        codes = [each["code"] for each in study["completion_codes"]]
        if len(set(codes)) < len(codes) or not all(codes):
            raise Refused({"completion_codes": ["Codes must be unique."]})
        if screening := code_of(study, "FIXED_SCREEN_OUT_PAYMENT"):
            if not self.has_custom_screening:
                raise Refused({"completion_codes": ["This workspace has no custom screening."]})
            if not 10 <= screening["actions"][0]["fixed_screen_out_reward"] < study["reward"]:
                raise Refused({"completion_codes": ["The screen-out reward is out of range."]})

    def _change(self, study, fields):
        if study["status"] == "UNPUBLISHED":
            self._check_draft(study | fields)
        elif fields.keys() - CHANGEABLE_WHEN_PUBLISHED:
            raise Refused("A published study cannot be changed so.")
        elif "total_available_places" in fields:
            self.violations.append("Satura changed the places of a published study.")
        if fields.get("submissions_config", {}).get("max_concurrent_submissions") == 0:
            raise Refused("The limit cannot be 0.")
        study.update(fields)
        return study

    def _transition(self, study, action):
        if (study["status"], action) not in TRANSITIONS:
            raise Refused(f"Cannot {action} a study that is {study['status']}.")
        if action == "PUBLISH" and self.set_aside(study) > self.balance:
            raise Refused("Insufficient funds.")
        study["status"] = TRANSITIONS[study["status"], action]
        self.transitions.append(action)
        return study

    def _submissions(self, study, query):
        """With no links, and with fewer on a page than were asked for."""
        size = min(int(query.get("page_size", 20)), LONGEST_PAGE)
        start = (int(query.get("page", 1)) - 1) * size
        results = [
            {name: each[name] for name in ("id", "status", "started_at")}
            | {"participant_id": each["participant"], "study_code": each["entered_code"]}
            | {"has_siblings": False}
            for each in self.of(study)[start : start + size]
        ]
        if start and not results:
            raise Refused("Invalid page.", 404)
        return {"results": results}

    def _approve(self, submission):
        if submission["status"] not in ("APPROVED", "AWAITING REVIEW", "TIMED-OUT"):
            raise Refused(f"Cannot approve a submission that is {submission['status']}.")
        if submission["status"] != "APPROVED":
            self.pay(submission, self.studies[submission["study_id"]]["reward"])
            self.set_status(submission, "APPROVED")
        return submission

    def _demographics(self, study):
        usual = {"Age": "30", "Sex": "Female", "Language": "English", "Nationality": "Irish"}
        usual |= {"Country of residence": "Ireland", "Ethnicity simplified": "Mixed"}
        rows = []
        for each in self.of(study):
            own = usual | self.people.get(each["participant"], {})
            if each["status"] == "RETURNED":
                own = dict.fromkeys(usual, "CONSENT_REVOKED")
            rows.append({"Submission id": each["id"], "Participant id": each["participant"]} | own)
        return {"results": rows}

    def _reply(self, method, path, query, body, authorization, fault):
        specification = self.specification
        if faults := specification.faults_of_request(method, path, query, body):
            self.violations.append((method, path, faults))
            return 400, {}
        try:
            if isinstance(fault, int):
                raise Refused("Not now.", fault)
            if authorization != f"Token {TOKEN}":
                raise Refused("Invalid token.", 401)
            with self.lock:
                reply = copy.deepcopy(self.answer(method, path, query, body))
            status = 201 if (method, path) == ("POST", "studies/") else 200
        except Refused as refusal:
            status = refusal.status
            reply = {"status": status, "error_code": 1, "title": "Error", "detail": refusal.detail}
            reply = {"error": reply} if specification.wraps_errors(method, path) else reply
        if faults := specification.faults_of_reply(method, path, status, reply):
            self.violations.append(("reply to", method, path, faults))
        return status, reply

    def serve(self, method, path, query, content, authorization):
        """The status and text of the reply, or None if there is none."""
        body = json.loads(content or "null")
        request = f"{method} {path} {(body or {}).get('action', '')}".strip()
        self.requests.append(request)
        if (fault := self.before(request)) == "lost request":
            return None
        status, reply = self._reply(method, path, query, body, authorization, fault)
        if (self.after(request) or fault) == "lost reply":
            return None
        return status, json.dumps(reply)
