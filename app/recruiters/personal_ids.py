"""Erases the ids that link a pseudonym to a person: a recruiter's, or an imported file's."""

import sqlalchemy as sa

from app.db.transactions import Session
from app.exchange.models import imported_participants
from app.recruiters.models import Credit, recruits
from app.retractions.ledger import record
from app.retractions.models import RetractionKind
from app.survey.models import participants

_HAS_ID = recruits.c.external_id.is_not(None) | recruits.c.submission_id.is_not(None)
_HAS_NAME = imported_participants.c.name.is_not(None)


def count_ids(session: Session, study_id: int) -> int:
    own = sa.select(participants.c.id).filter_by(study_id=study_id)
    counts = (
        sa.select(sa.func.count()).where(table.c.participant_id.in_(own), is_stored)
        for table, is_stored in ((recruits, _HAS_ID), (imported_participants, _HAS_NAME))
    )
    return sum(session.run(count).scalar_one() for count in counts)


def erase_ids(session: Session, study_id: int) -> int:
    """All but those still needed: of people at work now, or whose credit is on its way."""
    unpaid = sa.select(recruits.c.participant_id).filter_by(study_id=study_id, credit=Credit.DUE)
    needed = participants.c.holds_until.is_not(None) | participants.c.id.in_(unpaid)
    kept = sa.select(participants.c.pseudonym).filter_by(study_id=study_id).where(needed)
    record(session, RetractionKind.RECRUITER_IDS, study_id, kept=session.run(kept).scalars().all())
    return erase_ids_where(session, study_id, ~needed)


def erase_id_of(session: Session, study_id: int, pseudonym: str) -> None:
    record(session, RetractionKind.RECRUITER_IDS, study_id, pseudonym)
    erase_ids_where(session, study_id, participants.c.pseudonym == pseudonym)


def erase_ids_where(session: Session, study_id: int, whose: sa.ColumnElement[bool]) -> int:
    """`whose` is a condition on participants. Returns how many ids were erased."""
    chosen = sa.select(participants.c.id).filter_by(study_id=study_id).where(whose)
    erasures = (
        recruits.update()
        .where(recruits.c.participant_id.in_(chosen), _HAS_ID)
        .values(external_id=None, submission_id=None),
        imported_participants.update()
        .where(imported_participants.c.participant_id.in_(chosen), _HAS_NAME)
        .values(name=None),
    )
    return sum(session.run(erasure).rowcount for erasure in erasures)
