import shutil
import socket
import subprocess
from urllib.parse import urlsplit

import pytest

from app.db.transactions import db
from tests.app.conftest import ON_CLUSTER
from tests.conftest import skip_outside_ci
from tests.harness.servers import POSTGRES, REDIS, SATURA, environment_for, new_settings
from tests.harness.services import postgres_programs


def require_program(name):
    return shutil.which(name) or skip_outside_ci(f"{name} is not on the PATH")


def require_server_programs():
    require_program("redis-server")
    if postgres_programs() is None:
        skip_outside_ci("PostgreSQL's server is not installed")


def require_services():
    for url, usual_port in ((POSTGRES, 5432), (REDIS, 6379)):
        address = urlsplit(url)
        try:
            socket.create_connection((address.hostname, address.port or usual_port), 1).close()
        except OSError:
            skip_outside_ci(f"{address.scheme} is not running")


def satura(settings, *arguments, typed=""):
    """Run a command to its end, in a process of its own."""
    return subprocess.run(
        [*SATURA, *map(str, arguments)],
        env=environment_for(settings),
        input=typed,
        capture_output=True,
        text=True,
        timeout=120,
        # With no terminal, a password is read from standard input.
        start_new_session=True,
    )


@pytest.fixture
def empty(migrated, tmp_path):
    """The settings of a database with no tables, of the kind that this run tests."""
    with new_settings(tmp_path / "empty", cluster=ON_CLUSTER) as settings:
        yield settings
        db.engine.dispose()
