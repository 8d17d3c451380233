"""Finds or creates the phrase of each response."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from app.db.transactions import Session, in_batches
from app.review.models import phrases
from coding.normalise import fold

# At four bytes a character, this is what fits in an entry of a PostgreSQL index.
_MAX_PHRASE_LENGTH = 600

_COLUMNS = phrases.c["id", "text", "decision_id"]
_KNOWN = sa.select(*_COLUMNS).where(
    phrases.c.concept_id == sa.bindparam("concept_id"),
    phrases.c.text.in_(sa.bindparam("texts", expanding=True)),
)
_CREATE = phrases.insert().returning(*_COLUMNS)


def phrase_text(response: str) -> str:
    return fold(response)[:_MAX_PHRASE_LENGTH]


def phrases_for(session: Session, concept_id: int, texts: Sequence[str]) -> list[Any]:
    """For each raw text, its phrase's row: id, text and the decision_id in force."""
    wanted = [phrase_text(text) for text in texts]
    found: dict[str, Any] = {}
    for batch in in_batches(dict.fromkeys(wanted)):
        known = session.run(_KNOWN, {"concept_id": concept_id, "texts": batch})
        found |= {row.text: row for row in known}
        if new := [{"concept_id": concept_id, "text": text} for text in batch if text not in found]:
            found |= {row.text: row for row in session.run(_CREATE, new)}
    return [found[text] for text in wanted]
