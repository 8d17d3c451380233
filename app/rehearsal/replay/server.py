"""A real server in a process of its own, on a throw-away data folder."""

import multiprocessing
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from app.settings import Settings


@contextmanager
def running_server(settings: Settings, seed: int | None) -> Iterator[str]:
    """Yields its address on loopback."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(settings, seed, theirs))
    process.start()
    theirs.close()
    try:
        yield f"http://127.0.0.1:{ours.recv()}"
    finally:
        process.kill()
        process.join()


def _serve(settings: Settings, seed: int | None, parent: Any) -> None:
    from app.operations.logs import configure_logging
    from app.operations.server import prepare_server, run_until_stopped
    from app.survey import assignment
    from app.web.extensions import limiter

    configure_logging()
    assignment.rng.seed(seed)
    server = prepare_server(settings, "127.0.0.1", 0)
    # Simulated participants arrive faster than any panel sends them.
    limiter.enabled = False
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    parent.send(server.effective_port)
    run_until_stopped(server.run)


def _end_with(parent: Connection) -> None:
    with suppress(EOFError, OSError):
        parent.recv()
    os._exit(0)
