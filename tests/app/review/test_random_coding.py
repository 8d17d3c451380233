"""Two coders take random steps, and after each the study must equal a simple recount."""

import re
from collections import Counter
from contextlib import contextmanager

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from app.accounts.models import Membership, Role
from app.db.transactions import db
from app.review.decisions.current import decision_for, latest_decisions, read_log
from app.review.models import Action, Decision, DecisionPart, Phrase, Recoding
from app.review.reliability.comparison import by_response, pairs_of
from app.review.suggestions.learner import Learner, position
from app.review.suggestions.suggesters import learner_of
from app.studies.models import Concept
from app.survey.models import Listing, Response
from app.survey.withdrawal import withdraw
from tests.app.exchange.studies import table
from tests.app.factories import add_list, make_account, make_study, rows, sample_of
from tests.app.html_forms import HtmlPage
from tests.app.review import reference
from tests.app.review.coder import Coder, labels, responses_in_codebook
from tests.app.review.reference import Reference, RefusedError

CONCEPTS, TARGET, MIN_LISTS = ("dog", "cat"), 0.7, 2
TEXTS = ("barks", "soft and fluffy", "wet nose")
CODER = st.sampled_from(["ana", "ben"])
LABEL = st.sampled_from(["K1", "K2", "K3", "K4"])
REASON = st.sampled_from(["off task", "cue repetition"])
# Chooses among whatever exists at that point.
PICK = st.integers(0, 11)


def pick(items, number):
    items = list(items)
    return items[number % len(items)]


