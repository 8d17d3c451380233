"""Erases what a participant wrote, and then the copies that were made of it."""

import sqlalchemy as sa

from app.db.columns import now
from app.db.transactions import Session, db
from app.jobs.models import UPLOAD_KINDS, JobStatus, jobs
from app.protocol.models import answers
from app.quality.services import erase_reasons
from app.review.decisions.erasure import erase_responses
from app.studies.samples import mark_stale, recount
from app.survey.assignment import UPDATE_PARTICIPANT
from app.survey.models import Progress, Source, listings, participants

# An import holds a researcher's own upload, which its later steps still need.
_IS_IMPORT = jobs.c.kind.in_(UPLOAD_KINDS)
# Another study's analysis shows this one's codes if it compares the two.
_COMPARED_STUDY = jobs.c.arguments["versus"].as_integer()
_CHECKPOINT_WAIT_MS = 250


def withdraw(study_id: int, participant_id: int) -> None:
    with db.write(study_id) as session:
        found = sa.select(*participants.c["progress", "source", "pseudonym"]).filter_by(
            id=participant_id
        )
        progress, source, pseudonym = session.run(found).one()
        if progress == Progress.WITHDRAWN:
            return
        erase_reasons(session, study_id, pseudonym)
        _erase(session, study_id, participant_id, is_real=source != Source.PREVIEW)
    finish_erasures()


def _erase(session: Session, study_id: int, participant_id: int, is_real: bool) -> None:
    if is_real:
        erase_responses(session, study_id, participant_id)
    session.run(answers.delete().filter_by(participant_id=participant_id))
    theirs = listings.delete().filter_by(participant_id=participant_id)
    sample_ids = session.run(theirs.returning(listings.c.sample_id)).scalars().all()
    withdrawn = {
        "participant_id": participant_id,
        "progress": Progress.WITHDRAWN,
        "included": False,
        "holds_until": None,
        "exclusion_reason": None,
        "erasing_since": now() if is_real else None,
    }
    session.run(UPDATE_PARTICIPANT, withdrawn)
    recount(session, sample_ids)
    mark_stale(session, study_id, sample_ids)


def finish_erasures() -> None:
    """Delete the downloads and analyses begun before a withdrawal, each once it has ended."""
    since = participants.c.erasing_since
    pending = sa.select(*participants.c["id", "study_id"], since).where(since.is_not(None))
    with db.read() as session:
        erasures = session.run(pending).all()
    for participant_id, study_id, withdrawn_at in erasures:
        drew_on_it = (jobs.c.study_id == study_id) | (study_id == _COMPARED_STUDY)
        earlier = drew_on_it & (jobs.c.created_at <= withdrawn_at) & ~_IS_IMPORT
        with db.write(study_id) as session:
            ended = jobs.c.status.in_([JobStatus.DONE, JobStatus.FAILED])
            session.run(jobs.delete().where(earlier, ended))
            unfinished = session.run(sa.select(jobs.c.id).where(earlier).limit(1)).first()
        if _empty_write_ahead_log() and not unfinished:
            with db.write(study_id) as session:
                done = {"participant_id": participant_id, "erasing_since": None}
                session.run(UPDATE_PARTICIPANT, done)


def _empty_write_ahead_log() -> bool:
    """SQLite's log keeps old pages. Writers wait while it is emptied, so give up soon."""
    if not db.is_sqlite:
        return True
    with db.engine.connect() as connection:
        connection.detach()
        connection.exec_driver_sql(f"PRAGMA busy_timeout={_CHECKPOINT_WAIT_MS}")
        was_busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
    return not was_busy
