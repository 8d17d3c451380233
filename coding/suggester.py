"""Ranked codes for a phrase, from all that a study's coders have decided."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Self

import numpy as np

from coding import training
from coding.descent import Progress, TrainingCase
from coding.duplicates import Duplicate, likely_duplicates
from coding.embeddings import Encoder, Meaning, Meanings, meanings_of
from coding.features import gather
from coding.guards import difference
from coding.memory import Memory
from coding.normalise import fold
from coding.ranker import NEW, Ranker, built_in
from coding.suggestion import Candidate, Suggestion

# A false merge of opposites stops a concept early, so this is not left to the learnt weights.
_OUTDONE = 0.1


class Suggester:
    """One study's suggestions. Whatever it learns or forgets shows in the very next one.

    Concepts and codes are any hashable values. `languages` adds lemmas to the evidence, and
    `encoder` sentence embeddings. It is not safe to use from two threads at once.
    """

    def __init__(
        self,
        languages: Sequence[str] = (),
        encoder: Encoder | None = None,
        ranker: Ranker | None = None,
    ) -> None:
        self.ranker = ranker or built_in()
        self._memory = Memory(languages)
        self._meanings = Meanings(encoder) if encoder else None

    @classmethod
    def from_coded(
        cls,
        responses: Iterable[tuple[Hashable, str, str]],
        languages: Sequence[str] = (),
        encoder: Encoder | None = None,
    ) -> Self:
        """Learn (concept, response, code) rows. A code is its label, as first spelt."""
        suggester, spellings = cls(languages, encoder), dict[str, str]()
        for (concept, phrase, label), count in Counter(responses).items():
            if (key := fold(label)) not in spellings:
                spellings[key] = label
                suggester.set_label(label, label)
            suggester.learn(concept, phrase, spellings[key], count)
        return suggester

    @property
    def responses(self) -> int:
        return self._memory.responses

    def set_label(self, code: Hashable, label: str) -> None:
        """Add a code to the codebook, or rename it."""
        self._memory.set_label(self._memory.code_number(code), label)

    def remove_code(self, code: Hashable) -> None:
        """Drop a code's label and every response learnt with it."""
        number = self._memory.code_number(code)
        self._memory.set_label(number, None)
        if self._memory.codes["count"][number]:
            for concept, text, given, count in self._memory.decisions():
                if given == number:
                    self._memory.change(concept, text, number, -count)

    def learn(self, concept: Hashable, phrase: str, code: Hashable, count: int = 1) -> None:
        """Note that `count` responses to a concept were given a code."""
        if count > 0:
            self._memory.change(concept, fold(phrase), self._memory.code_number(code), count)

    def forget(self, concept: Hashable, phrase: str, code: Hashable, count: int = 1) -> None:
        """Undo `learn`, for no more responses than were learnt."""
        text, number = fold(phrase), self._memory.code_number(code)
        count = min(count, self._memory.count(concept, text, number))
        if count > 0:
            self._memory.change(concept, text, number, -count)

    def suggest(
        self, concept: Hashable, phrases: Iterable[str], limit: int = 5
    ) -> list[Suggestion]:
        """A suggestion for each phrase, in order."""
        asked = [(phrase, fold(phrase)) for phrase in phrases]
        distinct = list(dict.fromkeys(text for _, text in asked))
        meant = meanings_of(self._meanings, distinct, self._memory.texts)
        found = {
            text: self._rank(concept, text, meaning, limit)
            for text, meaning in zip(distinct, meant, strict=True)
        }
        return [Suggestion(phrase, *found[text]) for phrase, text in asked]

    def fit(self, seed: int = 0, progress: Progress = lambda share: None) -> Ranker:
        """Fit the ranker to this study's decisions, use it from now on, and return it."""
        if self.responses >= training.FEWEST_RESPONSES:
            self.ranker = training.refit(self._memory, self._meanings, seed, progress)
        return self.ranker

    def training_cases(self, seed: int = 0, most: int = training.MOST_CASES) -> list[TrainingCase]:
        """What `fit` learns from. Those of several studies can be pooled for `descent.fit`."""
        return training.training_cases(self._memory, self._meanings, seed, lambda share: None, most)

    def likely_duplicates(self, limit: int = 50) -> list[Duplicate]:
        """Pairs of codes that may be one property, likeliest first."""
        return likely_duplicates(self._memory, limit)

    def _rank(
        self, concept: Hashable, text: str, meaning: Meaning | None, limit: int
    ) -> tuple[tuple[Candidate, ...], float]:
        evidence = gather(self._memory, concept, text, meaning)
        if evidence is None:
            return (), 1.0
        p = self.ranker.probabilities(evidence.names, evidence.rows).astype(float)
        p[list(evidence.outdone)] *= _OUTDONE
        # Scaled a hair down, so that rounding never takes the sum above 1.
        p *= (1 - 1e-6) / p.sum()
        candidates = (
            self._candidate(text, int(evidence.codes[at]), float(p[at]), int(evidence.rests_on[at]))
            for at in np.argsort(-p[:NEW], kind="stable")[:limit]
        )
        return tuple(candidates), float(p[NEW])

    def _candidate(self, text: str, code: int, p: float, example: int) -> Candidate:
        memory = self._memory
        is_label = bool(memory.codes["label"][code] == example)
        rests_on = memory.labels[code] if is_label else memory.texts[example]
        return Candidate(memory.code_ids[code], p, rests_on, is_label, difference(text, rests_on))
