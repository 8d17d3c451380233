"""The closed-class words of lexicon.toml: function words, negations, numbers and conjunctions."""

import tomllib
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from itertools import islice
from typing import Any

from coding.words import base_languages, plain_words


@cache
def _languages() -> dict[str, dict[str, Any]]:
    return tomllib.loads(files("coding").joinpath("lexicon.toml").read_text("utf-8"))


def _chosen(languages: tuple[str, ...]) -> list[dict[str, Any]]:
    return [_languages().get(name, {}) for name in base_languages(languages) or _languages()]


def _entries(kind: str, languages: tuple[str, ...]) -> list[str]:
    return [language.get(kind, "") for language in _chosen(languages)]


@cache
def listed(kind: str, languages: tuple[str, ...] = ()) -> frozenset[str]:
    """The unaccented words of one kind in these languages; in all of them if none is named."""
    return frozenset(plain_words(" ".join(_entries(kind, languages))))


@cache
def expressions(kind: str) -> frozenset[str]:
    """The entries of a kind that has several words in each, such as "no idea", unaccented."""
    written = "|".join(_entries(kind, ())).split("|")
    return frozenset(" ".join(plain_words(remark)) for remark in written if remark)


@cache
def contractions(languages: tuple[str, ...]) -> dict[str, str]:
    """The negation that each contraction stands for: "not" for "isnt"."""
    return {
        word: language["negations"].split()[0]
        for language in _chosen(languages)
        for word in language.get("contractions", "").split()
    }


@cache
def number_words(languages: tuple[str, ...] = (), with_prefixes: bool = False) -> dict[str, float]:
    values: dict[str, float] = {}
    for language in _chosen(languages):
        for value, variants in enumerate(language.get("numbers", "").split()):
            values |= dict.fromkeys(plain_words(variants), value)
        values |= language.get("large", {})
        values |= language.get("counting", {}) if with_prefixes else {}
    return values


@cache
def noun_lemmas(languages: tuple[str, ...]) -> dict[str, str]:
    """The lemmas of nouns that are spelt like verbs: "leaf" for "leaves"."""
    return {
        word: noun for each in _chosen(languages) for word, noun in each.get("nouns", {}).items()
    }


def puts_noun_first(language: str) -> bool:
    """Whether adjectives usually follow their noun."""
    return _languages().get(language, {}).get("noun_first", False)


def guess_languages(texts: Iterable[str]) -> tuple[str, ...]:
    """The languages, at most two, whose function words best account for the first texts."""
    counts = Counter(word for text in islice(texts, 50_000) for word in plain_words(text))
    enough = max(3, counts.total() / 25)
    found: list[str] = []
    while len(found) < 2:
        hits = {name: sum(map(counts.__getitem__, _function(name))) for name in _languages()}
        best = max(hits, key=hits.__getitem__)
        if hits[best] < enough:
            break
        found.append(best)
        for word in _function(best):
            del counts[word]
    return tuple(found)


def _function(language: str) -> frozenset[str]:
    return listed("function", (language,))


def languages_of(text: str, languages: Sequence[str]) -> tuple[str, ...]:
    """The languages given, or else the one whose function words the text uses most."""
    if languages:
        return base_languages(languages)
    used = set(plain_words(text))
    return (max(_languages(), key=lambda language: len(used & _function(language))),)
