"""A PostgreSQL, a Redis, a network link and a disk of one's own, to be broken at will."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tests.harness.servers import Program, free_port, wait_until


def is_root():
    return hasattr(os, "geteuid") and os.geteuid() == 0


def postgres_programs():
    """The folder with PostgreSQL's server programs, which Debian keeps off the PATH."""
    on_path = shutil.which("initdb")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].resolve().parent if found else None


@contextmanager
def scratch_folder(megabytes=None):
    """With a size, it is a file system of its own, which only root can mount."""
    with tempfile.TemporaryDirectory(prefix="satura-") as name, ExitStack() as stack:
        if megabytes:
            mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", name]
            subprocess.run(mount, check=True)
            stack.callback(subprocess.run, ["umount", "--lazy", name], check=True)
        Path(name).chmod(0o755)
        yield Path(name)


@contextmanager
def filled(folder):
    """Leaves no room on a small file system."""
    usage = shutil.disk_usage(folder)
    assert usage.total <= 1 << 30, "only a scratch file system may be filled"
    with (folder / "ballast").open("wb", buffering=0) as ballast, suppress(OSError):
        for _ in range(usage.total >> 16):
            ballast.write(bytes(1 << 16))
    try:
        yield
    finally:
        (folder / "ballast").unlink()


@contextmanager
def private_postgres(folder, log, options=()):
    """Yields the port of a new server with a user and a database named satura."""
    import psycopg

    programs, data, port = postgres_programs(), folder / "postgres", free_port()
    user = "postgres" if is_root() else None
    data.mkdir()
    if user:
        shutil.chown(data, user)
    initdb = [programs / "initdb", data, "--no-sync", "--username=satura", "--encoding=UTF8"]
    subprocess.run(initdb, user=user, cwd=folder, check=True, capture_output=True)
    command = [programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", "", *options]

    def create_database():
        url = f"postgresql://satura@127.0.0.1:{port}/postgres"
        with suppress(psycopg.OperationalError), psycopg.connect(url, autocommit=True) as admin:
            return admin.execute("CREATE DATABASE satura")

    with Program(command, log=log, folder=folder, user=user) as server:
        try:
            wait_until(create_database)
            yield port
        finally:
            # Its children leave the process group, so it must end them itself.
            server.stop(signal.SIGQUIT)


class PrivateRedis(Program):
    def __init__(self, folder, command=("redis-server", "--save", "")):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        listening = ["--bind", "127.0.0.1", "--port", self.port]
        super().__init__([*command, *listening], log=folder / "redis.out", folder=folder)


class Link:
    """Relays a loopback port, so that its connections can be cut in mid-sentence."""

    def __init__(self, target_port):
        self._target, self._open = ("127.0.0.1", target_port), set()
        self._listening = socket.create_server(("127.0.0.1", 0))
        self.port, self._is_up = self._listening.getsockname()[1], True

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        _shut(self._listening)
        self._listening.close()

    @contextmanager
    def cut(self):
        self._is_up = False
        for end in list(self._open):
            _shut(end)
        try:
            yield
        finally:
            self._is_up = True

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listening.accept()
                if self._is_up:
                    self._join(near, socket.create_connection(self._target))
                else:
                    near.close()

    def _join(self, near, far):
        for ends in ((near, far), (far, near)):
            ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._open.add(ends[0])
            threading.Thread(target=self._relay, args=ends, daemon=True).start()

    def _relay(self, source, sink):
        with source, suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data)
        _shut(sink)
        self._open.discard(source)


def _shut(end):
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
