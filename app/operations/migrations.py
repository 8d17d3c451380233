"""Brings a database to this version's schema, or refuses to work on it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from app.db.transactions import db
from app.operations.backups import back_up_into, holding_backups
from app.operations.schema import latest_revision, revision_of, upgrade
from app.operations.services import connect
from app.settings import Settings
from satura.errors import InputError

logger = logging.getLogger(__name__)


def migrate(data: Path | None = None) -> None:
    """All or nothing. Existing data is first backed up in the folder `data`."""
    with explaining_database_errors():
        with db.snapshot() as connection:
            if revision_of(connection) == latest_revision():
                return
        data = data or Settings().data
        with holding_backups(data), db.exclusive() as connection:
            if revision_of(connection) not in (None, latest_revision()):
                backup = back_up_into(data, "before-upgrade")
                logger.info("Upgrading the database. The data as it was is in %s.", backup)
            upgrade(connection)


def connect_to_existing(settings: Settings, *, any_age: bool = False) -> None:
    """For a process that does not migrate: connect, and insist on this version's schema."""
    if settings.database_url is None and not settings.database_file.is_file():
        raise InputError(
            f"There is no Satura data in {settings.data}. Name its folder with --data."
        )
    connect(settings)
    with explaining_database_errors(), db.snapshot() as connection:
        revision = revision_of(connection)
    if revision is None or not (any_age or revision == latest_revision()):
        raise InputError("The database is not ready for this version. Run `satura migrate` first.")


@contextmanager
def explaining_database_errors() -> Iterator[None]:
    """At a command line, a database that is missing, full or damaged is the operator's to fix."""
    try:
        yield
    except sa.exc.DatabaseError as error:
        # Further lines may quote a row.
        cause = str(error.orig).partition("\n")[0]
        raise InputError(f"The database cannot be used: {cause}") from error
