"""`python -m tests.app.exchange.stored_archive` writes the archive of the current release.

Run it once for each release, and keep the earlier files: they must go on restoring.
"""

from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from app.db.transactions import db
from app.exchange.archive.writing import write_archive
from app.exchange.data_folder import open_folder
from app.operations.embedded import start_worker
from tests.app.exchange.studies import varied_study
from tests.app.factories import make_account

FOLDER = Path(__file__).parent / "archives"

if __name__ == "__main__":
    with TemporaryDirectory() as data, (FOLDER / f"{version('satura')}.zip").open("wb") as file:
        open_folder(Path(data), create=True)
        start_worker()
        write_archive(varied_study(make_account("owner"))[0].id, file)
        db.engine.dispose()
