"""Phrases with their responses and the lists that they came from, without their authors."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, TypedDict

import sqlalchemy as sa

from app.db.transactions import Session
from app.review.decisions.current import INCLUDED_RESPONSES, read_codes, read_decisions, rows_by_ids
from app.review.models import Method, phrases
from app.survey.models import responses

_RESPONSES = (
    sa.select(*responses.c["id", "listing_id", "phrase_id", "position", "text"])
    .add_columns(*responses.c["decision_id", "pinned"])
    .select_from(INCLUDED_RESPONSES)
    .order_by(responses.c.id)
)
_LISTS = (
    sa.select(*responses.c["listing_id", "text"])
    .where(responses.c.listing_id.in_(sa.bindparam("ids", expanding=True)))
    .order_by(responses.c.listing_id, responses.c.position)
)


class GivenCode(TypedDict):
    id: int
    label: str
    text: str | None


class DescribedDecision(TypedDict):
    """A decision as the endpoints give it. `invalid` is the reason, or None if it has codes."""

    id: int
    method: Method
    invalid: str | None
    codes: list[GivenCode]


def described(session: Session, ids: Iterable[int | None]) -> dict[int | None, DescribedDecision]:
    found = read_decisions(session, ids)
    codes = read_codes(session, (part.code_id for each in found.values() for part in each.parts))
    return {
        decision_id: {
            "id": decision_id,
            "method": decision.method,
            "invalid": None if decision.parts else decision.invalid_reason or "invalid",
            "codes": [
                {"id": part.code_id, "label": codes[part.code_id].label, "text": part.text}
                for part in decision.parts
            ],
        }
        for decision_id, decision in found.items()
    }


def responses_in_context(
    session: Session, condition: sa.ColumnElement[bool], limit: int | None = None
) -> list[dict[str, Any]]:
    """The included responses that meet a condition, each with the texts of its list."""
    rows = session.run(_RESPONSES.where(condition).limit(limit)).all()
    lists = defaultdict(list)
    for listing_id, text in rows_by_ids(session, _LISTS, (row.listing_id for row in rows)):
        lists[listing_id].append(text)
    decisions = described(session, (row.decision_id for row in rows))
    return [
        {
            "id": row.id,
            "phrase": row.phrase_id,
            "position": row.position,
            "text": row.text,
            "list": lists[row.listing_id],
            "decision": decisions.get(row.decision_id),
            "pinned": row.pinned,
        }
        for row in rows
    ]


def phrases_in_context(
    session: Session, concept_id: int, after: int, visible: sa.ColumnElement[bool]
) -> list[dict[str, Any]]:
    """A concept's phrases, decided or not, with their responses whose id is above `after`."""
    own = sa.select(phrases).where(phrases.c.concept_id == concept_id, visible)
    wanted = responses.c.phrase_id.in_(own.with_only_columns(phrases.c.id))
    by_phrase = defaultdict(list)
    for response in responses_in_context(session, wanted & (responses.c.id > after)):
        by_phrase[response["phrase"]].append(response)
    rows = [row for row in session.run(own.order_by(phrases.c.id)) if row.id in by_phrase]
    decisions = described(session, (row.decision_id for row in rows))
    return [
        {
            "id": row.id,
            "text": row.text,
            "decision": decisions.get(row.decision_id),
            "responses": by_phrase[row.id],
        }
        for row in rows
    ]
