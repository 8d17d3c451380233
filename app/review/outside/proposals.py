"""Codes that a table proposes for waiting phrases. They count only once a coder confirms them."""

from collections.abc import Iterable
from typing import NamedTuple

import sqlalchemy as sa

from app.db.transactions import Session
from app.review.decisions.current import IDS, rows_by_ids
from app.review.decisions.undo import not_undone
from app.review.models import Kind, actions, proposals

_PROPOSALS = (
    sa.select(*proposals.c["phrase_id", "action_id", "labels"], actions.c.details)
    .join(actions)
    .where(proposals.c.phrase_id.in_(IDS))
    .order_by(proposals.c.id)
)


class Maker(NamedTuple):
    """Who or what made a table of codes, as its action's details record it."""

    made_by: str
    is_model: bool


class Proposed(NamedTuple):
    """With no labels, the phrase is proposed to be invalid."""

    labels: list[str]
    made_by: str


def proposed_for(session: Session, study_id: int, phrase_ids: Iterable[int]) -> dict[int, Proposed]:
    """Each phrase's latest proposal that has not been undone."""
    if not (rows := rows_by_ids(session, _PROPOSALS, phrase_ids)):
        return {}
    standing = not_undone(session, study_id, {row.action_id for row in rows})
    return {
        row.phrase_id: Proposed(row.labels, row.details["made_by"])
        for row in rows
        if row.action_id in standing
    }


def makers(session: Session, study_id: int, kind: Kind) -> list[Maker]:
    """Those whose tables were brought in as this kind of step, and not undone."""
    steps = sa.select(*actions.c["id", "details"]).filter_by(study_id=study_id, kind=kind)
    details = dict(session.run(steps).all())
    standing = (details[id_] for id_ in not_undone(session, study_id, details))
    return sorted({Maker(each["made_by"], each["is_model"]) for each in standing})
