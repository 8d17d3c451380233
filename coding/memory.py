"""What a study's coders have decided so far, kept so that one decision is cheap to add or undo."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from coding.bag_of_words import standard_form
from coding.guards import marks
from coding.index import Floats, GramIndex, Integers, grams, largest, with_room
from coding.words import LONGEST, base_languages, lemma, unaccented, words

_STEM = 4
# An empty example that is never in use stands in for a missing label.
_NO_LABEL = 0
_EXAMPLE = np.dtype(
    [(name, "i4") for name in ("code", "count", "concepts", "words", "negations")]
    + [("numbers", "i8")]
)
# A label is compared word by word up to this many words, and a phrase up to twice as many.
LABEL_WORDS = 7
_CODE = np.dtype(
    [(name, "i4") for name in ("label", "count", "phrases", "once", "concepts")]
    + [("words", "i4", LABEL_WORDS)]
)


class Reading(NamedTuple):
    """A folded text, taken apart for matching.

    `terms` holds three views of the words: lemmas, first letters, and neighbouring pairs.
    """

    text: str
    plain: str
    words: list[str]
    lemmas: list[str]
    terms: tuple[list[str], list[str], list[str]]
    negations: int
    numbers: int

    @property
    def grams(self) -> list[str]:
        return grams(self.words, self.lemmas)


@lru_cache(maxsize=100_000)
def _forms(word: str, languages: tuple[str, ...]) -> tuple[str, str, str]:
    """A word's plain spelling, lemma and first letters."""
    written = standard_form(word, languages) or word
    plain = unaccented(written)
    return plain, unaccented(lemma(written, languages)), plain[:_STEM] + "-"


@lru_cache(maxsize=20_000)
def _read(text: str, languages: tuple[str, ...]) -> Reading:
    typed = [word for word in words(text[:LONGEST]) if unaccented(word)] or ["?"]
    plain, lemmas, stems = map(list, zip(*(_forms(word, languages) for word in typed), strict=True))
    pairs, marked = [f"{a} {b}" for a, b in pairwise(["", *lemmas, ""])], marks(text)
    terms, negations = (lemmas, stems, pairs), len(marked.negations)
    return Reading(text, " ".join(plain), plain, lemmas, terms, negations, hash(marked.numbers))


class Decision(NamedTuple):
    """So many responses to a concept, with this folded text, were given this code."""

    concept: Hashable
    text: str
    code: int
    responses: int


class Concept:
    """The responses of one concept, counted by example and by code.

    `wordings` counts each code's distinct phrases, and `once` those that were written only once.
    """

    def __init__(self) -> None:
        self.examples: Counter[int] = Counter()
        self.codes: Counter[int] = Counter()
        self.wordings: Counter[int] = Counter()
        self.once: Counter[int] = Counter()
        self._arrays: tuple[Integers, Integers] | None = None
        self._code_arrays: tuple[Integers, Floats] | None = None

    def code_arrays(self) -> tuple[Integers, Floats]:
        if self._code_arrays is None:
            self._code_arrays = as_arrays(self.codes)
        return self._code_arrays

    def arrays(self) -> tuple[Integers, Integers]:
        """The examples and their counts, commonest first."""
        if self._arrays is None:
            examples = np.fromiter(self.examples, np.intp)
            counts = np.fromiter(self.examples.values(), np.intp)
            order = np.lexsort((examples, -counts))
            self._arrays = examples[order], counts[order]
        return self._arrays

    def add(self, example: int, code: int, step: int) -> tuple[int, int, int]:
        """Returns the changes in its examples, its phrases written once, and its codes."""
        before, self._arrays, self._code_arrays = self.examples.get(example, 0), None, None
        if appeared := _shift(self.examples, example, step):
            _shift(self.wordings, code, appeared)
        if once := (before + step == 1) - (before == 1):
            _shift(self.once, code, once)
        return appeared, once, _shift(self.codes, code, step)


def as_arrays(counts: Counter[int]) -> tuple[Integers, Floats]:
    return np.fromiter(counts, np.intp), np.fromiter(counts.values(), np.float32)


def _shift(counts: Counter[Any], key: Hashable, step: int) -> int:
    """Change a count, dropping it at zero. Returns 1 if the key is new, -1 if it is gone."""
    before = counts.get(key, 0)
    if before + step:
        counts[key] = before + step
        return int(not before)
    counts.pop(key)
    return -1


