"""Whether two phrases that look alike differ in a negation or a number.

The words of every language in the lexicon always apply. A false alarm costs one decision by a
person; a miss merges two properties.
"""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import pairwise, product
from typing import Literal, NamedTuple

from rapidfuzz.distance import Prefix

from coding.lexicon import expressions, listed, number_words
from coding.normalise import fold
from coding.words import unaccented, words

_SHORTEST_ROOT = 3
# Every word of one phrase is compared with every word of the other, up to this many.
_MOST_WORDS = 60
_SIGN = re.compile(r"[<>≤≥]|(?<!\w)[-−](?=\d)|(?<=\d)\+")


class Difference(NamedTuple):
    """The words in which two phrases differ. One side is empty where a phrase has no such word."""

    kind: Literal["negation", "number"]
    first: str
    second: str

    @property
    def message(self) -> str:
        shown = " against ".join(f"“{side}”" for side in (self.first, self.second) if side)
        return f"Differs in a {self.kind}: {shown}."


class Marks(NamedTuple):
    """A phrase's negations, the words they negate, and its numbers as written and by value.

    `words` maps each unaccented word to its spelling.
    """

    words: dict[str, str]
    negations: list[str]
    negated: set[str]
    numerals: list[str]
    numbers: tuple[float | str, ...]


@lru_cache(maxsize=20_000)
def marks(text: str) -> Marks:
    spelt = [(plain, word) for word in words(text) if (plain := unaccented(word))]
    negations, negated, pending = [], set(), False
    numerals = _SIGN.findall(fold(text))
    numbers: list[float | str] = list(numerals)
    around = ["", *(plain for plain, _ in spelt), ""]
    for (plain, word), before, after in zip(spelt, around, around[2:], strict=False):
        value = plain if plain in listed("ordinals") else number(plain)
        if value is not None:
            numerals.append(word)
            numbers.append(value)
        if is_negation(plain) or plain in listed("hedges") or _means_without(before, plain, after):
            negations.append(word)
            pending = True
        elif pending and plain not in listed("function"):
            negated.add(plain)
            pending = False
    compared = dict(spelt[:_MOST_WORDS])
    # "sugar free gum" and "allows free speech" look alike, so only the other phrase can tell.
    for (before, spelling), (plain, word) in pairwise(spelt[:_MOST_WORDS]):
        if _may_be_suffix(before, plain) and word not in negations and before in compared:
            del compared[before]
            compared[before + plain] = f"{spelling} {word}"
    return Marks(compared, negations, negated, numerals, tuple(numbers))


def _means_without(before: str, word: str, after: str) -> bool:
    """True of "free" in "free of sugar" and "sugar free", but not in "free speech" or "is free"."""
    ends_the_phrase = not after or after in listed("function")
    return f"{word} {after}" in expressions("free_of") or (
        _may_be_suffix(before, word) and ends_the_phrase
    )


def _may_be_suffix(before: str, word: str) -> bool:
    return (
        word in listed("free")
        and before != ""
        and before not in listed("function")
        and before not in listed("before_free")
    )


@lru_cache(maxsize=100_000)
def is_negation(word: str, languages: tuple[str, ...] = ()) -> bool:
    """Whether an unaccented word negates."""
    return (
        word in listed("negations", languages)
        or word in listed("contractions", languages)
        or word.endswith(tuple(listed("endings", languages)))
        or any(part in word for part in listed("within", languages))
    )


def number(word: str, languages: tuple[str, ...] = ()) -> float | None:
    """The value of an unaccented number word, or of digits in any script."""
    if not word[0].isdecimal():
        return number_words(languages).get(word)
    digits = "".join(str(unicodedata.decimal(character, ".")) for character in word)
    whole, _, fraction = digits.partition(".")
    return float(f"{whole}.{fraction.replace('.', '')}")


def difference(first: str, second: str) -> Difference | None:
    """How the phrases differ in a negation ("not", "in-", "-less") or a number, if they do."""
    one, other = marks(first), marks(second)
    if len(one.negations) != len(other.negations):
        return Difference("negation", " ".join(one.negations), " ".join(other.negations))
    if one.numbers != other.numbers:
        return Difference("number", " ".join(one.numerals), " ".join(other.numerals))
    return _moved_negation(one, other) or _within_words(one, other)


def _moved_negation(one: Marks, other: Marks) -> Difference | None:
    """As in "big but not heavy" and "heavy but not big"."""
    here = [other.words[word] for word in one.negated - other.negated if word in other.words]
    there = [one.words[word] for word in other.negated - one.negated if word in one.words]
    if not (here and there):
        return None
    return Difference(
        "negation", f"{one.negations[0]} {min(here)}", f"{other.negations[0]} {min(there)}"
    )


def _within_words(one: Marks, other: Marks) -> Difference | None:
    only_here = [word for word in one.words if word not in other.words]
    only_there = [word for word in other.words if word not in one.words]
    for here, there in product(only_here, only_there):
        if _negates(here, there) or _negates(there, here):
            return Difference("negation", one.words[here], other.words[there])
        if _count_differently(here, there):
            return Difference("number", one.words[here], other.words[there])
    return None


def _negates(word: str, other: str) -> bool:
    """Whether `word` is a form of `other` with a negating affix."""
    unprefixed, unsuffixed = _roots(word)
    if any(_same_root(root, other) for root in unprefixed) and not _same_root(word, other):
        return True
    return bool(unsuffixed) and other.startswith(unsuffixed) and not _roots(other)[1]


@lru_cache(maxsize=100_000)
def _roots(word: str) -> tuple[tuple[str, ...], str]:
    """What is left of the word without each negating prefix, and without a negating suffix."""
    shortest = _SHORTEST_ROOT if word.isascii() else _SHORTEST_ROOT - 1
    rests = (word[len(prefix) :] for prefix in listed("prefixes") if word.startswith(prefix))
    suffixed = _suffixed().fullmatch(word)
    return tuple(rest for rest in rests if len(rest) >= shortest), suffixed[1] if suffixed else ""


@cache
def _suffixed() -> re.Pattern[str]:
    # The letter before the suffix may be a joint or change its spelling: mercy, merciless.
    return re.compile(rf"(.{{{_SHORTEST_ROOT},}}?).?(?:{'|'.join(listed('suffixes'))})")


def _count_differently(one: str, other: str) -> bool:
    """As "vierbeinig" and "zweibeinig" do, or "bicycle" and "tricycle"."""
    return any(
        value != other_value and _same_root(rest, other_rest)
        for (value, rest), (other_value, other_rest) in product(_counted(one), _counted(other))
    )


@lru_cache(maxsize=100_000)
def _counted(word: str) -> tuple[tuple[float, str], ...]:
    """Each way to read the word as a number followed by a root."""
    values, cuts = number_words(with_prefixes=True), range(2, min(len(word) - 2, 12))
    return tuple((values[word[:cut]], word[cut:]) for cut in cuts if word[:cut] in values)


def _same_root(one: str, other: str) -> bool:
    """Whether two words differ at most in their endings."""
    shared, shorter = Prefix.similarity(one, other), min(len(one), len(other))
    return one == other or shared >= min(6, max(4, shorter - 2))
