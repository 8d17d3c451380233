"""Responses that are probably no property at all. A coder still decides."""

import re
from collections.abc import Sequence
from enum import StrEnum

from coding.bag_of_words import content_words
from coding.lexicon import expressions
from coding.words import LONGEST, plain_words, words

_KEY_ROWS = ("qwertyuiop", "qwertzuiop", "azertyuiop", "asdfghjkl", "zxcvbnm", "йцукен", "фывапр")
# "Wert" is a German word.
_KEY_RUNS = {row[at : at + 4] for row in _KEY_ROWS for at in range(len(row) - 3)} - {"wert"}
_NOISE = re.compile(r"([a-zа-я])\1{2,}|([a-z]{2,3})\2{2,}|[bcdfghjklmnpqrstvwxz]{6,}")
_ADDRESS = re.compile(r"https?://|www\.\w|\w@\w+\.\w", re.IGNORECASE)


class Reason(StrEnum):
    CUE = "cue repetition"
    TASK = "comment on the task"
    OFF_TASK = "off task"

    @property
    def message(self) -> str:
        return {
            Reason.CUE: "Repeats the concept's name.",
            Reason.TASK: "Looks like a comment on the task.",
            Reason.OFF_TASK: "Looks like stray typing or an address.",
        }[self]


def screen(concept: str, text: str, languages: Sequence[str] = ()) -> Reason | None:
    """Why a response to a concept is probably invalid, or None if it looks like a property."""
    text = text[:LONGEST]
    content = content_words(text, languages)
    if words(text) == words(concept) or (content and content == content_words(concept, languages)):
        return Reason.CUE
    plain = plain_words(text)
    if _is_remark(" ".join(plain)):
        return Reason.TASK
    if _ADDRESS.search(text) or all(map(_is_noise, plain)):
        return Reason.OFF_TASK
    return None


def _is_remark(plain: str) -> bool:
    return plain in expressions("remarks") or any(
        f" {remark} " in f" {plain} " for remark in expressions("asides")
    )


def _is_noise(word: str) -> bool:
    if len(word) == 1:
        return word.isascii() and word.isalpha()
    runs = sum(word[at : at + 4] in _KEY_RUNS for at in range(len(word) - 3))
    return bool(_NOISE.fullmatch(word)) or 3 * runs >= len(word) - 1