class Memory:
    """An example is a folded text with a code: a coded phrase, or the code's label.

    Codes and examples are known by their numbers, which index the arrays here.
    """

    def __init__(self, languages: Sequence[str] = ()) -> None:
        self.languages = base_languages(languages)
        self.index = GramIndex()
        self.texts: list[str] = []
        self.plain: list[str] = []
        self.examples = np.zeros(0, _EXAMPLE)
        self.codes = np.zeros(0, _CODE)
        self.code_ids: list[Hashable] = []
        self.labels: dict[int, str] = {}
        self.label_words: list[str] = [""]
        self.label_lemmas: list[str] = [""]
        self.concepts: defaultdict[Hashable, Concept] = defaultdict(Concept)
        self.examples_of: defaultdict[str, dict[int, int]] = defaultdict(dict)
        self.term_codes: defaultdict[str, Counter[int]] = defaultdict(Counter)
        self.term_totals: Counter[str] = Counter()
        self.responses = 0
        self.singletons = 0
        self.coded_concepts = 0
        self._code_numbers: dict[Hashable, int] = {}
        self._word_numbers: dict[str, int] = {}
        self._label_examples: dict[tuple[str, int], int] = {}
        self._add(self.read(""), -1)

    def read(self, text: str) -> Reading:
        return _read(text, self.languages)

    def code_number(self, code: Hashable) -> int:
        if code not in self._code_numbers:
            number = self._code_numbers[code] = len(self.code_ids)
            self.code_ids.append(code)
            self.codes = with_room(self.codes, number + 1)
            self.codes["label"][number] = _NO_LABEL
        return self._code_numbers[code]

    def set_label(self, code: int, label: str | None) -> None:
        if self.labels.pop(code, None) is not None:
            example = int(self.codes["label"][code])
            self._use(example, self.read(self.texts[example]), -1)
            self.codes["label"][code], self.codes["words"][code] = _NO_LABEL, 0
        if label is not None:
            reading = self.read(" ".join(words(label)))
            if (reading.text, code) not in self._label_examples:
                self._label_examples[reading.text, code] = self._add(reading, code)
            example = self.codes["label"][code] = self._label_examples[reading.text, code]
            self._use(example, reading, 1)
            self.labels[code] = label
            numbers = list(map(self._word_number, reading.words[:LABEL_WORDS], reading.lemmas))
            self.codes["words"][code, : len(numbers)] = numbers

    def count(self, concept: Hashable, text: str, code: int) -> int:
        return self.concepts[concept].examples[self.examples_of.get(text, {}).get(code, -1)]

    def change(self, concept: Hashable, text: str, code: int, step: int) -> None:
        """Add `step` responses, or take them away if it is negative."""
        example = self.examples_of[text].get(code)
        if example is None:
            example = self.examples_of[text][code] = self._add(self.read(text), code)
        before = int(self.examples["count"][example])
        self.examples["count"][example] = before + step
        if not before or not before + step:
            sign = 1 if step > 0 else -1
            self._use(example, self.read(text), sign)
            self.codes["phrases"][code] += sign
        own = self.concepts[concept]
        appeared, once, spread = own.add(example, code, step)
        self.coded_concepts += spread * (len(own.codes) == (spread > 0))
        self.examples["concepts"][example] += appeared
        self.codes["once"][code] += once
        self.codes["concepts"][code] += spread
        uses = int(self.codes["count"][code])
        self.codes["count"][code] = uses + step
        self.singletons += (uses + step == 1) - (uses == 1)
        self.responses += step

    def commonest(self, count: int) -> Integers:
        """The labels of the most used codes."""
        codes = self.codes[: len(self.code_ids)]
        named = codes["label"] != _NO_LABEL
        return codes["label"][named][largest(codes["count"][named], count)]

    def decisions(self) -> list[Decision]:
        codes = self.examples["code"].tolist()
        return [
            Decision(name, self.texts[example], codes[example], count)
            for name, concept in self.concepts.items()
            for example, count in sorted(concept.examples.items())
        ]

    def _word_number(self, word: str, its_lemma: str) -> int:
        if word not in self._word_numbers:
            self._word_numbers[word] = len(self.label_words)
            self.label_words.append(word)
            self.label_lemmas.append(its_lemma)
        return self._word_numbers[word]

    def _add(self, reading: Reading, code: int) -> int:
        example = self.index.add(reading.grams)
        self.texts.append(reading.text)
        self.plain.append(reading.plain)
        self.examples = with_room(self.examples, example + 1)
        marked = reading.negations, reading.numbers
        self.examples[example] = (code, 0, 0, len(reading.words), *marked)
        return example

    def _use(self, example: int, reading: Reading, step: int) -> None:
        self.index.use(example, step)
        code = int(self.examples["code"][example])
        for term in set(chain(*reading.terms)):
            _shift(self.term_codes[term], code, step)
            _shift(self.term_totals, term, step)
