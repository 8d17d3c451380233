"""An index of texts by their character n-grams, which grows and shrinks one text at a time."""

import math
from array import array
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]

# A search reads the rarest n-grams first and stops here, so its cost does not grow with the study.
POSTINGS_READ = 8000
_SKETCH = 509


def with_room(values: NDArray[Any], size: int) -> NDArray[Any]:
    """The array, padded with zeros to hold `size` rows if it does not already."""
    if size <= len(values):
        return values
    larger = np.zeros((2 * size, *values.shape[1:]), values.dtype)
    larger[: len(values)] = values
    return larger


def largest(values: NDArray[Any], count: int) -> Integers:
    """The positions of the `count` largest values, in no order."""
    if len(values) <= count:
        return np.arange(len(values))
    return np.argpartition(values, -count)[-count:]


def unit(vectors: Floats) -> Floats:
    """The vectors at length 1. A vector of zeros stays as it is."""
    return vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors)), 1e-6)[..., None]


def within(sizes: Any) -> NDArray[np.bool_]:
    """Rows of one length, at least 1, that are true in their first `sizes` places."""
    return np.arange(np.max(sizes, initial=1)) < np.asarray(sizes)[..., None]


def padded(values: Any, filled: NDArray[np.bool_], dtype: Any = np.float32) -> NDArray[Any]:
    """The values in the places that are `filled`, and zeros in the others."""
    values = np.asarray(values, dtype)
    result = np.zeros(filled.shape + values.shape[1:], dtype)
    result[filled] = values
    return result


def renumbered(numbers: Integers, limit: int) -> tuple[Integers, Integers]:
    """The distinct numbers, all below `limit`, and each number's place among them."""
    seen = np.zeros(limit, bool)
    seen[numbers] = True
    distinct, place = seen.nonzero()[0], np.empty(limit, np.intp)
    place[distinct] = np.arange(len(distinct))
    return distinct, place[numbers]


@lru_cache(maxsize=50_000)
def _word_grams(word: str) -> tuple[str, ...]:
    padded = f" {word} "
    return tuple(padded[at : at + n] for n in (3, 4) for at in range(len(padded) - n + 1))


def grams(words: Sequence[str], lemmas: Sequence[str]) -> list[str]:
    """The distinct 3- and 4-grams of the words, their lemmas, and the text as a whole."""
    whole = ["=" + " ".join(words), *("+" + lemma for lemma in lemmas)]
    return list(dict.fromkeys(chain(whole, *map(_word_grams, words))))


class Query(NamedTuple):
    """The indexed n-grams of a text, rarest first, with their weights and the weight of all."""

    grams: Integers
    weights: Floats
    total: float


class Matches(NamedTuple):
    """The n-grams that texts share with queries: for each, the pair and its place in the query."""

    pair: Integers
    place: Integers


