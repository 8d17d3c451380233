"""What a process works out from a study's data and keeps, such as its suggester."""

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

Value = TypeVar("Value")

MOST_VALUES = 200
# This is also how a study that another process has deleted leaves memory.
IDLE_SECONDS = 3600


@dataclass
class _Entry:
    value: Any
    stamp: Hashable
    used_at: float = 0


class StudyCache:
    """Holds one value of each type for each study. The least recently used go first."""

    def __init__(self) -> None:
        self._entries: dict[tuple[type, int], _Entry] = {}
        self._lock = threading.Lock()

    def get(
        self, kind: type[Value], study_id: int, make: Callable[[], Value], stamp: Hashable = None
    ) -> Value:
        """The kept value, or a new one if there is none or it was made under another `stamp`."""
        key = (kind, study_id)
        with self._lock:
            entry = self._entries.get(key)
            if entry and entry.stamp == stamp:
                return self._use(key, entry)
        made = _Entry(make(), stamp)
        with self._lock:
            # Of two threads that made a value at once, both must use the first.
            entry = self._entries.get(key)
            return self._use(key, entry if entry and entry.stamp == stamp else made)

    def forget(self, study_id: int) -> None:
        with self._lock:
            self._entries = {key: each for key, each in self._entries.items() if key[1] != study_id}

    def _use(self, key: tuple[type, int], entry: _Entry) -> Any:
        entry.used_at = time.monotonic()
        self._entries.pop(key, None)
        self._entries[key] = entry
        self._drop_old(entry.used_at - IDLE_SECONDS)
        return entry.value

    def _drop_old(self, idle_since: float) -> None:
        while True:
            key, oldest = next(iter(self._entries.items()))
            if len(self._entries) <= MOST_VALUES and oldest.used_at >= idle_since:
                return
            del self._entries[key]
