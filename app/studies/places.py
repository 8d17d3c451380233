"""Whether a study has a place for one more participant."""

from collections.abc import Collection
from enum import StrEnum

import sqlalchemy as sa

from app.db.transactions import Session
from app.rounds.history import RoundRow, latest_round
from app.rounds.places import has_room, tally
from app.studies.models import Status, concepts, samples
from app.studies.rows import AnyStudy
from app.survey.models import (
    Progress,
    Source,
    participants,
)
from estimators.assignment import worth_a_sitting
from estimators.stopping import State

GROUP_SAMPLES = (
    sa.select(*samples.c["id", "priority"], concepts.c.category)
    .select_from(samples.join(concepts))
    .where(samples.c.group_id == sa.bindparam("group_id"))
    .limit(sa.bindparam("limit"))
)
# A literal, so that the query planner sees the partial index's own condition.
HAS_PLACE = samples.c.places > sa.literal_column("0")
OPEN_SAMPLES = GROUP_SAMPLES.where(HAS_PLACE).order_by(samples.c.priority.desc())
_HELD_SAMPLES = GROUP_SAMPLES.where(
    samples.c.state == State.COLLECTING, samples.c.places == 0, samples.c.reserved > 0
)


def has_open_sitting(session: Session, study: AnyStudy, group_id: int) -> bool:
    wanted = study.concepts_per_participant
    within = {"group_id": group_id, "limit": wanted}
    free = len(session.run(OPEN_SAMPLES, within).all())
    held = len(session.run(_HELD_SAMPLES, within).all()) if 0 < free < wanted else 0
    return worth_a_sitting(free, free + held, wanted)


class Refusal(StrEnum):
    """Why someone who arrives cannot take part."""

    NOT_OPEN = "not-open"
    FULL = "full"
    # Places may open again: samples wait for coders, or others hold every place.
    WAITING = "waiting"


def refusal(session: Session, study: AnyStudy, group_id: int) -> Refusal | None:
    """Ask before consent, and again in the transaction that enrols."""
    if study.in_rounds or study.status != Status.LIVE:
        return round_refusal(session, study, latest_round(session, study.id), [group_id])
    budget = study.participant_budget
    if budget is not None and paid_participants(session, study.id) >= budget:
        return Refusal.FULL
    if has_open_sitting(session, study, group_id):
        return None
    unfinished = samples.c.state.in_([State.COLLECTING, State.WAITING])
    may_reopen = sa.select(samples.c.id).where(samples.c.group_id == group_id, unfinished).limit(1)
    return Refusal.WAITING if session.run(may_reopen).first() else Refusal.FULL


def round_refusal(
    session: Session,
    study: AnyStudy,
    round_: RoundRow | None,
    group_ids: Collection[int],
    was_sent: bool = True,
) -> Refusal | None:
    """Why a newcomer cannot be given a place in the latest round. See `has_room`."""
    if study.status != Status.LIVE or round_ is None:
        return Refusal.FULL if study.status == Status.CLOSED else Refusal.NOT_OPEN
    if not round_.is_open:
        return Refusal.FULL
    if has_room(session, study, round_, group_ids, was_sent):
        return None
    count = tally(session, round_, group_ids)
    return Refusal.WAITING if count.finished < count.offered else Refusal.FULL


def paid_participants(session: Session, study_id: int, outside_rounds: bool = False) -> int:
    """Those who have finished or are taking part now. Excluding one does not get the fee back."""
    spent = ~participants.c.is_unpaid & sa.or_(
        participants.c.progress == Progress.FINISHED,
        participants.c.finished_at.is_not(None),
        participants.c.holds_until.is_not(None),
    )
    if outside_rounds:
        spent &= participants.c.round_id.is_(None)
    return session.run(
        sa.select(sa.func.count()).where(
            participants.c.study_id == study_id, participants.c.source == Source.LIVE, spent
        )
    ).scalar_one()
