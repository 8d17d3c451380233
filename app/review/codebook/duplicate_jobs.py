"""Looks for duplicate codes in a job: with thousands of codes it takes seconds."""

from typing import Any

from sqlmodel import col, select

from app.db.transactions import Session, db
from app.jobs.kinds import performs
from app.jobs.models import Job, JobKind, JobStatus
from app.jobs.runner import RunningJob
from app.jobs.services import create_job

_TITLE = "Looking for duplicate codes"
_MOST = 100


def latest_search(session: Session, study_id: int) -> Job | None:
    searches = select(Job).filter_by(study_id=study_id, title=_TITLE)
    return session.exec(searches.order_by(col(Job.id).desc()).limit(1)).first()


def start_search(session: Session, study_id: int, account_id: int) -> None:
    latest = latest_search(session, study_id)
    if latest is None or latest.status in (JobStatus.DONE, JobStatus.FAILED):
        arguments = {"study_id": study_id}
        create_job(
            session,
            JobKind.FIND_DUPLICATE_CODES,
            arguments,
            title=_TITLE,
            study_id=study_id,
            account_id=account_id,
        )


@performs(JobKind.FIND_DUPLICATE_CODES)
def search(job: RunningJob, study_id: int) -> dict[str, Any]:
    """It has a learner of its own, so that coders' suggestions are not held up."""
    from app.review.suggestions.learner import Learner, position

    with db.read() as session:
        learner = Learner(session, study_id)
        if now := position(session, study_id):
            learner.catch_up(session, now, lambda share: job.report(share / 2))
    job.report(0.5)
    return {"pairs": [pair._asdict() for pair in learner.suggester.likely_duplicates(_MOST)]}
