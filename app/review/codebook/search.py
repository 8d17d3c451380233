"""Finds codes by a few typed letters."""

import heapq
from collections.abc import Mapping
from functools import lru_cache

import sqlalchemy as sa
from rapidfuzz import fuzz, process

from app.db.transactions import Session
from app.review.models import decision_parts, phrases
from coding.normalise import fold
from coding.words import plain_words

_CLOSE_ENOUGH = 70
_USED = (
    sa.select(decision_parts.c.code_id, sa.func.count())
    .join(phrases, phrases.c.decision_id == decision_parts.c.decision_id)
    .where(phrases.c.concept_id == sa.bindparam("concept_id"))
    .group_by(decision_parts.c.code_id)
)


@lru_cache(maxsize=200_000)
def _plain(text: str) -> str:
    return " ".join(plain_words(text)) or fold(text)


def used_in(session: Session, concept_id: int) -> dict[int, int]:
    """How many of a concept's phrases have each code."""
    return dict(session.run(_USED, {"concept_id": concept_id}).all())


def matching(
    labels: Mapping[int, str], typed: str, used: Mapping[int, int], limit: int
) -> list[int]:
    """The label itself, then labels with every typed word, then near misses. Ignores accents.

    Among equals the most `used` come first, and with nothing typed only those.
    """
    if not typed.strip():
        return heapq.nlargest(limit, used, key=used.__getitem__)
    wanted, key = _plain(typed), fold(typed)
    plain = {code: _plain(label) for code, label in labels.items()}
    words = wanted.split()

    def rank(code: int) -> tuple[int, ...]:
        inside = sum(f" {word}" not in f" {plain[code]}" for word in words)
        return fold(labels[code]) != key, inside, -used.get(code, 0), len(plain[code]), code

    holding = (code for code, label in plain.items() if all(word in label for word in words))
    found = heapq.nsmallest(limit, holding, key=rank)
    if len(found) == limit:
        return found
    near = process.extract(
        wanted, plain, scorer=fuzz.WRatio, score_cutoff=_CLOSE_ENOUGH, limit=limit
    )
    return list(dict.fromkeys([*found, *(code for _, _, code in near)]))[:limit]
