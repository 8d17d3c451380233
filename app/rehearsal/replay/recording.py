"""A recorded study, handed out one list at a time."""

import threading
from collections import defaultdict, deque
from collections.abc import Iterable

from app.survey.services import MAX_RESPONSE_LENGTH, MAX_RESPONSES
from coding.normalise import fold
from satura.dataset import Dataset, Response, SampleKey
from satura.errors import InputError


class Recording:
    def __init__(self, dataset: Dataset) -> None:
        _check(dataset)
        self._unused = {key: deque(lists.values()) for key, lists in dataset.listings.items()}
        self._handed_out: dict[tuple[str, ...], deque[list[Response]]] = defaultdict(deque)
        self._lock = threading.Lock()
        self.lists_of = {key: len(lists) for key, lists in self._unused.items()}

    def next_list(self, group: str, concept: str) -> list[str]:
        """The texts of the sample's next unused list, in file order."""
        with self._lock:
            responses = self._unused[SampleKey(group, concept)].popleft()
            texts = [_typed(response) for response in responses]
            self._handed_out[_key(concept, texts)].append(responses)
        return texts

    def recognise(self, concept: str, texts: Iterable[str]) -> list[Response]:
        """The recorded list behind one that a coder is shown, who is not told whose it is."""
        with self._lock:
            return self._handed_out[_key(concept, texts)].popleft()


def _typed(response: Response) -> str:
    return response.text.strip() or response.code or "?"


def _key(concept: str, texts: Iterable[str]) -> tuple[str, ...]:
    return (concept, *map(fold, texts))


def _check(dataset: Dataset) -> None:
    for response in dataset.responses:
        where = f"{response.participant}’s list for “{response.concept}”"
        if response.code is None and not response.invalid:
            raise InputError(
                f"A replay needs every response’s code, and “{response.text}” in {where} has none."
            )
        if len(_typed(response)) > MAX_RESPONSE_LENGTH:
            raise InputError(f"A response in {where} is over {MAX_RESPONSE_LENGTH} characters.")
    for key, lists in dataset.listings.items():
        if max(map(len, lists.values())) > MAX_RESPONSES:
            raise InputError(f"A list for “{key.concept}” has over {MAX_RESPONSES} responses.")
