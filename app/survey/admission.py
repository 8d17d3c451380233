"""Lets someone in, and chooses their group."""

import random
from collections import Counter

import sqlalchemy as sa

from app.db.transactions import Session
from app.protocol.models import Allocation
from app.protocol.services import keep_version
from app.recruiters.models import Recruit, Recruiter
from app.recruiters.services import is_unused_link, register
from app.studies.places import Refusal, refusal
from app.survey.models import Progress, Source, Stage, participants
from app.survey.services import enrol
from app.survey.visits import Arrival, GroupRow, new_token

INVALID_LINK = "invalid-link"


def open_groups(session: Session, arrival: Arrival) -> tuple[list[GroupRow], str | None]:
    """The groups that have room for this person or, if none has, the ending to show them."""
    if arrival.preview:
        return arrival.groups, None
    invited_only = arrival.protocol.recruiting.recruiter == Recruiter.PERSONAL
    if invited_only and not is_unused_link(
        session, arrival.ticket.link, arrival.ticket.external_id
    ):
        return [], INVALID_LINK
    refusals = [refusal(session, arrival.study, group.id) for group in arrival.groups]
    with_room = [group for group, why in zip(arrival.groups, refusals, strict=True) if not why]
    if with_room:
        return with_room, None
    return [], Refusal.WAITING if Refusal.WAITING in refusals else refusals[0]


def admit(session: Session, arrival: Arrival, token: str) -> None:
    """Enrol someone who has consented, unless the last place has just gone."""
    candidates, ending = open_groups(session, arrival)
    if ending:
        return
    study, protocol, ticket = arrival.study, arrival.protocol, arrival.ticket
    recruiter = protocol.recruiting.recruiter
    group_id = _smallest(session, study.id, candidates)
    if len(arrival.groups) > 1 and protocol.options.allocation == Allocation.ANSWER:
        stage = Stage.SORTING
    else:
        stage = Stage.QUESTIONS if protocol.asked(group_id, False) else Stage.INSTRUCTIONS
    participant = enrol(
        session,
        study,
        group_id,
        new_token() if arrival.at_station else token,
        Source.PREVIEW if arrival.preview else Source.LIVE,
        station_token=token if arrival.at_station else None,
        recruiter=recruiter,
        stage=stage,
        consent_version=(
            None if arrival.preview else keep_version(session, study.id, arrival.say, "consent")
        ),
    )
    if not arrival.preview:
        recruit = Recruit(
            study_id=study.id,
            participant_id=participant.id,
            recruiter=recruiter,
            external_id=ticket.external_id,
            submission_id=ticket.submission_id,
        )
        register(session, recruit)


def _smallest(session: Session, study_id: int, candidates: list[GroupRow]) -> int:
    """One of the groups with the fewest participants, at random. Those who left do not count."""
    if len(candidates) == 1:
        return candidates[0].id
    stayed = (participants.c.progress == Progress.FINISHED) | participants.c.holds_until.is_not(
        None
    )
    counted = (
        sa.select(participants.c.group_id, sa.func.count())
        .where(participants.c.study_id == study_id, participants.c.included, stayed)
        .group_by(participants.c.group_id)
    )
    sizes = Counter(dict(session.run(counted).all()))
    return min((group.id for group in candidates), key=lambda id: (sizes[id], random.random()))
