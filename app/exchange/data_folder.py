"""Finds the data folder and the study that a command works on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlmodel import col, select

from app.accounts.models import Account
from app.db.transactions import db
from app.operations.migrations import connect_to_existing, migrate
from app.operations.services import connect, worker_is_running
from app.settings import Settings
from app.studies.models import Study, studies
from app.studies.services import DEFAULT_GROUP, create_study
from coding.normalise import fold, tidy
from satura.errors import InputError


def open_folder(data: Path | None, *, create: bool = False) -> None:
    settings = Settings(data=data)
    if create:
        connect(settings)
        migrate(settings.data)
    else:
        connect_to_existing(settings)
    db.is_beside_server = db.is_sqlite and worker_is_running()


def owner_id() -> int | None:
    """None until the server has an owner, who is then given the studies made so far."""
    with db.read() as session:
        return session.exec(select(Account.id).where(Account.is_server_owner)).first()


def find_study(wanted: str | None) -> Study:
    with db.read() as session:
        every = session.exec(select(Study).order_by(col(Study.id))).all()
    found = [s for s in every if wanted is None or fold(wanted) in (fold(s.name), str(s.id))]
    if len(found) == 1:
        return found[0]
    if not every:
        raise InputError("There is no study yet. `satura import --new-study NAME` makes one.")
    listed = ", ".join(f"{study.id} ({study.name})" for study in found or every)
    cause = "Several studies match." if found else f"There is no study “{wanted}”."
    raise InputError(f"{cause} Choose with --study, from: {listed}.")


@contextmanager
def new_study(name: str, group: str | None) -> Iterator[Study]:
    """A draft, which is deleted again if the block fails."""
    owner = owner_id()
    with db.write() as session:
        taken = set(map(fold, session.exec(select(Study.name))))
        if not tidy(name) or fold(name) in taken:
            raise InputError(
                f"“{name}” is empty or already a study's name. Use --study to add to it."
            )
        study = create_study(session, Study(name=tidy(name)), owner, (), [group or DEFAULT_GROUP])
    try:
        yield study
    except BaseException:
        with db.write(study.id) as session:
            session.run(studies.delete().filter_by(id=study.id))
        raise
