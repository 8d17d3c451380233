"""Gives every response its recorded code, through the coder's endpoints."""

import re
import threading
from collections.abc import Iterator, Mapping
from typing import Any

import httpx

from app.db.transactions import in_batches
from app.rehearsal.replay.recording import Recording
from coding.normalise import fold
from coding.screening import Reason
from satura.dataset import Response

_CSRF_TOKEN = re.compile(r'name="csrf_token"[^>]*value="([^"]+)"')


def sign_in(client: httpx.Client, email: str, password: str) -> None:
    token = _CSRF_TOKEN.findall(client.get("/sign-in").text)[0]
    client.headers["X-CSRFToken"] = token
    details = {"email": email, "password": password, "csrf_token": token}
    client.post("/sign-in", data=details, follow_redirects=True).raise_for_status()


class SimulatedCoder:
    """Catches up after every `code_every` lists, if that is given, and whenever it is asked to."""

    def __init__(
        self,
        client: httpx.Client,
        study_id: int,
        concept_ids: Mapping[str, int],
        recording: Recording,
        code_every: int | None,
    ) -> None:
        self._client, self._api = client, f"/studies/{study_id}/coding/api"
        self._concept_ids, self._recording, self._code_every = concept_ids, recording, code_every
        self._last_response = dict.fromkeys(concept_ids, 0)
        self._behind: set[str] = set()
        self._counting, self._coding = threading.Lock(), threading.Lock()
        self.lists_seen = 0

    def notice(self, concept: str) -> None:
        """A list for this concept has been saved."""
        with self._counting:
            self._behind.add(concept)
            self.lists_seen += 1
            due = self._code_every and self.lists_seen % self._code_every == 0
        if due:
            self.catch_up()

    def catch_up(self) -> None:
        with self._coding:
            with self._counting:
                concepts, self._behind = sorted(self._behind), set()
            # A response's own ruling goes first, while the decision that it names still holds.
            rulings = (
                ruling
                for concept in concepts
                for ruling in sorted(self._rulings(concept), key=lambda r: "response" not in r)
            )
            for batch in in_batches(rulings):
                answer = self._client.post(f"{self._api}/decisions", json={"decisions": batch})
                if answer.raise_for_status().json()["conflicts"]:
                    raise RuntimeError("The only coder’s decisions met another coder’s.")

    def _rulings(self, concept: str) -> Iterator[dict[str, Any]]:
        """The first response of a phrase decides it; any that differs gets its own decision."""
        url = f"{self._api}/concepts/{self._concept_ids[concept]}/phrases"
        answer = self._client.get(url, params={"after": self._last_response[concept]})
        phrases = answer.raise_for_status().json()["phrases"]
        current = {phrase["id"]: _meaning(phrase["decision"]) for phrase in phrases}
        responses = [response for phrase in phrases for response in phrase["responses"]]
        recorded: list[Response] = []
        for response in sorted(responses, key=lambda each: each["id"]):
            self._last_response[concept] = response["id"]
            if response["position"] == 1:
                recorded = self._recording.recognise(concept, response["list"])
            code = recorded[response["position"] - 1].code
            ruling: dict[str, Any] = {"codes": [code]} if code else {"invalid": Reason.OFF_TASK}
            phrase_id, meaning = response["phrase"], fold(code or "")
            if current[phrase_id] is None:
                current[phrase_id] = meaning
                yield ruling | {"phrase": phrase_id}
            elif current[phrase_id] != meaning:
                seen = response["decision"] and response["decision"]["id"]
                yield ruling | {"phrase": phrase_id, "response": response["id"], "seen": seen}


def _meaning(decision: dict[str, Any] | None) -> str | None:
    """A decision's folded code; empty for invalid, and None for undecided."""
    if decision is None:
        return None
    return fold(decision["codes"][0]["label"]) if decision["codes"] else ""
