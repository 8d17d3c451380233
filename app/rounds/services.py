"""Opening and ending a round. Call each in the study's write transaction."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from app.db.columns import now
from app.db.transactions import Session
from app.recruiters.models import Recruiter
from app.recruiters.services import participant_with
from app.rounds.history import current_round, latest_round, rounds_of
from app.rounds.models import Offer, Round, places, quotas
from app.rounds.places import absentees, give_up_place, tally
from app.studies.groups import groups_of
from app.studies.models import Status, Study, samples
from app.studies.services import log_change
from app.survey.assignment import release
from satura.errors import InputError
from satura.formats import counted, money


class GroupOffer(NamedTuple):
    """One group's part of a round that is not open yet. `lists` is by sample id."""

    group_id: int
    participants: int
    concepts_each: int
    minutes: int
    fee_cents: int
    lists: dict[int, int]


def priced(
    study: Study, group_id: int, participants: int, concepts_each: int, lists: dict[int, int]
) -> GroupOffer:
    """Minutes and fee are rounded up, so that nobody earns less than the study's hourly rate."""
    minutes = math.ceil(round(study.fixed_minutes + study.minutes_per_concept * concepts_each, 6))
    fee_cents = math.ceil(round(100 * study.hourly_rate * minutes / 60, 6))
    return GroupOffer(group_id, participants, concepts_each, minutes, fee_cents, lists)


def open_round(
    session: Session,
    study: Study,
    number: int,
    offered: Sequence[GroupOffer],
    account_id: int | None,
) -> Round:
    """`number` is the round that the caller means, so that a repeated call opens nothing."""
    if number != len(rounds_of(session, study.id)) + 1 or current_round(session, study.id):
        raise InputError(f"Round {number} has been opened already. Nothing more was opened.")
    if not study.in_rounds:
        raise InputError("This study does not run in rounds.")
    if study.status != Status.LIVE:
        raise InputError("Only a live study can open a round. Launch or resume it first.")
    opened = Round(study_id=study.id, number=number, currency=study.currency)
    session.add(opened)
    session.flush()
    counts = sa.select(*samples.c["id", "used"]).filter_by(study_id=study.id)
    used = dict(session.run(counts).all())
    for offer in offered:
        terms = offer._asdict()
        rows = [
            {"round_id": opened.id, "sample_id": id, "lists": lists, "goal": used[id] + lists}
            for id, lists in terms.pop("lists").items()
        ]
        session.add(Offer(round_id=opened.id, **terms))
        session.run(quotas.insert(), rows)
    every = groups_of(session, study.id)
    where = {group.id: f" in “{group.name}”" if len(every) > 1 else "" for group in every}
    parts = (
        f"{counted(each.participants, 'participant')}{where[each.group_id]} with "
        f"{counted(each.concepts_each, 'concept')} each, "
        f"at {money(each.fee_cents, study.currency)} for {counted(each.minutes, 'minute')}"
        for each in offered
    )
    log_change(session, study.id, f"Opened round {number}: {'; '.join(parts)}.", account_id)
    session.flush()
    return opened


def is_filled(session: Session, study_id: int) -> bool:
    """Whether as many have finished as the open round has places, in every group."""
    round_ = latest_round(session, study_id)
    if round_ is None or not round_.is_open:
        return False
    counts = (tally(session, round_, [group_id]) for group_id in round_.participants)
    return all(count.finished >= count.offered for count in counts)


def end_round(session: Session, study: Study, account_id: int | None) -> None:
    """Admit nobody more. Whoever has a place may still finish. Safe to repeat."""
    ending, round_ = current_round(session, study.id), latest_round(session, study.id)
    if ending is None:
        return
    finished = offered = 0
    if round_ and round_.is_open:
        offered, finished, *_ = tally(session, round_, round_.participants)
        for absent in absentees(session, study, round_, round_.participants):
            if absent.participant_id:
                release(session, absent.participant_id)
    ending.ended_at = now()
    outcome = f"{finished:,} of its {counted(offered, 'participant')} had finished"
    log_change(session, study.id, f"Ended round {ending.number}: {outcome}.", account_id)
    session.flush()


def free_place(session: Session, study_id: int, recruiter: Recruiter, external_id: str) -> None:
    """Free the place and the concepts of someone who has left, by their recruiter's account.

    The lists that they have handed in are not touched. Safe to repeat.
    """
    if participant_id := participant_with(session, study_id, recruiter, external_id):
        release(session, participant_id)
        session.run(places.delete().filter_by(participant_id=participant_id))
    elif round_ := latest_round(session, study_id):
        give_up_place(session, round_.id, external_id.lower())
