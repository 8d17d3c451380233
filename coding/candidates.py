"""The few codes worth considering for each phrase, with the examples that speak for them.

Many phrases are handled at once, because NumPy's overhead would otherwise be most of the time.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coding.company import Company
from coding.embeddings import Meaning
from coding.index import Floats, Integers, Matches, Query, largest, padded, within
from coding.memory import Concept, Memory, Reading

# Features by name. Each is an array of phrases × candidates, or of phrases × 1.
Columns = Iterator[tuple[str, Any]]

CANDIDATES = 32
_FROM_STUDY = 80
_FROM_CONCEPT = 240
_BY_MEANING = 40


class Phrases(NamedTuple):
    """The phrases that are asked about.

    `weights` is phrases × their n-grams, rarest first: each n-gram's share of the phrase's weight.
    """

    concepts: Sequence[Concept]
    company: Sequence[Company]
    readings: Sequence[Reading]
    queries: Sequence[Query]
    weights: Floats
    totals: Floats


class Overlap(NamedTuple):
    """How texts overlap with phrases: the tf-idf cosine, and the share of each in the other."""

    cosine: Floats
    of_text: Floats
    of_query: Floats


class Pool(NamedTuple):
    """Candidate codes, as phrases × candidates, and a flat list of their examples.

    For each example, `cell` is its code's flat position in `codes`, `here` its count in the
    concept, and `overlap` and `meaning` its likeness to the phrase.
    """

    codes: Integers
    present: NDArray[np.bool_]
    examples: Integers
    cell: Integers
    here: Floats
    overlap: Overlap
    matches: Matches
    meaning: Floats

    @property
    def phrase(self) -> Integers:
        """For each example, the position of the phrase that it was found for."""
        return self.cell // CANDIDATES

    def best(self, values: Any) -> Floats:
        """For each candidate, the highest of its examples' values."""
        highest = np.zeros(self.codes.size, np.float32)
        np.maximum.at(highest, self.cell, values.astype(np.float32, copy=False))
        return highest.reshape(self.codes.shape)

    def total(self, values: Any) -> Floats:
        """For each candidate, the sum of its examples' values."""
        sums = np.bincount(self.cell, values, self.codes.size)
        return sums.astype(np.float32).reshape(self.codes.shape)

    def nearest(self, values: Floats) -> Integers:
        """For each candidate, its example with the highest value. With none above 0, example 0."""
        values = values.astype(np.float32, copy=False)
        is_best = (values == self.best(values).take(self.cell)) & (values > 0)
        chosen = np.zeros(self.codes.shape, np.intp)
        chosen.put(self.cell[is_best], self.examples[is_best])
        return chosen

    def places(self, memory: Memory) -> Columns:
        """Each example's responses in the study, and in the concept."""
        yield "study", memory.examples["count"][self.examples].astype(np.float32)
        yield "concept", self.here

    def votes(self, name: str, likeness: Floats, weights: Floats) -> Columns:
        """Each code's share of the examples that are like the phrase, and their amount."""
        squared = likeness * likeness
        support = self.total(squared * weights)
        for power, votes in (2, support), (6, self.total(squared * squared * squared * weights)):
            yield f"{name}_votes_{power}", shares(votes, 0.3**power)
        yield f"{name}_support", scaled(4 * support)


def scaled(count: Any) -> Any:
    """A count on a scale that puts 0 at 0 and 20 near 1."""
    return np.log1p(count, dtype=np.float32) / 3


def shares(values: Floats, rest: float) -> Floats:
    """Each candidate's share of its phrase's values, where `rest` belongs to none."""
    return values / (values.sum(axis=1, keepdims=True) + rest)


def read_phrases(
    memory: Memory, concepts: Sequence[Concept], company: Sequence[Company], texts: Sequence[str]
) -> Phrases:
    readings = list(map(memory.read, texts))
    queries = [memory.index.query(reading.grams) for reading in readings]
    totals = np.array([query.total for query in queries], np.float32)
    filled = within([len(query.grams) for query in queries])
    weights = padded(np.concatenate([query.weights for query in queries]), filled)
    return Phrases(concepts, company, readings, queries, weights / totals[:, None], totals)


