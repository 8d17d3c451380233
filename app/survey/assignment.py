"""Decides which concepts a participant gets, and which one they see next."""

import random
from datetime import datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from app.db.columns import now
from app.db.transactions import Session
from app.rounds.dealing import TAKES_LISTS, claims
from app.rounds.history import RoundRow, latest_round
from app.rounds.places import absentees, change_place, has_place, tally
from app.studies.models import Status, concepts, samples
from app.studies.places import GROUP_SAMPLES, OPEN_SAMPLES
from app.studies.rows import AnyStudy
from app.studies.samples import recount
from app.survey.models import ListingState, Progress, Source, listings, participants
from app.survey.rows import AnyParticipant
from estimators.assignment import Candidate, choose
from estimators.stopping import State

MAX_REPLACED_SKIPS = 3
OPEN_STATES = (ListingState.RESERVED, ListingState.EXPIRED)
# Candidates fetched beyond those wanted, among which the policy can keep categories apart.
_SPARE_CANDIDATES = 200

rng = random.Random()

UPDATE_LISTING = listings.update().where(listings.c.id == sa.bindparam("listing_id"))
UPDATE_PARTICIPANT = participants.update().where(
    participants.c.id == sa.bindparam("participant_id")
)
_SITTING = (
    sa.select(
        *listings.c["id", "sample_id", "state", "position"],
        samples.c.state.label("sample_state"),
        TAKES_LISTS.label("takes_round_lists"),
        samples.c.closed,
        concepts.c.category,
    )
    .select_from(listings.join(samples).join(concepts))
    .where(listings.c.participant_id == sa.bindparam("participant_id"))
)
_PREVIEW_SAMPLES = GROUP_SAMPLES.order_by(sa.func.random())
_RESERVE = listings.insert()
_RELEASE = listings.delete().where(listings.c.id.in_(sa.bindparam("ids", expanding=True)))


class Reserved(NamedTuple):
    """One listing of a participant's sitting."""

    id: int
    sample_id: int
    state: ListingState
    position: int | None
    sample_state: State
    takes_round_lists: bool
    closed: bool
    category: str


def _sitting(session: Session, participant_id: int) -> list[Reserved]:
    return [Reserved(*row) for row in session.run(_SITTING, {"participant_id": participant_id})]


def hold_until(study: AnyStudy) -> datetime:
    return now() + timedelta(minutes=study.reservation_minutes)


def sitting_length(study: AnyStudy, participant: AnyParticipant) -> int:
    return participant.sitting_length or study.concepts_per_participant


def fill_sitting(session: Session, study: AnyStudy, participant: AnyParticipant) -> list[Reserved]:
    """Drop reservations whose sample has stopped, reserve what is missing, return the sitting."""
    sitting = _sitting(session, participant.id)
    dropped = [each for each in sitting if _is_obsolete(each, study, participant)]
    kept = [each for each in sitting if each not in dropped]
    skips = sum(each.state == ListingState.SKIPPED for each in kept)
    missing = sitting_length(study, participant) + min(skips, MAX_REPLACED_SKIPS) - len(kept)
    chosen = _choose_samples(session, study, participant, sitting, missing)
    if not dropped and not chosen:
        return sitting
    if dropped:
        session.run(_RELEASE, {"ids": [each.id for each in dropped]})
    session.run(_RESERVE, [{"participant_id": participant.id, "sample_id": id} for id in chosen])
    recount(session, [*chosen, *(each.sample_id for each in dropped)])
    return _sitting(session, participant.id)


def _is_obsolete(listing: Reserved, study: AnyStudy, participant: AnyParticipant) -> bool:
    if listing.position is not None or participant.source == Source.PREVIEW:
        return False
    stopped = listing.closed or listing.sample_state != State.COLLECTING
    if participant.round_id:
        stopped = not listing.takes_round_lists
    return stopped or study.status == Status.CLOSED


def _choose_samples(
    session: Session,
    study: AnyStudy,
    participant: AnyParticipant,
    sitting: list[Reserved],
    wanted: int,
) -> list[int]:
    preview = participant.source == Source.PREVIEW
    if wanted <= 0 or (study.status == Status.CLOSED and not preview):
        return []
    if participant.round_id and not preview:
        return _deal(session, study, participant, sitting, wanted)
    apart = study.separate_categories
    limit = wanted + len(sitting) + (_SPARE_CANDIDATES if apart else 0)
    rows = session.run(
        _PREVIEW_SAMPLES if preview else OPEN_SAMPLES,
        {"group_id": participant.group_id, "limit": limit},
    )
    had = {each.sample_id for each in sitting}
    candidates = [
        Candidate(sample_id, priority, category if apart else None)
        for sample_id, priority, category in rows
        if sample_id not in had
    ]
    return choose(candidates, wanted, rng, held=[each.category for each in sitting])


