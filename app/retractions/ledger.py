"""Records each erasure and revocation, so that no backup can undo it."""

import time
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from app.db.transactions import Session, db
from app.jobs.queue import send_after_commit
from app.retractions.models import ERASURES, Retraction, RetractionKind, retractions
from app.studies.models import studies

FINISH_ERASURES_TASK = "finish_erasures"
_PATIENCE_SECONDS = 1.0
_POLL_SECONDS = 0.02


def identity(row_id: int, created_at: datetime) -> str:
    """Names a study or an account. In another server's backup, its id alone is someone else's."""
    return f"{row_id} {created_at:%Y-%m-%d %H:%M:%S.%f}"


def ids_by_identity(connection: sa.Connection, table: sa.Table) -> dict[str, int]:
    rows = connection.execute(sa.select(*table.c["id", "created_at"]))
    return {identity(*row): row.id for row in rows}


def record(
    session: Session,
    kind: RetractionKind,
    study_id: int | None = None,
    subject: str = "",
    **details: Any,
) -> None:
    """Call it in the transaction that erases or revokes. It replaces an earlier, like entry."""
    entry = Retraction(kind=kind, subject=subject, study_id=study_id, details=details)
    if study_id:
        created_at = session.run(
            sa.select(studies.c.created_at).filter_by(id=study_id)
        ).scalar_one()
        entry.study = identity(study_id, created_at)
    if kind in ERASURES:
        entry.finished = False
        send_after_commit(session, FINISH_ERASURES_TASK)
    session.merge(entry)


def copies_remain(session: Session, study_id: int, subject: str = "") -> bool:
    """Whether the worker has yet to remove the copies of what was erased."""
    entry = {"study_id": study_id, "subject": subject, "finished": False}
    return session.run(sa.select(retractions.c.kind).filter_by(**entry)).first() is not None


def wait_for_last_copies(study_id: int, subject: str = "") -> bool:
    """Give the worker a moment, so that a page can say that all is gone. Returns whether it is."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        with db.read() as session:
            if not copies_remain(session, study_id, subject):
                return True
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
