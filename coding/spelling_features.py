"""The evidence in how a phrase is spelt: its likeness to the phrases that have each code."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel, JaroWinkler

from coding.candidates import CANDIDATES, Columns, Phrases, Pool, shares
from coding.index import Floats, Integers, padded, within
from coding.memory import LABEL_WORDS, Memory

MOST_WORDS = 2 * LABEL_WORDS
_NOTHING = Counter[int]()


class Terms(NamedTuple):
    """Phrases × their terms: each term's examples, its weight, and its examples by candidate."""

    totals: Floats
    weights: Floats
    counts: Floats


def lookup(counters: Sequence[Counter[int]], codes: Sequence[list[int]]) -> Floats:
    """Each counter's counts of the candidates that go with it."""
    rows = (map(each.get, keys, repeat(0)) for each, keys in zip(counters, codes, strict=True))
    counts = np.fromiter(chain.from_iterable(rows), np.int32, len(counters) * CANDIDATES)
    return counts.astype(np.float32).reshape(-1, CANDIDATES)


def read_terms(memory: Memory, phrases: Phrases, pool: Pool) -> list[Terms]:
    """The phrases' lemmas, first letters and word pairs."""
    views, listed = [], pool.codes.tolist()
    for view in zip(*(reading.terms for reading in phrases.readings), strict=True):
        terms = [term for each in view for term in each[:MOST_WORDS]]
        filled = within([min(len(each), MOST_WORDS) for each in view])
        totals = padded(list(map(memory.term_totals.get, terms, repeat(0))), filled)
        counters = list(map(memory.term_codes.get, terms, repeat(_NOTHING)))
        counts = lookup(counters, [listed[at] for at in filled.nonzero()[0].tolist()])
        weights = shares(memory.index.rarity(totals) ** 2 * filled, 1e-6)
        views.append(Terms(totals, weights, padded(counts, filled) * pool.present[:, None]))
    return views


def fuzzy(memory: Memory, phrases: Phrases, examples: Integers, *scorers: Any) -> list[Floats]:
    """Each scorer's likeness of the phrases to their candidates' `examples`; 0 for example 0."""
    filled = examples > 0
    these = [phrases.readings[at].plain for at in filled.nonzero()[0].tolist()]
    those = list(map(memory.plain.__getitem__, examples[filled].tolist()))
    return [
        padded(process.cpdist(these, those, scorer=scorer.normalized_similarity), filled)
        for scorer in scorers
    ]


def same_start(similarity: Floats) -> Floats:
    """Jaro-Winkler similarity, with what unrelated words reach by chance set to 0."""
    return np.maximum(2.5 * similarity - 1.5, 0)


def phrase_likeness(memory: Memory, phrases: Phrases, pool: Pool) -> Columns:
    """Likeness to the phrases that have each code, anywhere and in this concept."""
    cosine = pool.overlap.cosine
    for place, counts in pool.places(memory):
        present = counts > 0
        for measure, values in pool.overlap._asdict().items():
            yield f"{place}_{measure}", pool.best(values * present)
        ratio, start = fuzzy(memory, phrases, pool.nearest(cosine * present), Indel, JaroWinkler)
        yield f"{place}_ratio", ratio
        yield f"{place}_start", same_start(start)
        yield from pool.votes(place, cosine, np.sqrt(counts))
    # A wording that many concepts share says more about a new concept than one that is frequent.
    spread = np.maximum(memory.examples["concepts"][pool.examples], 1).astype(np.float32)
    yield from pool.votes("spread", cosine, spread)
    yield from pool.votes("contained", pool.overlap.of_text, spread)
    yield (
        "mean_cosine",
        pool.total(cosine) / (np.maximum(memory.codes["phrases"][pool.codes], 1) + 1),
    )


def gram_counts(phrases: Phrases, pool: Pool, voices: Floats | None) -> Floats:
    """Phrases × their n-grams × candidates: the voices of the examples with the n-gram."""
    (pair, place), (asked, width) = pool.matches, phrases.weights.shape
    first = pool.cell + pool.phrase * (width - 1) * CANDIDATES
    cells = first[pair] + place.astype(np.intp) * CANDIDATES
    counts = np.bincount(
        cells, None if voices is None else voices[pair], asked * width * CANDIDATES
    )
    return counts.astype(np.float32).reshape(asked, width, CANDIDATES)


def gram_votes(phrases: Phrases, pool: Pool, in_study: Floats) -> Columns:
    """How a code's examples, taken together, account for the phrase's n-grams."""
    voices, weights = np.sqrt(pool.here), phrases.weights
    for place, counts, voters in (
        ("study", in_study, pool.total(None)),
        ("concept", gram_counts(phrases, pool, voices), pool.total(voices)),
    ):
        share = counts / (counts @ np.ones((CANDIDATES, 1), np.float32) + 0.5)
        yield f"{place}_grams_best", share.max(axis=1)
        yield f"{place}_grams_mean", np.vecmat(weights, share)
        yield f"{place}_grams_seen", np.vecmat(weights, np.minimum(counts, 1))
        yield f"{place}_grams_typical", np.vecmat(weights, np.sqrt(counts)) / np.sqrt(voters + 1)
