"""95% intervals for a property's share and salience.

Norms hold only the properties that someone listed. Most singletons are far rarer than 1/T, so an
ordinary interval would miss most of them. These are conditional on the property's being seen.
"""

import math
from functools import lru_cache

import numpy as np

from estimators.bootstrap import Z_95
from estimators.incidence import pieces

# A weight, (L - position + 1) / L, is first taken to be spread evenly, as if seen in two lists.
_PRIOR_VARIANCE, _PRIOR_LISTS = 1 / 12, 2


@lru_cache(maxsize=256)
def share_intervals(T: int) -> dict[int, tuple[float, float]]:
    """For each frequency from 1 to T, the shares under which it is not among the 5% least likely.

    That is Sterne's interval with mid-p, for the binomial distribution without its zero.
    """
    y = np.arange(1, T + 1)
    log_ways = np.log((T - y + 1) / y).cumsum()
    # Evenly spaced in arcsine, where the binomial's spread is the same everywhere.
    shares = np.sin(np.linspace(1e-5, math.pi / 2 - 1e-5, 2000)) ** 2
    low, high = y / T, y / T
    for rows in pieces(len(shares), T):
        tried = shares[rows, None]
        logs = log_ways + y * np.log(tried / (1 - tried))
        mass = np.exp(logs - logs.max(axis=1, keepdims=True))
        order = mass.argsort(axis=1)
        rising = np.take_along_axis(mass, order, axis=1) / mass.sum(axis=1, keepdims=True)
        likely = np.empty(mass.shape, dtype=bool)
        np.put_along_axis(likely, order, rising.cumsum(axis=1) - rising / 2 >= 0.05, axis=1)
        low = np.minimum(low, np.where(likely, tried, 1).min(axis=0))
        high = np.maximum(high, np.where(likely, tried, 0).max(axis=0))
    ends = zip(low.round(6).tolist(), high.round(6).tolist(), strict=True)
    return dict(enumerate(ends, 1))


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
