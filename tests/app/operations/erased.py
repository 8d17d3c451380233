"""Looks for text in every byte that a server keeps."""

import subprocess
import sys

import sqlalchemy as sa
from sqlmodel import SQLModel

from app.db.transactions import db
from app.jobs.queue import send
from app.monitor import tasks as monitor
from app.operations.erasure import unfinished_erasures
from app.retractions.ledger import FINISH_ERASURES_TASK
from tests.app.factories import settle, wait_until

# Run in another process: closing a database file would drop this one's SQLite locks.
_SEARCH = """
import pathlib, sys
for path in sorted(pathlib.Path(sys.argv[1]).rglob("*")):
    if path.is_file() and sys.argv[2].encode() in path.read_bytes().lower():
        print(path.name)
"""


def finish():
    """Prompt the worker, as its sweeps do, until every erasure is finished."""
    monitor.sweep()
    settle()
    wait_until(lambda: not unfinished_erasures() or send(FINISH_ERASURES_TASK))


def files_holding(settings, text):
    """The files and tables that hold the text, once every erasure counts as finished."""
    finish()
    command = [sys.executable, "-S", "-c", _SEARCH, settings.data, text]
    found = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    with db.read() as session:
        for table in SQLModel.metadata.sorted_tables:
            if any(text in str(tuple(row)).lower() for row in session.run(sa.select(table))):
                found.append(table.name)
    return found
