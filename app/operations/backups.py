"""A backup is one SQLite file, whichever database it is made from or restored to."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from app.accounts.models import Account
from app.db.columns import now, table_of
from app.db.transactions import RESTORES, Database, db
from app.operations.copying import replace_rows
from app.operations.models import server_values
from app.operations.schema import revision_of, upgrade
from app.operations.services import make_private_folder
from app.settings import sqlite_url
from app.studies.models import samples, studies
from satura.errors import InputError
from satura.progress import Progress, no_progress


def back_up(destination: Path, report: Progress = no_progress) -> None:
    """Write one moment's data while the server goes on. The file appears whole or not at all."""
    if destination.exists():
        raise InputError(f"{destination} exists already. Choose another name.")
    with _scratch_file(destination.parent) as draft:
        with db.snapshot() as source:
            (_copy_pages if db.is_sqlite else _copy_rows)(source, draft, report)
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(destination)


def back_up_into(data: Path, occasion: str, report: Progress = no_progress) -> Path:
    """Back up under a dated name in the data folder's `backups`."""
    make_private_folder(data / "backups")
    destination = data / "backups" / f"{now():%Y-%m-%d-%H%M%S-%f}-{occasion}.db"
    back_up(destination, report)
    return destination


def holds_data() -> bool:
    """Commands and the demo make studies before there is any account."""
    with db.read() as session:
        firsts = (sa.select(table.c.id).limit(1) for table in (table_of(Account), studies))
        return any(session.run(first).first() for first in firsts)


def restore(backup: Path, data: Path, report: Progress = no_progress) -> Path | None:
    """Replace all data in one transaction. Returns a backup of what was replaced, if anything."""
    make_private_folder(data)
    with _scratch_file(data) as copy:
        shutil.copyfile(backup, copy)
        with _opened(copy) as stored:
            _check_and_upgrade(stored, backup.name)
            with stored.snapshot() as source, db.exclusive() as target:
                # Under the lock, so that every acknowledged answer is in one place or the other.
                replaced = back_up_into(data, "before-restore") if holds_data() else None
                _replace(source, target, report)
    return replaced


def _replace(source: sa.Connection, target: sa.Connection, report: Progress) -> None:
    counter = server_values.c.name == RESTORES
    restores = int(target.scalar(sa.select(server_values.c.value).where(counter)) or 0)
    # A worker may be in the middle of the replaced data. Its results must count as older.
    lead = (target.scalar(sa.select(sa.func.max(samples.c.data_version))) or 0) + 1
    replace_rows(source, target, report)
    versions = samples.c["data_version", "estimated_version"]
    target.execute(samples.update().values({column: column + lead for column in versions}))
    target.execute(server_values.delete().where(counter))
    target.execute(server_values.insert().values(name=RESTORES, value=str(restores + 1)))


def _check_and_upgrade(stored: Database, name: str) -> None:
    unusable = InputError(f"{name} is not a Satura backup, or is damaged. Nothing was changed.")
    try:
        with stored.exclusive() as connection:
            intact = connection.exec_driver_sql("PRAGMA quick_check").scalar() == "ok"
            if not intact or not sa.inspect(connection).has_table(server_values.name):
                raise unusable
            revision_of(connection, name)
            upgrade(connection)
    except sa.exc.DatabaseError as error:
        if isinstance(error, sa.exc.OperationalError):
            raise
        raise unusable from None


def _copy_pages(source: sa.Connection, draft: Path, report: Progress) -> None:
    # VACUUM reads one snapshot, and cannot run inside another.
    source.rollback()
    source.exec_driver_sql("VACUUM INTO ?", (str(draft),))
    report(1)


def _copy_rows(source: sa.Connection, draft: Path, report: Progress) -> None:
    with _opened(draft) as stored, stored.exclusive() as target:
        upgrade(target, revision_of(source) or "head")
        replace_rows(source, target, report)


@contextmanager
def _opened(file: Path) -> Iterator[Database]:
    stored = Database()
    stored.open(sqlite_url(file))
    try:
        yield stored
    finally:
        stored.engine.dispose()


@contextmanager
def _scratch_file(folder: Path) -> Iterator[Path]:
    """An empty file that only its owner can read, and that is gone afterwards."""
    try:
        with tempfile.TemporaryDirectory(prefix=".satura-", dir=folder) as scratch:
            file = Path(scratch, "copy.db")
            file.touch(mode=0o600)
            yield file
    except OSError as error:
        raise InputError(f"The copy in {folder} failed: {error.strerror}.") from None
