"""Excluding and restoring participants, and coverage without the flagged."""

from collections.abc import Sequence, Set

import sqlalchemy as sa
from sqlmodel import col, update

from app.db.transactions import Session
from app.monitor.evidence import CodedListing
from app.quality.models import flags
from app.studies.models import StudyChange
from app.studies.samples import mark_stale, recount
from app.studies.services import log_change
from app.survey.models import LEFT_OUT, Participant, Progress, Source, listings, participants
from estimators.counts import count, tally
from estimators.coverage import coverage
from satura.errors import InputError

_PEOPLE = sa.func.count(flags.c.participant_id.distinct())


def flagged_participants(session: Session, study_id: int) -> set[int]:
    """The flagged who still count."""
    return set(session.run(_open_flags(study_id)).scalars())


def count_flagged(session: Session, study_id: int) -> int:
    return session.run(_open_flags(study_id).with_only_columns(_PEOPLE)).scalar_one()


def count_by_kind(session: Session, study_id: int) -> dict[str, int]:
    """How many of those who still count have each kind of flag."""
    kinds = _open_flags(study_id).with_only_columns(flags.c.kind, _PEOPLE)
    return dict(session.run(kinds.group_by(flags.c.kind).order_by(flags.c.kind)).all())


def _open_flags(study_id: int) -> sa.Select[int]:
    """An exclusion settles a participant's flags."""
    left_out = sa.select(participants.c.id).filter_by(study_id=study_id).where(LEFT_OUT)
    own = sa.select(flags.c.participant_id).where(flags.c.study_id == study_id)
    return own.where(flags.c.participant_id.not_in(left_out))


def coverage_without(found: Sequence[CodedListing], participant_ids: Set[int]) -> float | None:
    kept = (listing.codes for listing in found if listing.participant_id not in participant_ids)
    return coverage(count(*tally(kept)))


def set_excluded(
    session: Session, participant: Participant, excluded: bool, reason: str, account_id: int | None
) -> None:
    """Their lists stay stored. Every sample that they touched is recomputed, and may reopen."""
    if participant.source == Source.PREVIEW or participant.progress == Progress.WITHDRAWN:
        raise InputError("This participant has no lists that could count.")
    if excluded == (participant.exclusion_reason is not None):
        return
    if excluded and not participant.included:
        raise InputError("This participant’s import has not finished. Try again once it has.")
    participant.included = not excluded
    participant.exclusion_reason = reason if excluded else None
    change = _change(excluded, participant.pseudonym)
    log_change(session, participant.study_id, f"{change}: {reason}", account_id)
    theirs = sa.select(listings.c.sample_id).filter_by(participant_id=participant.id)
    sample_ids = session.run(theirs).scalars().all()
    recount(session, sample_ids)
    mark_stale(session, participant.study_id, sample_ids)


def erase_reasons(session: Session, study_id: int, pseudonym: str) -> None:
    """A researcher may have quoted the participant in them."""
    for change in (_change(excluded, pseudonym) for excluded in (True, False)):
        logged = col(StudyChange.description).startswith(f"{change}:", autoescape=True)
        entries = update(StudyChange).filter_by(study_id=study_id).where(logged)
        session.exec(entries.values(description=f"{change}."))


def _change(excluded: bool, pseudonym: str) -> str:
    return f"{'Excluded' if excluded else 'Restored'} participant {pseudonym}"
