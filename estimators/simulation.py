"""Lists drawn from a known population, and where a stopping rule stops them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from estimators.counts import Counts
from estimators.coverage import coverage
from estimators.model.curves import Integers
from estimators.populations import as_population
from estimators.stopping import Rule, State, has_enough


class StoppedSample(NamedTuple):
    """Where a simulated sample ended. True coverage is Σπ of the properties seen over Σπ of all."""

    lists: int
    state: State
    coverage: float | None
    true_coverage: float
    responses: int


class Course:
    """One sample's lists, drawn in advance so that several rules can be tried on them.

    Each property enters each list independently. As in a study, an empty list is no list.
    """

    def __init__(self, probabilities: ArrayLike, lists: int, rng: np.random.Generator) -> None:
        population = as_population(probabilities)
        self.lists = lists
        self._properties, self._rows = _draw(population, lists, rng)
        # How many earlier lists hold the property of each mention.
        earlier = np.arange(self._rows.size) - self._properties.searchsorted(self._properties)
        once, twice, thrice = (self._so_far(earlier == times) for times in range(3))
        columns = np.arange(lists + 1), once, self._so_far(earlier >= 0), once - twice
        self._counts = np.stack([*columns, twice - thrice], axis=1)
        weights = np.where(earlier == 0, population[self._properties] / population.sum(), 0)
        self._true_coverage = np.minimum(self._so_far(weights), 1)

    def _so_far(self, weights: NDArray[np.bool_ | np.float64]) -> NDArray[np.float64]:
        totals = np.bincount(self._rows + 1, weights, self.lists + 1).cumsum()
        return totals.astype(np.int64) if weights.dtype == bool else totals

    def counts(self, lists: int) -> Counts:
        return Counts(*self._counts[lists].tolist())

    def history(self, start: int = 0) -> Iterator[Counts]:
        """The counts after `start` lists, and after each further one."""
        for first in range(start, self.lists + 1, 32):
            yield from map(Counts._make, self._counts[first : first + 32].tolist())

    def frequencies(self, lists: int) -> list[int]:
        tallied = np.bincount(self._properties[self._rows < lists])
        return tallied[tallied > 0].tolist()

    def lists_to_reach(self, target: float) -> int:
        """The lists at which true coverage reaches `target`; all of them if it never does."""
        return min(int(self._true_coverage.searchsorted(target)), self.lists)

    def first_stage(self, rule: Rule, lists: int) -> Counts:
        return self.counts(min(rule.fewest_lists, lists))

    def stopped(self, lists: int, state: State) -> StoppedSample:
        counts = self.counts(lists)
        return StoppedSample(
            lists, state, coverage(counts), float(self._true_coverage[lists]), counts.U
        )

    def stop(self, rule: Rule) -> StoppedSample:
        """Where `rule` stops with every list coded at once."""
        if rule.max_lists > self.lists:
            raise ValueError(f"The rule allows more than the {self.lists} lists drawn.")
        first_stage = self.first_stage(rule, self.lists)
        for counts in self.history(rule.fewest_lists):
            if rule.max_lists < counts.T:
                break
            if has_enough(rule, counts, counts.T, first_stage):
                return self.stopped(counts.T, State.COMPLETE)
        return self.stopped(rule.max_lists, State.CAPPED)


def _draw(
    population: NDArray[np.float64], lists: int, rng: np.random.Generator
) -> tuple[Integers, Integers]:
    """The property and the list of each mention, in that order.

    Mentions arrive as a Poisson process, so the work grows with them and not with the many
    (property, list) pairs that stay empty.
    """
    rates = -np.log1p(-np.minimum(population, 1 - 1e-9))
    attempts = int(lists * 1.05 / -np.expm1(-rates.sum())) + 5
    while True:
        properties = np.repeat(np.arange(rates.size), rng.poisson(rates * attempts))
        cells = np.sort(properties * attempts + rng.integers(attempts, size=properties.size))
        properties, attempt = np.divmod(cells[np.diff(cells, prepend=-1) > 0], attempts)
        filled, rows = np.unique(attempt, return_inverse=True)
        if filled.size >= lists:
            return properties[rows < lists], rows[rows < lists]
        attempts *= 2


def simulate(
    probabilities: ArrayLike, rule: Rule, runs: int = 1, seed: int = 0
) -> list[StoppedSample]:
    """Sample one population `runs` times under a rule."""
    rng = np.random.default_rng(seed)
    return [Course(probabilities, rule.max_lists, rng).stop(rule) for _ in range(runs)]
