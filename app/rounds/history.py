"""A study's rounds, as stored."""

from typing import NamedTuple

import sqlalchemy as sa
from sqlmodel import col, select

from app.db.transactions import Session
from app.rounds.models import Offer, Round, offers, rounds

_LATEST_NUMBER = sa.select(sa.func.max(rounds.c.number)).where(
    rounds.c.study_id == sa.bindparam("study_id")
)
_LATEST = (
    sa.select(*rounds.c["id", "ended_at"], *offers.c["group_id", "participants", "concepts_each"])
    .select_from(rounds.join(offers))
    .where(rounds.c.study_id == sa.bindparam("study_id"))
    .where(rounds.c.number == _LATEST_NUMBER.correlate(None).scalar_subquery())
)


class RoundRow(NamedTuple):
    """What admission needs of a round. Both maps are by group id."""

    id: int
    is_open: bool
    participants: dict[int, int]
    concepts_each: dict[int, int]


def latest_round(session: Session, study_id: int) -> RoundRow | None:
    found = session.run(_LATEST, {"study_id": study_id}).all()
    if not found:
        return None
    return RoundRow(
        found[0].id,
        found[0].ended_at is None,
        {row.group_id: row.participants for row in found},
        {row.group_id: row.concepts_each for row in found},
    )


def rounds_of(session: Session, study_id: int) -> list[Round]:
    return list(session.exec(select(Round).filter_by(study_id=study_id).order_by(col(Round.id))))


def current_round(session: Session, study_id: int) -> Round | None:
    """The round that is open."""
    return session.exec(select(Round).filter_by(study_id=study_id, ended_at=None)).first()


def offers_of(session: Session, round_id: int) -> list[Offer]:
    query = select(Offer).filter_by(round_id=round_id).order_by(col(Offer.group_id))
    return list(session.exec(query))