class GramIndex:
    """Texts are numbered as they are added, and count towards rarity only while in use."""

    def __init__(self) -> None:
        self._ids: dict[str, int] = {}
        self._postings: list[array[int]] = []
        self._frequency = np.zeros(0, np.float32)
        self._grams: list[bytes] = []
        self._sizes = np.zeros(0, np.int32)
        self._used = np.zeros(0, bool)
        self._in_use = 0
        # Both are worked out when needed, and hold until the next change.
        self._weights: Floats | None = None
        self._totals: Floats = np.zeros(0, np.float32)

    def add(self, text_grams: Sequence[str]) -> int:
        number, ids = len(self._grams), array("i")
        for gram in text_grams:
            gram_id = self._ids.get(gram)
            if gram_id is None:
                gram_id = self._ids[gram] = len(self._postings)
                self._postings.append(array("i"))
            self._postings[gram_id].append(number)
            ids.append(gram_id)
        self._grams.append(ids.tobytes())
        self._frequency = with_room(self._frequency, len(self._ids))
        self._sizes = with_room(self._sizes, number + 1)
        self._used = with_room(self._used, number + 1)
        self._sizes[number], self._weights = len(ids), None
        return number

    def use(self, number: int, step: int) -> None:
        """Put a text into use (1) or take it out (-1)."""
        self._frequency[np.frombuffer(self._grams[number], np.int32)] += step
        self._used[number] = step > 0
        self._in_use += step
        self._weights = None

    def in_use(self, numbers: Integers) -> Integers:
        return numbers[self._used[numbers]]

    def nearest_in_use(self, likeness: Floats, count: int) -> Integers:
        """The `count` texts in use with the highest likeness."""
        return self.in_use(
            largest(np.where(self._used[: len(likeness)], likeness, likeness - 2), count)
        )

    def rarity(self, frequency: Any) -> Any:
        return np.log((self._in_use + 2) / (frequency + 1))

    def weights(self) -> Floats:
        """Each n-gram's squared rarity."""
        if self._weights is None:
            self._weights = self.rarity(self._frequency[: len(self._ids)]) ** 2
            self._totals = np.full(len(self._grams), -1, np.float32)
        return self._weights

    def query(self, text_grams: Sequence[str]) -> Query:
        known = np.array([at for at in map(self._ids.get, text_grams) if at is not None], np.intp)
        frequency = self._frequency[known]
        known = known[frequency.argsort(kind="stable")[len(known) - np.count_nonzero(frequency) :]]
        weights = self.weights()[known]
        unknown = (len(text_grams) - len(known)) * math.log(self._in_use + 2) ** 2
        return Query(known, weights, float(weights.sum()) + unknown)

    def shared(self, query: Query) -> Floats:
        """For every text, the weight of the rare n-grams that it shares with the query."""
        postings, room = [], POSTINGS_READ
        for gram in query.grams.tolist():
            postings.append(posting := self._postings[gram][-room:])
            room -= len(posting)
            if not room:
                break
        hits = np.frombuffer(b"".join(postings), np.int32)
        weights = query.weights[: len(postings)].astype(float).repeat(list(map(len, postings)))
        return np.asarray(np.bincount(hits, weights, len(self._grams)), float)

    def search(self, shared: Floats) -> tuple[Integers, Floats]:
        """The texts in use that share anything with a query, and a rough likeness."""
        found = ((shared > 0) & self._used[: len(shared)]).nonzero()[0]
        return found, shared[found] / np.sqrt(self._sizes[found])

    def totals(self, numbers: Integers) -> Floats:
        """The weight of all of each text's n-grams."""
        weights = self.weights()
        missing, _ = renumbered(numbers[self._totals[numbers] < 0], len(self._grams))
        sizes = self._sizes[missing]
        self._totals[missing] = np.add.reduceat(
            weights[self._joined(missing)], sizes.cumsum() - sizes
        )
        return self._totals[numbers]

    def matches(self, queries: Sequence[Query], asked: Integers, numbers: Integers) -> Matches:
        """What the texts `numbers` share with the queries at the positions `asked`."""
        wanted = np.concatenate([query.grams for query in queries])
        column = np.zeros(len(self._ids), np.int32)
        column[wanted] = np.arange(1, len(wanted) + 1)
        places = np.zeros((len(queries), len(wanted) + 1), np.int16)
        filled = within([len(query.grams) for query in queries]).nonzero()
        places[filled[0], column[wanted]] = filled[1] + 1
        sizes = self._sizes[numbers]
        rows = (asked * places.shape[1]).repeat(sizes)
        found = places.take(rows + column.take(self._joined(numbers)))
        held = (found > 0).nonzero()[0]
        return Matches(np.arange(len(numbers), dtype=np.int32).repeat(sizes)[held], found[held] - 1)

    def sketches(self, numbers: Integers) -> Floats:
        """Short vectors whose products come close to the texts' tf-idf cosines."""
        ids = self._joined(numbers).astype(np.intp)
        cells = np.arange(0, len(numbers) * _SKETCH, _SKETCH).repeat(self._sizes[numbers])
        signed = np.sqrt(self.weights()[ids]) * (1 - (ids // _SKETCH & 1) * 2)
        sums = np.bincount(cells + ids % _SKETCH, signed, len(numbers) * _SKETCH)
        return unit(sums.astype(np.float32).reshape(len(numbers), _SKETCH))

    def _joined(self, numbers: Integers) -> Integers:
        return np.frombuffer(b"".join(map(self._grams.__getitem__, numbers.tolist())), np.int32)
