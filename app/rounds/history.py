"""A study's rounds, as stored."""

from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa
from sqlmodel import col, select

from app.db.transactions import Session
from app.rounds.models import Offer, Round, offers, rounds
from app.studies.models import groups
from app.survey.models import participants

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


class Record(NamedTuple):
    """What one group was offered in one round, and what came of it."""

    number: int
    group_id: int
    group: str
    opened_at: datetime
    ended_at: datetime | None
    places: int
    concepts_each: int
    minutes: int
    fee_cents: int
    currency: str
    finished: int
    # Those of them whose submission on Prolific was returned or rejected.
    unpaid: int

    @property
    def paid(self) -> int:
        return self.finished - self.unpaid

    @property
    def paid_cents(self) -> int:
        return self.paid * self.fee_cents


def records(session: Session, study_id: int) -> list[Record]:
    done = (
        sa.select(*participants.c["round_id", "group_id"], sa.func.count().label("finished"))
        .add_columns(sa.func.count().filter(participants.c.is_unpaid).label("unpaid"))
        .where(participants.c.study_id == study_id, participants.c.finished_at.is_not(None))
        .group_by(*participants.c["round_id", "group_id"])
        .subquery()
    )
    its_own = (done.c.round_id == rounds.c.id) & (done.c.group_id == offers.c.group_id)
    query = (
        sa.select(rounds.c.number, offers.c.group_id, groups.c.name)
        .add_columns(*rounds.c["opened_at", "ended_at"])
        .add_columns(*offers.c["participants", "concepts_each", "minutes", "fee_cents"])
        .add_columns(rounds.c.currency, sa.func.coalesce(done.c.finished, 0))
        .add_columns(sa.func.coalesce(done.c.unpaid, 0))
        .select_from(rounds.join(offers).join(groups).outerjoin(done, its_own))
        .where(rounds.c.study_id == study_id)
        .order_by(rounds.c.number, offers.c.group_id)
    )
    return [Record(*row) for row in session.run(query)]
