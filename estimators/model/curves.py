"""The curves that a concept's population can follow.

A curve says what share of all mentions goes to properties of each chance. Over log chance, that
share follows a generalised gamma density (Prentice, 1974) with three settings:

- difficulty, the log of the lists that reach a coverage of 0.75;
- spread, from nearly equal chances to a very long tail of rare properties;
- skew, from a few dominant properties (Pareto) through log-normal to an even head (geometric).
"""

from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

# The log of the mentions that a property would get in one list, if repeats counted.
_LOG_RATES = np.log(2.5) + np.arange(-12, 0.1, 0.25)
CHANCES = -np.expm1(-np.exp(_LOG_RATES))
DIFFICULTIES = np.arange(0, 7.6, 0.25)
SPREADS = np.array([0.15, 0.4, 0.65, 0.9, 1.15, 1.45, 1.8, 2.3, 3.0, 4.0])
SKEWS = np.array([-1.0, -0.5, 0.01, 0.5, 1.1, 2.0, 3.5])
SHAPES = len(SPREADS) * len(SKEWS)
_UNCOVERED = 0.25
# Keeps products clear of the numbers so small that processors slow down on them.
TINY = 1e-12
# Keeps a count that is expected to be 0 from ruling out every other curve.
_LEAST_VARIANCE = 0.1


@cache
def shares() -> Floats:
    """A row for each curve and a column for each of `CHANCES`.

    Curves are numbered by difficulty, then spread, then skew.
    """
    shapes = [_at_each_difficulty(spread, skew) for spread in SPREADS for skew in SKEWS]
    return np.stack(shapes, axis=1).reshape(-1, len(CHANCES))


def _at_each_difficulty(spread: float, skew: float) -> Floats:
    z = np.linspace(-32, 16, 961)
    density = np.exp((skew * z - np.expm1(skew * z)) / skew**2)
    density /= density.sum()
    log_rates = z * spread / np.hypot(1, skew)
    log_lists = np.linspace(-3, 12, 76)
    uncovered = np.exp(-np.exp((log_lists[:, None] + log_rates).clip(max=4))) @ density
    shifts = np.interp(-_UNCOVERED, -uncovered, log_lists) - DIFFICULTIES
    edges = (_LOG_RATES[1:] + _LOG_RATES[:-1]) / 2
    below = np.interp(edges - shifts[:, None], log_rates, density.cumsum() - density / 2)
    return np.diff(below, prepend=0, append=1).clip(TINY)


@lru_cache(maxsize=512)
def moments(lists: int) -> Floats:
    """Σ share · π^k (1 - π)^(lists - k) for k = 0, 1, 2, with a column for each curve.

    The first row is the expected uncovered share after that many lists.
    """
    k = np.arange(3)[:, None]
    kernel = CHANCES**k * np.exp(((lists - k) * np.log1p(-CHANCES)).clip(-40))
    return (kernel @ shares().T).astype(np.float32)


class ExpectedCounts(NamedTuple):
    """For each curve, the properties in one list, in two and in more, as a normal distribution.

    It is for lists with a mean length of 1. Means and covariances grow in step with the length.
    """

    means: Floats
    precisions: Floats
    log_determinants: Floats


@lru_cache(maxsize=128)
def expected_counts(lists: int) -> ExpectedCounts:
    """After that many lists, given how many mentions they hold."""
    never, odds = np.exp((lists * np.log1p(-CHANCES)).clip(-40)), CHANCES / (1 - CHANCES)
    once = never * lists * odds
    twice = once * (lists - 1) / 2 * odds
    mentions = lists * CHANCES
    # What one property adds to each of the three counts and to the mentions: means, and products.
    means = np.stack([once, twice, (1 - never - once - twice).clip(0), mentions])
    products = np.eye(4)[:, :, None] * means
    with_mentions = once, 2 * twice, mentions - once - 2 * twice
    products[3] = products[:, 3] = *with_mentions, mentions * (1 - CHANCES + mentions)
    members = shares() / CHANCES
    joint = (members @ products.reshape(16, -1).T).reshape(-1, 4, 4)
    given = joint[:, :3, :3] - joint[:, :3, 3:] * joint[:, 3:, :3] / joint[:, 3:, 3:]
    given += _LEAST_VARIANCE * np.eye(3)
    return ExpectedCounts(members @ means[:3].T, np.linalg.inv(given), np.log(np.linalg.det(given)))


def population_of(curve: int, list_length: float, rng: np.random.Generator) -> NDArray[np.float64]:
    """The chances of a concept's properties, falling, which sum to the length of its lists."""
    # Properties too rare to be listed twice are all alike, so fewer stand for them.
    chances = np.maximum(CHANCES, 1e-4)[::-1]
    wanted = (list_length * shares()[curve, ::-1] / chances).cumsum()
    members = np.diff(np.floor(wanted + rng.random()), prepend=0).astype(int)
    population = np.repeat(chances, members)
    return np.minimum(population * list_length / population.sum(), 0.98)
