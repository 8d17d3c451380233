"""Progress on standard error, for work that turns out to be slow."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

from satura.progress import Progress

PATIENCE_SECONDS = 0.3
FIRST_LINE_SECONDS = 1.0
_FRAME_SECONDS = 0.1
_LINE_SECONDS = 5.0


@dataclass
class _Step:
    description: str
    share: float | None = None

    def report(self, share: float) -> None:
        self.share = share


class _Bar:
    """On a terminal: one line, which is erased afterwards."""

    def __init__(self) -> None:
        from rich import console, progress

        self.delay, self.interval = PATIENCE_SECONDS, _FRAME_SECONDS
        self._progress = progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            console=console.Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._progress.add_task("")

    def show(self, step: _Step) -> None:
        [task] = self._progress.tasks
        task.description, task.completed = step.description, step.share or 0
        task.total = None if step.share in (None, 1) else 1
        self._progress.start()
        self._progress.refresh()

    def erase(self) -> None:
        if self._progress.live.is_started:
            self._progress.stop()


class _Lines:
    """In a log or a notebook: a line now and then, for steps that know how far they are."""

    def __init__(self) -> None:
        self.delay, self.interval = FIRST_LINE_SECONDS, _FRAME_SECONDS

    def show(self, step: _Step) -> None:
        if step.share is not None:
            print(f"{step.description}: {step.share:.0%}", file=sys.stderr, flush=True)
            self.interval = _LINE_SECONDS

    def erase(self) -> None:
        pass


_steps: list[_Step] = []
_displays: list[_Bar | _Lines] = []
_drawing = threading.RLock()


@contextmanager
def progress_bar(description: str) -> Iterator[Progress]:
    """Yield a function that takes the share done, from 0 to 1. Until it is called, the bar pulses.

    Quick work shows nothing. Of nested bars the innermost shows. Only the main thread has any:
    the others belong to a server, whose log this would clutter.
    """
    step = _Step(description)
    if threading.current_thread() is not threading.main_thread():
        yield step.report
        return
    _steps.append(step)
    try:
        with nullcontext() if _displays else _displayed():
            yield step.report
    finally:
        with _drawing:
            _steps.pop()


@contextmanager
def paused(*, erase: bool = True) -> Iterator[None]:
    """Keep the bar out of the way of other output."""
    with _drawing:
        if erase and _displays:
            _displays[0].erase()
        yield


@contextmanager
def _displayed() -> Iterator[None]:
    display = _Bar() if sys.stderr.isatty() else _Lines()
    ended = threading.Event()

    def draw() -> None:
        wait = display.delay
        while not ended.wait(wait):
            with _drawing:
                display.show(_steps[-1])
            wait = display.interval

    drawer = threading.Thread(target=draw, daemon=True)
    _displays.append(display)
    drawer.start()
    try:
        yield
    finally:
        ended.set()
        drawer.join()
        _displays.pop().erase()
