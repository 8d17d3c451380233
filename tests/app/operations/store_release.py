"""Stores a small database of this version, which every later version must open.

Run `python -m tests.app.operations.store_release` once for each release.
"""

import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from app.accounts.models import Role
from app.accounts.services import invite
from app.db.transactions import db
from app.jobs.models import JobKind
from app.jobs.services import create_job, save_file
from app.operations.embedded import start_worker
from app.operations.migrations import migrate
from app.operations.services import connect
from tests.app import factories
from tests.app.operations.contents import RELEASES
from tests.harness.servers import new_settings

LISTS = [["Barks", "has a tail", "año"], ["barks", "NA", "犬 🐕"], ["is loyal", "dog"], []]


def fill():
    owner = factories.make_account("owner")
    concepts = ["dog", ("bat", "animal", "concrete")]
    study = factories.make_study(owner, concepts, ("blind", "sighted"), name="Stored study")
    factories.make_account("coder", study, Role.CODER)
    for texts in LISTS:
        factories.add_list(study, "dog", texts, "blind", duration_ms=20_000)
    factories.code_phrases(study, {"barks": "barks", "has a tail": "tail", "dog": None})
    with db.write() as session:
        invite(session, Role.RESEARCHER, study.id)
        place = {"study_id": study.id, "account_id": owner.id}
        job = create_job(
            session, JobKind.PREVIEW_UPLOAD, {"rows": [1, None]}, title="Upload", held=True, **place
        )
    save_file(job, "upload", [b"\0\xff\\\n"])
    factories.settle()
    return study


def main():
    with tempfile.TemporaryDirectory() as folder, new_settings(Path(folder)) as settings:
        connect(settings)
        migrate()
        start_worker()
        fill()
        with closing(sqlite3.connect(settings.database_file)) as connection:
            dump = "\n".join(connection.iterdump()) + "\n"
        db.engine.dispose()
    (RELEASES / f"{version('satura')}.sql").write_text(dump, encoding="utf-8")


if __name__ == "__main__":
    main()
