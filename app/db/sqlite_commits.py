"""SQLite's one writer. Writes that queue up share a commit, and so one wait for the disk."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

_LONGEST_BATCH_SECONDS = 0.03


class _Batch:
    """One transaction, holding the writes of several threads."""

    def __init__(self, engine: sa.Engine) -> None:
        self.connection = engine.connect()
        try:
            self.connection.exec_driver_sql("BEGIN IMMEDIATE")
        except BaseException:
            self.connection.close()
            raise
        self.driver: Any = self.connection.connection.driver_connection
        self.due = time.monotonic() + _LONGEST_BATCH_SECONDS
        self.writes = 0
        self.failure: BaseException | None = None
        self.ended = threading.Event()

    @contextmanager
    def one_write(self) -> Iterator[None]:
        """A write that fails is undone alone, unless SQLite has given up the whole transaction."""
        is_first = self.writes == 0
        try:
            if not is_first:
                self.connection.exec_driver_sql("SAVEPOINT write")
            yield
            if not self.driver.in_transaction:
                raise RuntimeError("A write went on after its transaction had failed.")
            self.writes += 1
        except BaseException as error:
            self.failure = error
            if not is_first and self.driver.in_transaction:
                self.connection.exec_driver_sql("ROLLBACK TO write")
                self.failure = None
            raise

    def end(self) -> None:
        try:
            if self.failure is None:
                self.connection.commit()
        except BaseException as error:
            self.failure = error
            # A failed commit can leave the transaction open.
            self.connection.invalidate()
        finally:
            self.ended.set()
            self.connection.close()


class SharedCommits:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._lock = threading.Lock()
        self._waiting: set[int] = set()
        self._batch: _Batch | None = None

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """Returns only once the write is on disk."""
        self._waiting.add(threading.get_ident())
        with self._lock:
            self._waiting.discard(threading.get_ident())
            batch = self._batch = self._batch or _Batch(self._engine)
            try:
                with batch.one_write():
                    yield batch.connection
            finally:
                # Otherwise the commit is left to a thread that is waiting.
                if batch.failure or not self._waiting or time.monotonic() > batch.due:
                    self._batch = None
                    batch.end()
        batch.ended.wait()
        if batch.failure:
            raise sa.exc.OperationalError("COMMIT", None, _cause(batch.failure)) from batch.failure


def _cause(failure: BaseException) -> BaseException:
    return getattr(failure, "orig", None) or failure
