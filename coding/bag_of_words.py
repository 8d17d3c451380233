"""Coding without a coder: each content word is a property (after Buchanan et al., 2020)."""

from collections.abc import Sequence
from functools import lru_cache

from coding.guards import is_negation, number
from coding.lexicon import contractions, languages_of, listed, noun_lemmas
from coding.spelling import Speller
from coding.words import base_languages, lemma, unaccented, words

_BEFORE_A_NOUN = ("articles", "adjectives", "verbs")
_AFTER_A_NOUN = ("being", "having", "conjunctions", "verbs")


def content_words(text: str, languages: Sequence[str] = ()) -> list[str]:
    """The text's lemmas, less its function words. Negations and numbers stay as they are."""
    function, spoken = listed("function", languages_of(text, languages)), base_languages(languages)
    written = words(text)
    return [
        word if standard_form(word, spoken) else _lemma_at(written, at, spoken)
        for at, word in enumerate(written)
        if unaccented(word) and unaccented(word) not in function
    ]


def _lemma_at(written: list[str], at: int, languages: tuple[str, ...]) -> str:
    """The neighbours tell the noun in "has leaves" from the verb in "leaves a trail"."""
    word = written[at]
    if languages and word in noun_lemmas(languages):
        before, after = written[at - 1] if at else "", "".join(written[at + 1 : at + 2])
        marks_a_noun = any(before in listed(kind, languages) for kind in _BEFORE_A_NOUN)
        ends_a_noun = not after or any(after in listed(kind, languages) for kind in _AFTER_A_NOUN)
        if marks_a_noun or ends_a_noun or listed("having", languages) & {*written[:at]}:
            return noun_lemmas(languages)[word]
    return lemma(word, languages)


@lru_cache(maxsize=100_000)
def standard_form(word: str, languages: tuple[str, ...]) -> str | None:
    """The one way to write a negation or a number. None for any other word."""
    plain = unaccented(word)
    if plain and is_negation(plain, languages):
        return contractions(languages).get(plain, word)
    value = number(plain, languages) if plain else None
    return None if value is None else f"{value:.15g}"


def bag_of_words(
    text: str, concept: str = "", languages: Sequence[str] = (), speller: Speller | None = None
) -> list[str]:
    """The codes of a response: its distinct content words, less the concept's own name.

    A negation or number stays with the word that it qualifies, so "isn't dangerous" gives
    "not dangerous" and "has four legs" gives "4 leg". Slips are corrected, and more of them with
    a `speller` that has read the study's responses.
    """
    text = (speller or Speller(languages, [concept])).corrected(text)
    groups: list[list[str]] = []
    qualifiers: list[str] = []
    for word in content_words(text, languages):
        if qualifier := standard_form(word, base_languages(languages)):
            qualifiers.append(qualifier)
        else:
            groups.append([*qualifiers, word])
            qualifiers = []
    if qualifiers:
        groups.append([*qualifiers, *(groups.pop() if groups else [])])
    cue = content_words(concept, languages)
    codes = dict.fromkeys(" ".join(group) for group in groups)
    return [code for code in codes if [code] != cue]
