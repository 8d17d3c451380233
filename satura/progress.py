"""How long work says how far it has come."""

from collections.abc import Callable

# Takes the share that is done, from 0 to 1.
Progress = Callable[[float], None]


def no_progress(_share: float) -> None:
    """For work that nobody watches."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    return lambda share: progress(start + (end - start) * share)
