"""Finishes an erasure, by removing the copies: in jobs, in backups and in SQLite's own files."""

from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlmodel import select

from app.db.columns import now
from app.db.transactions import Session, db, in_batches
from app.exchange.models import imports
from app.jobs.models import UPLOAD_KINDS, Job, JobStatus, job_chunks, jobs
from app.jobs.queue import process_settings
from app.operations.backup_erasure import erase_from_backups
from app.operations.backups import BackupsInUse, holding_backups
from app.retractions.ledger import ids_by_identity
from app.retractions.models import Retraction, RetractionKind, retractions
from app.studies.models import studies
from app.survey.models import Source, participants

# Rewriting the database holds up every save, for longer the larger it is. While participants are
# at work, a larger database therefore waits, and one rewrite serves the erasures of that time.
_REWRITTEN_AT_ONCE_MB = 10
_WAIT_PER_MB = timedelta(seconds=2)
_ACTIVE = (JobStatus.QUEUED, JobStatus.RUNNING)


def unfinished_erasures() -> list[Retraction]:
    with db.read() as session:
        return list(session.exec(select(Retraction).filter_by(finished=False)))


def finish_erasures() -> None:
    """Whatever must wait for a job, a reader or a backup is left to the next call."""
    ready = [entry for entry in unfinished_erasures() if _remove_from_database(entry)]
    if not ready or not db.empty_log() or not _may_rewrite(ready):
        return
    data = process_settings().data
    try:
        with holding_backups(data, wait=False):
            erase_from_backups(data)
    except BackupsInUse:
        return
    db.rewrite()
    if db.empty_log():
        with db.write() as session:
            for entry in ready:
                same = entry.model_dump(include={"kind", "study", "subject", "at"})
                session.run(retractions.update().filter_by(**same).values(finished=True))


def _remove_from_database(entry: Retraction) -> bool:
    """Delete the jobs that may hold the erased data. Returns whether no row holds it now."""
    with db.write() as session:
        suspects = _jobs_that_may_hold(session, entry)
        active = [job for job in suspects if job.status in _ACTIVE]
        in_use = {job.id for job in active} | {job.arguments.get("holder_id") for job in active}
        for ids in in_batches(job.id for job in suspects if job.id not in in_use):
            session.run(jobs.delete().where(jobs.c.id.in_(ids)))
        study_remains = entry.study in ids_by_identity(session.connection(), studies)
    return not active and not (entry.kind == RetractionKind.STUDY and study_remains)


def _jobs_that_may_hold(session: Session, entry: Retraction) -> list[Job]:
    """The study's earlier jobs, other studies' that drew on it, and uploads in any study.

    An upload may be an export of the study, in a format that cannot be searched.
    """
    earlier = jobs.c.created_at <= entry.at
    primed = sa.select(imports.c.study_id).filter_by(source_study_id=entry.study_id)
    drew_on_it = sa.or_(
        jobs.c.study_id == entry.study_id,
        jobs.c.study_id.in_(primed),
        jobs.c.arguments["versus"].as_integer() == entry.study_id,
    )
    uploads = sa.select(jobs.c.id).where(earlier, jobs.c.kind.in_(UPLOAD_KINDS)).correlate(None)
    holder_id = jobs.c.arguments["holder_id"].as_integer()
    has_upload = jobs.c.id.in_(uploads) | holder_id.in_(uploads)
    too_old = uploads.where(jobs.c.created_at < _consented_at(entry))
    may_be_export = sa.func.coalesce(holder_id, jobs.c.id).not_in(too_old)
    suspect = (drew_on_it & (earlier | has_upload)) | (has_upload & may_be_export)
    has_file = sa.exists().where(job_chunks.c.job_id == jobs.c.id)
    found = session.exec(select(Job, has_file).where(suspect))
    return [job for job, file in found if file or not _only_reports(job)]


def _consented_at(entry: Retraction) -> sa.ScalarSelect[datetime]:
    """When the erased person consented. Null for a whole study, and for someone from a file."""
    person = {"study_id": entry.study_id, "pseudonym": entry.pseudonym, "source": Source.LIVE}
    return sa.select(participants.c.started_at).filter_by(**person).scalar_subquery()


def _only_reports(job: Job) -> bool:
    """Such as an import that has ended, whose page says only how it went."""
    return job.status == JobStatus.DONE and job.result.keys() <= {"message", "study_id"}


def _may_rewrite(entries: list[Retraction]) -> bool:
    megabytes = db.file.stat().st_size / 2**20 if db.file else 0
    wait = _WAIT_PER_MB * (megabytes - _REWRITTEN_AT_ONCE_MB)
    at_work = sa.select(participants.c.id).where(participants.c.holds_until.is_not(None))
    with db.read() as session:
        is_quiet = session.run(at_work.limit(1)).first() is None
    return is_quiet or min(entry.at for entry in entries) + wait <= now()
