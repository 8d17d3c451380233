"""A forecast figure with its 80% range."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

_HOLDS = 0.8


class Range(NamedTuple):
    """A median, with the range that holds the outcome 80% of the time."""

    low: float
    middle: float
    high: float

    @classmethod
    def of(cls, draws: ArrayLike) -> "Range":
        """From the tenth to the ninetieth percentile.

        Where the least or the greatest value is itself common, as when a round will probably be
        the last, fewer than a tenth fall beyond that end. The other end then makes up for it.
        """
        values = np.sort(np.asarray(draws))

        def at(share: float) -> float:
            return values[min(int(round(share * len(values), 6)), len(values) - 1)].item()

        tail = (1 - _HOLDS) / 2
        if at(tail) == values[0]:
            return cls(at(0), at(0.5), at(_HOLDS))
        if at(1 - tail) == values[-1]:
            return cls(at(1 - _HOLDS), at(0.5), at(1))
        return cls(at(tail), at(0.5), at(1 - tail))

    def times(self, factor: float) -> "Range":
        return Range(*(value * factor for value in self))

    def plus(self, amount: float) -> "Range":
        return Range(*(value + amount for value in self))


NOTHING = Range(0, 0, 0)
