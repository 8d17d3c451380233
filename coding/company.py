"""What a concept's other waiting phrases say about the codes that it will need.

This matters most for a concept that nobody has coded: if many of its phrases speak of wings and
beaks, the codes of the study's other birds become likely.
"""

from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

import numpy as np

from coding.index import Floats, Integers
from coding.memory import Concept, Memory, as_arrays

# These bound the time, however large the study and its queue.
MOST_PHRASES = 400
_MOST_CONCEPTS = 500


class Company(NamedTuple):
    """A concept's waiting phrases, and two values for every code.

    `expected` is how many of the phrases have words that point to it, and `nearby` is its use in
    the coded concepts that are most like this one. `vector` sums the phrases' embeddings.
    """

    texts: Collection[str]
    expected: Floats
    nearby: Floats
    vector: Floats | None


class Comparer:
    """Compares concepts with those that are coded. It holds until the memory next changes."""

    def __init__(self, memory: Memory) -> None:
        self._memory, self._by_lemma = memory, dict[str, tuple[Integers, Floats]]()
        coded = list(
            islice((each for each in memory.concepts.values() if each.codes), _MOST_CONCEPTS)
        )
        self._places = {concept: at for at, concept in enumerate(coded)}
        arrays = [concept.code_arrays() for concept in coded or [Concept()]]
        # One entry for each code of each concept.
        self._owners = np.arange(len(arrays)).repeat([len(codes) for codes, _ in arrays])
        self._codes, counts = map(np.concatenate, zip(*arrays, strict=True))
        self._uses = np.log1p(counts)
        rarity = np.log((memory.coded_concepts + 1) / (memory.codes["concepts"][self._codes] + 1))
        lengths = np.sqrt(np.bincount(self._owners, (self._uses * rarity) ** 2)) + 1
        self._weights = self._uses * rarity**2 / lengths[self._owners]

    def company(self, concept: Concept, texts: Collection[str], vector: Floats | None) -> Company:
        expected, (own, counts) = self._expected(texts), concept.code_arrays()
        profile = np.log1p(2 * expected)
        profile[own] += np.log1p(counts)
        likeness = np.bincount(self._owners, self._weights * profile[self._codes], 1)
        if concept in self._places:
            likeness[self._places[concept]] = 0
        # The power leaves a say only to the closest few concepts.
        say = (likeness / (likeness.max() + 1e-6)) ** 4
        nearby = np.bincount(self._codes, say[self._owners] * self._uses, len(expected))
        return Company(texts, expected, (nearby / (say.sum() + 1e-6)).astype(np.float32), vector)

    def _expected(self, texts: Collection[str]) -> Floats:
        """Each phrase has one vote, which goes to the codes that its rarer words led to."""
        memory = self._memory
        expected = np.zeros(len(memory.code_ids), np.float32)
        phrases = [memory.read(text).lemmas for text in texts]
        lemmas = [lemma for each in phrases for lemma in each]
        totals = np.array([memory.term_totals.get(lemma, 0) for lemma in lemmas], np.float32)
        weights, phrase = (
            memory.index.rarity(totals) ** 2,
            np.arange(len(phrases)).repeat(list(map(len, phrases))),
        )
        parts = weights / (np.bincount(phrase, weights)[phrase] + 1e-6) / (totals + 1)
        votes = dict[str, float]()
        for lemma, part in zip(lemmas, parts.tolist(), strict=True):
            votes[lemma] = votes.get(lemma, 0) + part
        for lemma, vote in votes.items():
            if lemma in memory.term_totals:
                if lemma not in self._by_lemma:
                    self._by_lemma[lemma] = as_arrays(memory.term_codes[lemma])
                codes, counts = self._by_lemma[lemma]
                expected[codes] += vote * counts
        return expected