class CodingMachine(RuleBasedStateMachine):
    def __init__(self, accounts, client_for):
        super().__init__()
        self.accounts, self.model = accounts, Reference()
        self.study = make_study(accounts["owner"], CONCEPTS, target=TARGET, min_lists=MIN_LISTS)
        with db.write(self.study.id) as session:
            for name in ("ana", "ben"):
                ids = {"study_id": self.study.id, "account_id": accounts[name].id}
                session.add(Membership(**ids, role=Role.CODER))
        self.coders = {name: Coder(client_for(one), self.study) for name, one in accounts.items()}
        self.owner = self.coders["owner"]
        self.concept_ids = {each.key: each.id for each in rows(Concept, study_id=self.study.id)}

    @contextmanager
    def same_step(self):
        """The server acts first and then the reference: both log a step, or both refuse it."""
        before = len(rows(Action, study_id=self.study.id))
        try:
            yield
        except RefusedError:
            assert len(rows(Action, study_id=self.study.id)) == before
        else:
            [action] = rows(Action, study_id=self.study.id)[before:]
            self.model.steps[-1].id = action.id

    def phrase(self, concept, text):
        return rows(Phrase, concept_id=self.concept_ids[concept], text=text)[0]

    def named(self, phrase_id):
        [phrase] = rows(Phrase, id=phrase_id)
        return rows(Concept, id=phrase.concept_id)[0].key, phrase.text

    def decision_id(self, target):
        concept, text, response_id = target
        row = rows(Response, id=response_id)[0] if response_id else self.phrase(concept, text)
        return row.decision_id

    @initialize(given=st.lists(LABEL, min_size=4, max_size=4))
    def start_with_some_coding(self, given):
        for concept, texts in (("dog", TEXTS), ("dog", TEXTS[:2]), ("cat", TEXTS[1:])):
            self.hand_in(concept, texts)
        for coder, number, label in zip(
            ("ana", "ana", "ben", "ana"), (0, 1, 2, 5), given, strict=True
        ):
            self.decide(coder, number, False, [label], None)
        self.draw("ben", 1)

    @rule(concept=st.sampled_from(CONCEPTS), texts=st.sets(st.sampled_from(TEXTS), min_size=1))
    def hand_in(self, concept, texts):
        participant = add_list(self.study, concept, sorted(texts))
        [listing] = rows(Listing, participant_id=participant.id)
        for row in rows(Response, listing_id=listing.id):
            self.model.responses.append(reference.Response(row.id, participant, concept, row.text))

    @precondition(lambda self: len({each.participant.id for each in self.model.responses}) > 2)
    @rule(number=PICK)
    def withdraw(self, number):
        participant = pick(self.model.responses, number).participant
        withdraw(self.study.id, participant.id)
        self.model.withdraw(participant)

    @rule(
        coder=CODER,
        number=PICK,
        alone=st.booleans(),
        given=st.lists(LABEL, max_size=2),
        reason=st.none() | REASON,
    )
    def decide(self, coder, number, alone, given, reason):
        """Two labels split the response. With no label and no reason it goes back to the queue."""
        response = pick(self.model.responses, number)
        target = response.concept, response.text, response.id if alone else None
        parts = tuple(zip(given, ["left", "right"] if given[1:] else [None], strict=False))
        reason = None if parts else reason
        ruling = {
            "phrase": self.phrase(*target[:2]).id,
            "response": target[2],
            "seen": self.decision_id(target),
            "codes": [{"code": label, "text": text} for label, text in parts],
            "invalid": reason,
            "reopen": not (parts or reason),
        }
        with self.same_step():
            self.coders[coder].post("decisions", decisions=[ruling])
            self.model.decide(coder, target, parts, reason)

    @precondition(lambda self: self.model.listed())
    @rule(coder=CODER, number=PICK, new=LABEL)
    def rename(self, coder, number, new):
        label = pick(self.model.listed(), number)
        with self.same_step():
            self.coders[coder].change(label.lower(), "edit", label=new)
            self.model.rename(coder, label, new)

    @precondition(lambda self: len(self.model.listed()) > 1)
    @rule(coder=CODER, number=PICK, other=PICK)
    def merge(self, coder, number, other):
        label, into = (pick(self.model.listed(), each) for each in (number, other + 1))
        with self.same_step():
            self.coders[coder].change(label.lower(), "merge", into=into)
            self.model.merge(coder, label, into)

    @precondition(lambda self: any(each.parts for each in self.model.decisions.values()))
    @rule(coder=CODER, number=PICK, to=LABEL)
    def split_a_code(self, coder, number, to):
        uses = (
            (target, part) for target, each in self.model.decisions.items() for part in each.parts
        )
        target, (code, text) = pick(uses, number)
        key = self.model.codes[code].label.lower()
        own = {"decision_id": self.decision_id(target), "code_id": self.owner.code(key).id}
        [part] = rows(DecisionPart, **own, text=text)
        with self.same_step():
            self.coders[coder].change(key, "split", part=part.id, to=to)
            self.model.split(coder, target, (code, text), to)

    @rule(coder=CODER)
    def undo_own_last_step(self, coder):
        with self.same_step():
            self.coders[coder].post("undo")
            self.model.undo_latest(coder)

    @rule(number=PICK)
    def undo_or_redo_any_step(self, number):
        step = pick(self.model.steps[::-1], number)
        with self.same_step():
            self.owner.post("undo", action=step.id)
            self.model.undo("owner", step)

    @rule(coder=CODER, share=st.sampled_from([0.5, 1]))
    def draw(self, coder, share):
        self.owner.submit("/reliability", coder=self.accounts[coder].id, share=share)
        self.lift_the_blind(self.accounts)

    def lift_the_blind(self, coders):
        for each in self.model.second.values():
            each.final |= each.coder in coders

    @rule(coder=CODER, given=st.lists(st.none() | LABEL, min_size=1, max_size=2), reason=REASON)
    def recode(self, coder, given, reason):
        for label in given:
            if (screen := self.coders[coder].next(recoding=True))["kind"] != "phrase":
                return
            phrase = self.named(screen["phrase"]["id"])
            first = [each for target, each in self.model.decisions.items() if target[:2] == phrase]
            assert first and coder not in {each.coder for each in first}
            assert phrase not in self.model.second
            ruling = {"codes": [label]} if label else {"invalid": reason}
            sent = [ruling | {"phrase": screen["phrase"]["id"]}]
            self.coders[coder].post("decisions", decisions=sent, recoding=True)
            self.model.recode(coder, phrase, label, ruling.get("invalid"))
            if screen["left"] == 1:
                self.lift_the_blind([coder])

    @precondition(lambda self: self.model.second)
    @rule(number=PICK)
    def undo_a_second_coding(self, number):
        phrase, own = pick(self.model.second.items(), number)
        [recoding] = rows(Recoding, phrase_id=self.phrase(*phrase).id)
        reply = self.coders[own.coder].post("undo", action=recoding.action_id)
        assert (reply.status_code != 200) == own.final
        if not own.final:
            del self.model.second[phrase]

    @precondition(lambda self: self.model.second)
    @rule(number=PICK)
    def adjudicate(self, number):
        client = self.owner.client
        forms = HtmlPage(client, client.get(f"{self.owner.root}/reliability")).forms
        self.lift_the_blind(self.accounts)
        if not (choices := [form for form in forms if form.action.endswith(("first", "second"))]):
            return
        form = pick(choices, number)
        *_, phrase_id, decision_id, side = form.action.split("/")
        [decision] = rows(Decision, id=int(decision_id))
        target = *self.named(int(phrase_id)), decision.response_id
        chosen = self.model.second[target[:2]] if side == "second" else self.model.decisions[target]
        words = " + ".join(sorted(self.model.labels_of(chosen.codes)))
        assert form.buttons[0].label == (words or f"invalid ({chosen.reason})")
        with self.same_step():
            form.send()
            self.model.adjudicate("owner", target, side == "second")

    def lists_of(self, concept):
        """Each list's labels. An unreviewed response is a property of its own."""
        lists = {}
        for response in (each for each in self.model.responses if each.concept == concept):
            coding = self.model.coding_of(response)
            given = self.model.labels_of(coding.codes) if coding else {response.id}
            lists.setdefault(response.participant.id, set()).update(given)
        return [each for each in lists.values() if each]

    @invariant()
    def the_samples_have_the_recounted_figures_and_state(self):
        exported = {row["concept"]: row for row in table(self.study, "estimates")}
        for concept in CONCEPTS:
            lists, sample = self.lists_of(concept), sample_of(self.study, concept)
            frequencies = Counter(code for codes in lists for code in codes)
            sizes = Counter(frequencies.values())
            t, u, q1, q2 = len(lists), frequencies.total(), sizes[1], sizes[2]
            expected = {"T": t, "S_obs": len(frequencies), "U": u, "Q1": q1, "Q2": q2}
            assert {name: getattr(sample, name) for name in expected} == expected
            assert {name: int(exported[concept][name]) for name in expected} == expected
            assert sample.backlog == sum(isinstance(code, int) for code in frequencies)
            coverage = None
            if t >= MIN_LISTS:
                coverage = 1 - q1 / u * (t - 1) * q1 / ((t - 1) * q1 + 2 * q2) if q1 else 1
                assert sample.coverage == pytest.approx(coverage)
            assert (sample.state == "complete") == (coverage is not None and coverage >= TARGET)
            assert exported[concept]["state"] == sample.state

    @invariant()
    def the_responses_export_has_each_responses_coding(self):
        expected = []
        for response in self.model.responses:
            own = response.participant.pseudonym, response.concept, response.text
            if (coding := self.model.coding_of(response)) is None:
                expected.append((*own, "", "", "unreviewed", ""))
            elif coding.reason:
                expected.append((*own, "", "", "invalid", coding.reason))
            for code, text in coding.parts if coding else ():
                expected.append((*own, text or "", self.model.codes[code].label, "coded", ""))
        columns = "participant", "concept", "response", "part", "code", "status", "invalid_reason"
        assert sorted(table(self.study, "responses", *columns)) == sorted(expected)

    @invariant()
    def the_codebook_counts_each_response_once(self):
        codings = filter(None, map(self.model.coding_of, self.model.responses))
        given = Counter(code for coding in codings for code in coding.codes)
        expected = {label: given[code] for label, code in self.model.listed().items()}
        assert labels(self.study) == sorted(expected)
        assert responses_in_codebook(self.owner) == expected
        exported = table(self.study, "codebook", "code", "response_count")
        assert {label: int(count) for label, count in exported} == expected

    @invariant()
    def reliability_is_that_of_the_pairs_as_they_were_made(self):
        expected = self.model.pairs()
        with db.read() as session:
            pairs = pairs_of(session, self.study.id)
        assert bool(pairs) == bool(expected)
        if not expected:
            return
        units, (first, second) = len(expected), map(Counter, zip(*expected, strict=True))
        agreement = sum(one == other for one, other in expected) / units
        chance = sum(first[codes] * second[codes] for codes in first) / units**2
        kappa = (agreement - chance) / (1 - chance) if chance < 1 else None
        assert by_response(pairs)[:3] == pytest.approx((units, agreement, kappa))
        said = dict(table(self.study, "settings", "setting", "value"))["reliability"]
        assert re.search(rf"{units} responses?\).*agreement was {agreement:.1%}", said)

    @invariant()
    def the_log_alone_gives_the_decisions_and_what_the_suggester_knows(self):
        own = [row for id_ in self.concept_ids.values() for row in rows(Phrase, concept_id=id_)]
        with db.read() as session:
            latest = latest_decisions(read_log(session, [phrase.id for phrase in own]))
            fresh = Learner(session, self.study.id)
            fresh.catch_up(session, position(session, self.study.id))
        for phrase in own:
            assert phrase.decision_id == latest.get((phrase.id, None))
            for response in rows(Response, phrase_id=phrase.id):
                assert response.decision_id == decision_for(latest, phrase.id, response.id)
        with learner_of(self.study.id) as following:
            assert knowledge(following) == knowledge(fresh)


def knowledge(learner):
    examples = Counter(example for own in learner._learnt.values() for example in own)
    return examples, learner.suggester.responses


def test_any_sequence_of_coding_steps_gives_what_a_recount_gives(owner, client_for):
    accounts = {"owner": owner, "ana": make_account("ana"), "ben": make_account("ben")}
    quick = settings(
        max_examples=4, stateful_step_count=30, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(lambda: CodingMachine(accounts, client_for), settings=quick)