def _deal(
    session: Session,
    study: AnyStudy,
    participant: AnyParticipant,
    sitting: list[Reserved],
    wanted: int,
) -> list[int]:
    """Choose from the latest round's lists, even for a latecomer from the round before."""
    round_ = latest_round(session, study.id)
    if round_ is None:
        return []
    others_to_come = _make_room(session, study, round_, participant)
    apart, had = study.separate_categories, {each.sample_id for each in sitting}
    limit = wanted + (_SPARE_CANDIDATES if apart else 0)
    found = claims(session, round_.id, participant.group_id, had, limit)
    if not apart:
        return [claim.sample_id for claim in found[:wanted]]
    # Categories are kept apart only as far as that still lets every list of the round be dealt.
    urgent = [claim for claim in found if claim.owed > others_to_come][:wanted]
    owed = max(sum(claim.owed > 0 for claim in found), wanted)
    free = [
        Candidate(claim.sample_id, -rank, claim.category)
        for rank, claim in enumerate(found[len(urgent) : owed])
    ]
    held = [each.category for each in sitting] + [claim.category for claim in urgent]
    return [claim.sample_id for claim in urgent] + choose(free, wanted - len(urgent), rng, held)


def _make_room(
    session: Session, study: AnyStudy, round_: RoundRow, participant: AnyParticipant
) -> int:
    """If more are at work than the round has places, free the concepts of the longest silent.

    Should that one come back, they get those of the next. Returns how many are still to come.
    """
    count = tally(session, round_, [participant.group_id])
    to_come = count.offered - count.finished - count.reserving - (not participant.holds_until)
    if to_come < 0 and has_place(session, participant.id):
        for absent in absentees(session, study, round_, [participant.group_id]):
            other = absent.participant_id
            if absent.is_reserving and other and other != participant.id:
                change_place(session, other, seen_at=absent.last_seen)
                release(session, other)
                break
    return max(to_come, 0)


def advance(
    session: Session, study: AnyStudy, participant: AnyParticipant, questions_follow: bool = False
) -> int | None:
    """The id of the listing that the participant is to answer now; None once none is left.

    Safe to repeat: a listing that was shown stays current until it is submitted or skipped,
    even if it has expired or its sample has stopped.
    """
    if participant.progress != Progress.ACTIVE:
        return None
    sitting = fill_sitting(session, study, participant)
    shown = [each for each in sitting if each.position is not None]
    current = next((each for each in shown if each.state in OPEN_STATES), None)
    if current is None and len(shown) < len(sitting):
        current = _next_to_show(sitting, shown, study.separate_categories)
        showing = {"listing_id": current.id, "position": len(shown) + 1, "shown_at": now()}
        session.run(UPDATE_LISTING, showing)
    if current or questions_follow:
        hold = {"participant_id": participant.id, "holds_until": hold_until(study)}
        session.run(UPDATE_PARTICIPANT, hold)
    else:
        finish(session, participant.id)
    return current.id if current else None


def finish(session: Session, participant_id: int) -> None:
    change = {"holds_until": None, "progress": Progress.FINISHED, "finished_at": now()}
    session.run(UPDATE_PARTICIPANT, change | {"participant_id": participant_id})


def _next_to_show(
    sitting: list[Reserved], shown: list[Reserved], separate_categories: bool
) -> Reserved:
    unseen = [each for each in sitting if each.position is None]
    if separate_categories and shown:
        previous = max(shown, key=lambda each: each.position or 0).category
        unseen = [each for each in unseen if not previous or each.category != previous] or unseen
    return rng.choice(unseen)


def release(session: Session, participant_id: int) -> None:
    """Free a participant's places. What they were shown expires, and may still be submitted."""
    sitting = _sitting(session, participant_id)
    held = [each for each in sitting if each.state == ListingState.RESERVED]
    session.run(_RELEASE, {"ids": [each.id for each in held if each.position is None]})
    session.run(
        UPDATE_LISTING,
        [{"listing_id": each.id, "state": ListingState.EXPIRED} for each in held if each.position],
    )
    session.run(UPDATE_PARTICIPANT, {"participant_id": participant_id, "holds_until": None})
    recount(session, [each.sample_id for each in held])
