"""Who has a place in a round.

A recruiter replaces someone who leaves within seconds, and does not say who it was. So when every
place is taken, a person whom the recruiter sends is still let in if a holder may have left. The
holder keeps the right to finish.
"""

import hashlib
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from app.db.columns import now
from app.db.transactions import Session
from app.rounds.history import RoundRow
from app.rounds.models import Place, places
from app.studies.rows import AnyStudy
from app.survey.models import Progress, listings, participants

# After these silences, someone may have left and has very probably left.
QUIET = timedelta(seconds=10)
GONE = timedelta(minutes=5)
# A page reports every 15 seconds, so one report may get lost.
PRESENT_FOR = timedelta(seconds=35)

_IN_ROUND = places.c.round_id == sa.bindparam("round_id")
_WITH_PEOPLE = places.outerjoin(participants)
_HAS_FINISHED = participants.c.finished_at.is_not(None)
_IS_AT_WORK = places.c.participant_id.is_(None) | (participants.c.progress == Progress.ACTIVE)
_COUNTS = (
    sa.select(
        places.c.group_id,
        sa.func.count(participants.c.finished_at).label("finished"),
        sa.func.count().label("taken"),
        sa.func.count(participants.c.holds_until).label("reserving"),
    )
    .select_from(_WITH_PEOPLE)
    .where(_IN_ROUND, _HAS_FINISHED | _IS_AT_WORK)
    .group_by(places.c.group_id)
)
_HOLDERS = (
    sa.select(
        *places.c["participant_id", "group_id", "seen_at", "present_until"],
        participants.c.holds_until,
    )
    .select_from(_WITH_PEOPLE)
    .where(_IN_ROUND, _IS_AT_WORK)
)
_LAST_LIST = (
    sa.select(sa.func.max(listings.c.ended_at))
    .join_from(places, listings, listings.c.participant_id == places.c.participant_id)
    .where(_IN_ROUND)
)
_OF_VISITOR = sa.select(*places.c["id", "seen_at"]).where(
    _IN_ROUND, places.c.visitor == sa.bindparam("visitor")
)


class Tally(NamedTuple):
    """`taken` includes the finished. `reserving` counts those who have concepts reserved."""

    offered: int
    finished: int
    taken: int
    reserving: int


class Absentee(NamedTuple):
    """A holder who may have left."""

    last_seen: datetime
    participant_id: int | None
    is_reserving: bool


def tally(session: Session, round_: RoundRow, group_ids: Collection[int]) -> Tally:
    """For one group, or for all those behind a shared link."""
    rows = [
        row
        for row in session.run(_COUNTS, {"round_id": round_.id})
        if _is_among(row.group_id, group_ids)
    ]
    return Tally(
        sum(round_.participants.get(group_id, 0) for group_id in group_ids),
        sum(row.finished for row in rows),
        sum(row.taken for row in rows),
        sum(row.reserving for row in rows),
    )


def _is_among(group_id: int | None, group_ids: Collection[int]) -> bool:
    return group_id in group_ids if group_id else len(group_ids) > 1


def absentees(
    session: Session, study: AnyStudy, round_: RoundRow, group_ids: Collection[int]
) -> list[Absentee]:
    """Those whose page is no longer in front of them, the longest silent first.

    Without a script to report that, those silent for a while or since another's list came in.
    """
    moment, within = now(), {"round_id": round_.id}
    last_list = session.run(_LAST_LIST, within).scalar()
    silent_since = max(moment - QUIET, last_list or moment - QUIET)
    found = []
    for row in session.run(_HOLDERS, within):
        last_seen = row.seen_at
        if row.holds_until:
            acted_at = row.holds_until - timedelta(minutes=study.reservation_minutes)
            last_seen = max(last_seen, acted_at)
        # A page that is left open on an unattended screen goes on reporting.
        is_believed = moment - last_seen < timedelta(minutes=study.reservation_minutes)
        if is_believed and row.present_until:
            is_absent = row.present_until <= moment
        else:
            is_absent = last_seen < silent_since
        if is_absent and _is_among(row.group_id, group_ids):
            found.append(Absentee(last_seen, row.participant_id, row.holds_until is not None))
    return sorted(found, key=lambda each: each.last_seen)


def has_room(
    session: Session, study: AnyStudy, round_: RoundRow, group_ids: Collection[int], was_sent: bool
) -> bool:
    """`was_sent` says that a paid recruiter sent the newcomer, who may thus be a replacement."""
    count = tally(session, round_, group_ids)
    if count.taken < count.offered or count.finished >= count.offered:
        return count.taken < count.offered
    absent = absentees(session, study, round_, group_ids)
    gone = sum(now() - each.last_seen > GONE for each in absent)
    # The limit is far above the usual fifth who leave, and stops a recruiter that sends too many.
    doubtful = min(len(absent) - gone, count.offered // 2 + 3) if was_sent else 0
    return count.taken - gone - doubtful < count.offered


def _digest(round_id: int, visitor: str) -> str:
    return hashlib.sha256(f"{round_id} {visitor}".encode()).hexdigest()


def held_place(session: Session, study: AnyStudy, round_: RoundRow, visitor: str) -> int | None:
    """The place of someone who was shown the consent page. It outlasts the round for a while."""
    identity = {"round_id": round_.id, "visitor": _digest(round_.id, visitor)}
    place = session.run(_OF_VISITOR, identity).first()
    if place is None:
        return None
    is_recent = now() - place.seen_at < timedelta(minutes=study.reservation_minutes)
    return place.id if round_.is_open or is_recent else None


def hold_place(session: Session, round_id: int, group_id: int | None, visitor: str) -> None:
    session.add(Place(round_id=round_id, group_id=group_id, visitor=_digest(round_id, visitor)))
    session.flush()


def take_place(session: Session, place_id: int, participant_id: int, group_id: int | None) -> None:
    """Call on consent."""
    taken = {"participant_id": participant_id, "group_id": group_id, "visitor": None}
    session.run(places.update().filter_by(id=place_id).values(taken | {"seen_at": now()}))


def has_place(session: Session, participant_id: int) -> bool:
    own = sa.select(places.c.id).filter_by(participant_id=participant_id)
    return session.run(own).first() is not None


def change_place(session: Session, participant_id: int, **values: object) -> None:
    session.run(places.update().filter_by(participant_id=participant_id).values(values))


def of_visitor(round_id: int, visitor: str) -> sa.ColumnElement[bool]:
    return (places.c.round_id == round_id) & (places.c.visitor == _digest(round_id, visitor))


def note_presence(session: Session, place: sa.ColumnElement[bool], is_here: bool) -> None:
    until = now() + PRESENT_FOR if is_here else now()
    session.run(places.update().where(place).values(present_until=until))


def of_participant(participant_id: int) -> sa.ColumnElement[bool]:
    return places.c.participant_id == participant_id


def give_up_place(session: Session, round_id: int, visitor: str) -> None:
    """For someone who leaves without consenting."""
    session.run(places.delete().where(of_visitor(round_id, visitor)))
