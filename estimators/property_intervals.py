"""95% intervals for a property's share and salience.

Norms hold only the properties that someone listed. Most singletons are far rarer than 1/T, so an
ordinary interval would miss most of them. These are conditional on the property's being seen.
"""

import math
from functools import lru_cache

import numpy as np

from estimators.bootstrap import Z_95
from estimators.incidence import Array, pieces

_TAIL = 0.025
# A weight, (L - position + 1) / L, is first taken to be spread evenly, as if seen in two lists.
_PRIOR_VARIANCE, _PRIOR_LISTS = 1 / 12, 2


@lru_cache(maxsize=1024)
def share_intervals(frequencies: tuple[int, ...], T: int) -> dict[int, tuple[float, float]]:
    """For each frequency, the mid-p interval from the binomial distribution without its zero."""
    y, seen = np.arange(1, T + 1), np.array(frequencies) - 1
    log_ways = np.log((T - y + 1) / y).cumsum()
    # Evenly spaced in arcsine, where the binomial's spread is the same everywhere.
    shares = np.sin(np.linspace(1e-4, math.pi / 2 - 1e-4, 200 + 40 * math.isqrt(T))) ** 2
    above: Array = np.empty((len(shares), len(seen)))
    for rows in pieces(len(shares), T):
        logs = log_ways + y * np.log(shares[rows] / (1 - shares[rows]))[:, None]
        mass = np.exp(logs - logs.max(axis=1, keepdims=True))
        below = mass.cumsum(axis=1)[:, seen] - mass[:, seen] / 2
        above[rows] = 1 - below / mass.sum(axis=1, keepdims=True)
    return {
        frequency: (
            float(np.interp(_TAIL, chances, shares, left=0)),
            float(np.interp(1 - _TAIL, chances, shares, right=1)),
        )
        for frequency, chances in zip(frequencies, above.T, strict=True)
    }


def salience_interval(
    weights: list[float], T: int, share_interval: tuple[float, float]
) -> tuple[float, float]:
    """Salience is the share times the mean weight, so their errors add on a logarithmic scale."""
    y, total = len(weights), sum(weights)
    squares = sum([weight * weight for weight in weights]) - total**2 / y
    variance = (squares + _PRIOR_LISTS * _PRIOR_VARIANCE) / (y - 1 + _PRIOR_LISTS)
    margin = Z_95 * math.sqrt(variance * y) / total
    low, high = share_interval
    down = math.hypot(math.log(y / T / low), margin) if low else math.inf
    up = math.hypot(math.log(high * T / y), min(margin, math.log(y / total)))
    return total / T * math.exp(-down), min(total / T * math.exp(up), high)
