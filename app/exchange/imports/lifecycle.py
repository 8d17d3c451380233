"""An import is all or nothing: it counts only once it is done, and is removed if it fails."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

import sqlalchemy as sa

from app.db.columns import now
from app.db.transactions import Session, db
from app.exchange.imports.removal import (
    refresh_study,
    remove,
    removed_together,
    set_included,
    study_imports,
)
from app.exchange.imports.staging import ImportWriter, import_writer
from app.exchange.models import Import, ImportKind, ImportState, imports
from app.studies.services import log_change
from satura.errors import InputError

# Shorter than the time after which an abandoned job is run again.
PRESUMED_DEAD = timedelta(seconds=45)


def latest_import_id(session: Session, study_id: int) -> int | None:
    return session.run(sa.select(sa.func.max(imports.c.id)).filter_by(study_id=study_id)).scalar()


def require_idle(session: Session, study_id: int) -> None:
    if any(record.state != ImportState.DONE for record in study_imports(session, study_id)):
        raise InputError("An import into this study is under way. Try again when it has ended.")


def begin(session: Session, record: Import) -> Import:
    require_idle(session, record.study_id)
    session.add(record)
    session.flush()
    return record


@contextmanager
def staging(record: Import) -> Iterator[ImportWriter]:
    """The block ends with `finish`. If it raises, what it wrote is removed."""
    try:
        with import_writer(record) as writer:
            yield writer
    except BaseException:
        discard(record.id, imports.c.state == ImportState.STAGING)
        raise


def finish(
    writer: ImportWriter, summary: str, last_changes: Callable[[Session], object]
) -> Session:
    """Make everything count at once. Returns the transaction that does, which is still open."""
    writer.commit()
    session = writer.session()
    last_changes(session)
    writer.update(state=ImportState.DONE, summary=summary)
    set_included(session, [writer.record.id], True)
    refresh_study(session, writer.study_id)
    return session


def abandoned() -> sa.ColumnElement[bool]:
    return (imports.c.state != ImportState.DONE) & (imports.c.alive_at < now() - PRESUMED_DEAD)


def abandoned_ids() -> list[int]:
    with db.read() as session:
        return list(session.run(sa.select(imports.c.id).where(abandoned())).scalars())


def discard_abandoned() -> None:
    """Remove what a crash left half written."""
    for import_id in abandoned_ids():
        discard(import_id, abandoned())


def discard(import_id: int, condition: sa.ColumnElement[bool]) -> list[str]:
    """Remove the import if it meets the condition. Returns what `remove` does."""
    with db.read() as session:
        record = session.get(Import, import_id)
    if record is None:
        return []
    with db.write(record.study_id) as session:
        claim = imports.update().where(imports.c.id == import_id, condition)
        if not session.run(claim.values(state=ImportState.REMOVING, alive_at=now())).rowcount:
            return []
        record = session.get_one(Import, import_id)
    return remove(record)


def withdraw_import(session: Session, record: Import, account_id: int | None) -> None:
    """Stop counting the latest import and those that it builds on, for `discard` to remove."""
    require_idle(session, record.study_id)
    together = removed_together(study_imports(session, record.study_id))
    if not together or together[0].id != record.id:
        raise InputError("Only the latest import can be removed. Reload the page to see which.")
    record.state, record.alive_at = ImportState.REMOVING, now()
    set_included(session, [each.id for each in together], False)
    for each in together:
        if each.kind == ImportKind.RESPONSES:
            log_change(session, each.study_id, f"Removed the import of {each.summary}.", account_id)
    refresh_study(session, record.study_id)
