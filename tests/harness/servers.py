"""Real Satura processes on loopback, with databases of their own, for benchmarks and tests."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import sqlalchemy as sa

from app.settings import IN_PROCESS_BROKER, Settings

POSTGRES = os.environ.get("SATURA_TEST_POSTGRES", "postgresql://postgres@127.0.0.1:5432/postgres")
REDIS = os.environ.get("SATURA_TEST_REDIS", "redis://127.0.0.1:6379/0")
ROOT = Path(__file__).parents[2]
SATURA = [sys.executable, "-c", "from app.cli import main; main(prog_name='satura')"]


@contextmanager
def new_settings(folder, *, cluster=False):
    """An empty data folder or, on a cluster, a database and a queue that are removed afterwards."""
    if not cluster:
        yield Settings(data=folder, database_url=None, broker_url=IN_PROCESS_BROKER)
        return
    name = f"satura_test_{secrets.token_hex(6)}"
    url = sa.make_url(POSTGRES).set(database=name).render_as_string(hide_password=False)
    settings = Settings(data=folder, database_url=url, broker_url=REDIS, queue=name)
    administer(f"CREATE DATABASE {name}")
    try:
        yield settings
    finally:
        administer(f"DROP DATABASE {name} WITH (FORCE)")
        _delete_keys(f"*{name}*")


def administer(statement):
    import psycopg

    with psycopg.connect(POSTGRES, autocommit=True, connect_timeout=2) as connection:
        connection.execute(statement)


def forget_rate_limits(settings):
    _delete_keys(f"LIMITS*{settings.queue}*")


def _delete_keys(pattern):
    import redis

    with redis.Redis.from_url(REDIS) as broker:
        if keys := broker.keys(pattern):
            broker.delete(*keys)


def environment_for(settings):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("SATURA_")}
    own = settings.model_dump(exclude_none=True)
    return inherited | {f"SATURA_{name.upper()}": str(value) for name, value in own.items()}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("The condition never held.")
        time.sleep(0.01)
    return result


class Program:
    """A process that can be killed and started again, with all its children."""

    def __init__(self, command, *, log, environment=None, folder=ROOT, user=None):
        self.command, self.log = [str(part) for part in command], log
        self._options = {
            "env": environment,
            "cwd": folder,
            "user": user,
            "stdin": subprocess.DEVNULL,
        }
        self._process = None

    def start(self):
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                self.command, stdout=log, stderr=log, start_new_session=True, **self._options
            )

    @property
    def pid(self):
        return self._process.pid

    def stop(self, how=signal.SIGKILL):
        """Returns the exit status."""
        if self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, how)
        return self._process.wait(60)

    def wait_until_ready(self, url, **options):
        deadline = time.monotonic() + 90
        with httpx.Client(trust_env=False, **options) as client:
            while time.monotonic() < deadline and self._process.poll() is None:
                with suppress(httpx.TransportError):
                    if client.get(url).status_code < 400:
                        return
                time.sleep(0.05)
        raise RuntimeError(f"{self.command} did not start:\n{self.log.read_text()}")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


class Process(Program):
    """One `satura` command."""

    def __init__(self, arguments, settings, *, log):
        super().__init__([*SATURA, *arguments], log=log, environment=environment_for(settings))
