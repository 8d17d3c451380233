"""Pairs of codes that may be one property."""

from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import combinations
from typing import NamedTuple

from coding.clusters import gist, likeness
from coding.guards import difference
from coding.index import largest
from coding.lexicon import guess_languages
from coding.memory import Memory

_NEIGHBOURS = 6
_SHARED_ENOUGH = 0.3


class Duplicate(NamedTuple):
    """Two codes, the more used one first, with a score from 0 to 1 and the reason in words."""

    first: Hashable
    second: Hashable
    score: float
    reason: str


def likely_duplicates(memory: Memory, limit: int) -> list[Duplicate]:
    """Codes with like labels or the same phrases, unless a negation or number sets them apart."""
    found: dict[frozenset[int], Duplicate] = {}
    pairs = [*_like_labels(memory), *_shared_phrases(memory)]
    for score, one, other, reason in sorted(pairs, reverse=True):
        if len(found) == limit:
            break
        if not difference(memory.labels[one], memory.labels[other]):
            ranked = sorted((one, other), key=lambda code: (-memory.codes["count"][code], code))
            first, second = (memory.code_ids[code] for code in ranked)
            found.setdefault(frozenset(ranked), Duplicate(first, second, score, reason))
    return list(found.values())


def _like_labels(memory: Memory) -> Iterator[tuple[float, int, int, str]]:
    languages = guess_languages(memory.labels.values()) or memory.languages
    gists = {code: gist(label, languages) for code, label in memory.labels.items()}
    for code, label in memory.labels.items():
        query = memory.index.query(memory.read(label).grams)
        examples, scores = memory.index.search(memory.index.shared(query))
        codes = memory.examples["code"][examples]
        is_label = (memory.codes["label"][codes] == examples) & (codes != code)
        for other in codes[is_label][largest(scores[is_label], _NEIGHBOURS)].tolist():
            if score := likeness(gists[code], gists[other]):
                yield score, code, other, "The labels are alike."


def _shared_phrases(memory: Memory) -> Iterator[tuple[float, int, int, str]]:
    counts, shared = memory.examples["count"].tolist(), Counter[tuple[int, int]]()
    for examples in memory.examples_of.values():
        used = sorted((code, counts[at]) for code, at in examples.items() if code in memory.labels)
        for (one, here), (other, there) in combinations(used, 2):
            shared[one, other] += min(here, there)
    for (one, other), responses in shared.items():
        share = responses / (int(memory.codes["count"][[one, other]].min()) + 1)
        if responses > 1 and share >= _SHARED_ENOUGH:
            yield share, one, other, "The same phrases were given both codes."