def overlap(
    memory: Memory, phrases: Phrases, asked: Integers, examples: Integers, compared: Integers
) -> tuple[Overlap, Matches]:
    """Each example's overlap with the phrase at `asked`, taken as 0 for those not `compared`."""
    pair, place = memory.index.matches(phrases.queries, asked[compared], examples[compared])
    pair = compared[pair]
    weights = phrases.weights.take(asked[pair] * phrases.weights.shape[1] + place)
    of_query = np.bincount(pair, weights, len(examples)).astype(np.float32)
    of_text = of_query * phrases.totals[asked] / memory.index.totals(examples)
    return Overlap(np.sqrt(of_query * of_text), of_text, of_query), Matches(pair, place)


def shortlist(memory: Memory, phrases: Phrases, meaning: Meaning | None) -> Pool | None:
    """The most promising codes for each phrase, or None if the study has none."""
    asked, examples, here, shared = _retrieve(memory, phrases, meaning)
    if not len(examples):
        return None
    alike: Floats = np.zeros(len(examples), np.float32)
    if meaning is not None:
        alike = (
            meaning.broad.likeness[asked, examples] + meaning.fine.likeness[asked, examples]
        ) / 2
    totals = memory.index.totals(examples)
    likeness = shared / np.sqrt(totals * phrases.totals[asked]) + shared / totals / 2 + alike
    codes = memory.examples["code"][examples]
    keys, group = np.unique(asked * len(memory.code_ids) + codes, return_inverse=True)
    owner, code = np.divmod(keys, len(memory.code_ids))
    promise = np.zeros(len(keys))
    np.maximum.at(promise, group, likeness)
    promise += scaled(np.bincount(group, here)) / 3 + scaled(memory.codes["count"][code]) / 15
    bounds = np.searchsorted(owner, np.arange(len(phrases.company) + 1)).tolist()
    for company, start, end in zip(phrases.company, bounds, bounds[1:], strict=False):
        own = code[start:end]
        promise[start:end] += scaled(company.expected[own] + company.nearby[own]) / 2
    rank = ranks(owner, promise)
    kept, stays = rank < CANDIDATES, rank[group] < CANDIDATES
    chosen = np.full((len(phrases.readings), CANDIDATES), -1)
    chosen[owner[kept], rank[kept]] = code[kept]
    cell = (owner * CANDIDATES + rank)[group[stays]]
    asked, examples, compared = asked[stays], examples[stays], (shared[stays] > 0).nonzero()[0]
    overlaps = overlap(memory, phrases, asked, examples, compared)
    return Pool(
        np.maximum(chosen, 0), chosen >= 0, examples, cell, here[stays], *overlaps, alike[stays]
    )


def ranks(owner: Integers, values: Floats) -> Integers:
    """Each value's rank among those of its owner, from 0 for the highest. `owner` is sorted."""
    order = np.argsort(owner * (np.ptp(values) + 1.0) - values)
    rank = np.empty(len(owner), np.intp)
    rank[order] = np.arange(len(owner)) - np.searchsorted(owner, np.arange(owner[-1] + 1))[owner]
    return rank


def _retrieve(
    memory: Memory, phrases: Phrases, meaning: Meaning | None
) -> tuple[Integers, Integers, Floats, Floats]:
    """The study's examples that are most like each phrase, and its concept's own.

    For each: the phrase's position, the example, its count in the concept, and the shared weight.
    """
    common, counts = memory.commonest(CANDIDATES // 2), np.zeros(len(memory.texts), np.float32)
    wanted, found = np.zeros(len(memory.texts), bool), []
    for at, (concept, query) in enumerate(zip(phrases.concepts, phrases.queries, strict=True)):
        shared, (own, here) = memory.index.shared(query), concept.arrays()
        near, scores = memory.index.search(shared)
        wanted[near[largest(scores, _FROM_STUDY)]] = wanted[own[:_FROM_CONCEPT]] = True
        if len(own) > _FROM_CONCEPT:
            rare = own[_FROM_CONCEPT:]
            wanted[rare[largest(shared[rare], _FROM_CONCEPT // 6)]] = True
        elif len(own) < CANDIDATES:
            company = phrases.company[at]
            likely = largest(company.expected + company.nearby, CANDIDATES // 2)
            wanted[common] = wanted[memory.index.in_use(memory.codes["label"][likely])] = True
        for view in meaning or ():
            wanted[memory.index.nearest_in_use(view.likeness[at], _BY_MEANING)] = True
        examples, counts[own] = wanted.nonzero()[0], here
        found.append((examples, counts[examples], shared[examples]))
        wanted[examples], counts[own] = False, 0
    asked = np.arange(len(found)).repeat([len(examples) for examples, _, _ in found])
    examples, counts, shared = map(np.concatenate, zip(*found, strict=True))
    return asked, examples, counts, shared
