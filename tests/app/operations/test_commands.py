import re
import secrets
import signal
import socket
import sqlite3

import httpx
import pytest
import sqlalchemy as sa

from app.accounts.services import authenticate
from app.db.transactions import Database
from app.operations.listener import listen
from app.operations.migrations import connect_to_existing, migrate
from app.operations.services import connect
from app.settings import Settings, sqlite_url
from satura.errors import InputError
from tests.app import factories
from tests.app.operations.conftest import require_services, satura
from tests.harness.servers import POSTGRES, Process, administer, free_port, new_settings


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_serve_starts_alone_in_its_folder_and_stops_cleanly(tmp_path, stop):
    port, log = free_port(), tmp_path / "log"
    with (
        new_settings(tmp_path / "año 100%?") as settings,
        Process(["serve", "--port", port], settings, log=log) as server,
    ):
        server.wait_until_ready(f"http://127.0.0.1:{port}/healthz")
        assert log.read_text().startswith("Starting…")
        [link] = re.findall(r"http://\S+/join/\S+", log.read_text())
        assert httpx.get(link, trust_env=False).status_code == 200
        if stop == signal.SIGINT:
            second = satura(settings, "serve", "--port", "0")
            assert second.returncode == 1
            assert "Another Satura is serving" in second.stderr
        assert server.stop(stop) == 0
    assert not re.search("Traceback|ERROR|WARNING", log.read_text())
    assert settings.database_file.is_file()
    assert settings.data.stat().st_mode & 0o077 == 0


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InputError, match=f"Port {port} is in use"):
            listen("127.0.0.1", port)


def test_a_folder_with_no_data_is_not_given_any(tmp_path):
    with pytest.raises(InputError, match="There is no Satura data"):
        connect_to_existing(Settings(data=tmp_path / "mistyped"))
    assert not (tmp_path / "mistyped").exists()


def test_a_damaged_database_is_named(database, tmp_path):
    (tmp_path / "satura.db").write_text("Not a database at all." * 99)
    connect(database.model_copy(update={"data": tmp_path, "database_url": None}))
    with pytest.raises(InputError, match="cannot be used: file is not a database"):
        migrate()
    connect(database)


def test_a_sqlite_that_could_not_store_a_list_is_refused_at_the_start(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    (old := Database()).open(sqlite_url(tmp_path / "satura.db"))
    with pytest.raises(InputError, match=r"SQLite 3\.35 or later"):
        old.engine.connect()


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_a_postgresql_database_that_is_not_in_unicode_is_refused(encoding):
    require_services()
    name, other = f"satura_test_{secrets.token_hex(6)}", Database()
    url = sa.make_url(POSTGRES).set(database=name).render_as_string(hide_password=False)
    administer(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING '{encoding}' LOCALE 'C'")
    try:
        other.open(Settings(database_url=url).database)
        with pytest.raises(InputError, match=f"encoding is {encoding}"):
            other.engine.connect()
    finally:
        administer(f"DROP DATABASE {name} WITH (FORCE)")


def test_separate_processes_ask_for_both_urls(tmp_path):
    refused = satura(Settings(data=tmp_path), "worker")
    assert refused.returncode == 1
    assert "SATURA_DATABASE_URL and SATURA_BROKER_URL" in refused.stderr


def test_a_password_reset_signs_the_account_out(database, owner, client):
    short = satura(database, "reset-password", owner.email, typed="short\nshort\n")
    assert "at least 10 characters" in short.stderr
    assert client.get("/").status_code == 200

    done = satura(database, "reset-password", "Owner@Example.org", typed="a new password\n" * 2)
    assert done.returncode == 0
    assert authenticate(owner.email, "a new password")
    assert not authenticate(owner.email, factories.PASSWORD)
    assert client.get("/").location.startswith("/sign-in")
