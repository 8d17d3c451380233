"""Runs queued jobs, a few at a time, and notices those whose worker has died."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from sqlmodel import col, select

from app.db.columns import now
from app.db.transactions import Session, db
from app.jobs.kinds import function_for
from app.jobs.models import Job, JobStatus, jobs
from satura.errors import InputError

# Leaves the worker's other threads free to recompute samples.
MAX_RUNNING = 2
_MAX_ATTEMPTS = 3
_REPORT_SECONDS = 0.5
_PRESUMED_DEAD = timedelta(seconds=60)
_KEPT_FOR = timedelta(days=1)
_UNEXPECTED = "Something went wrong on the server. Please try again."

logger = logging.getLogger(__name__)


class Superseded(Exception):
    """The job was deleted, or given to another worker because this one was presumed dead."""


@dataclass
class RunningJob:
    """What a job's function is given."""

    id: int
    study_id: int | None
    account_id: int | None
    attempts: int
    progress: float = 0
    is_superseded: bool = False

    def report(self, share_done: float) -> None:
        """Cheap, and safe inside a transaction: another thread stores it."""
        if self.is_superseded:
            raise Superseded
        self.progress = share_done


@contextmanager
def writing_for(job: Job | RunningJob) -> Iterator[Session]:
    """A transaction for a job's state and files, refused if a later attempt has begun."""
    with db.write() as session:
        if session.run(sa.select(jobs.c.attempts).filter_by(id=job.id)).scalar() != job.attempts:
            raise Superseded
        yield session


def run_queued_jobs() -> None:
    while job := _claim():
        running = RunningJob(job.id, job.study_id, job.account_id, job.attempts)
        with suppress(Superseded):
            _update(running, _perform(job, running))


def _claim() -> Job | None:
    with db.write() as session:
        running = sa.select(sa.func.count()).where(jobs.c.status == JobStatus.RUNNING)
        if session.run(running).scalar_one() >= MAX_RUNNING:
            return None
        queued = select(Job).where(Job.status == JobStatus.QUEUED).order_by(col(Job.id))
        if job := session.exec(queued.limit(1)).first():
            job.status, job.alive_at, job.attempts = JobStatus.RUNNING, now(), job.attempts + 1
        return job


def _perform(job: Job, running: RunningJob) -> dict[str, Any]:
    if job.attempts > _MAX_ATTEMPTS:
        return {"status": JobStatus.FAILED, "error": _UNEXPECTED}
    finished = threading.Event()
    reporter = threading.Thread(target=_keep_reporting, args=(running, finished), daemon=True)
    reporter.start()
    try:
        result = function_for(job.kind)(running, **job.arguments)
    except Superseded:
        raise
    except InputError as error:
        return {"status": JobStatus.FAILED, "error": error.cause}
    except Exception:
        logger.exception("Job %s (%s) failed.", job.id, job.kind)
        return {"status": JobStatus.FAILED, "error": _UNEXPECTED}
    finally:
        finished.set()
        reporter.join()
    return {"status": JobStatus.DONE, "progress": 1, "result": result}


def _keep_reporting(running: RunningJob, finished: threading.Event) -> None:
    while not finished.wait(_REPORT_SECONDS):
        try:
            _update(running, {"progress": running.progress, "alive_at": now()})
        except Superseded:
            running.is_superseded = True
        except sa.exc.OperationalError:
            logger.warning("The progress of job %s could not be stored.", running.id)


def _update(running: RunningJob, values: dict[str, Any]) -> None:
    with writing_for(running) as session:
        session.run(jobs.update().filter_by(id=running.id).values(values))


def tidy_jobs() -> bool:
    """Queue abandoned jobs again and delete old ones. Returns whether any job is queued."""
    abandoned = (jobs.c.status == JobStatus.RUNNING) & (jobs.c.alive_at < now() - _PRESUMED_DEAD)
    with db.write() as session:
        session.run(jobs.update().where(abandoned).values(status=JobStatus.QUEUED))
        old = (jobs.c.status != JobStatus.QUEUED) & (jobs.c.alive_at < now() - _KEPT_FOR)
        session.run(jobs.delete().where(old))
        queued = sa.select(jobs.c.id).where(jobs.c.status == JobStatus.QUEUED).limit(1)
        return session.run(queued).first() is not None
