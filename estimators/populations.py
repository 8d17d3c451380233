"""Populations to simulate from: for each property, the probability that a list holds it."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from estimators.counts import Counts, count
from estimators.coverage import coverage
from estimators.model.learning import typical_model

Population = NDArray[np.float64]


MAX_LIST_LENGTH = 200


def as_population(probabilities: ArrayLike) -> Population:
    """The probabilities as an array, checked."""
    population = np.asarray(probabilities, dtype=float)
    if population.ndim != 1 or not ((population >= 0) & (population <= 1)).all():
        raise ValueError("A population is a sequence of probabilities from 0 to 1.")
    if population.sum() < 1e-6:
        raise ValueError("A population needs a property with a probability above 0.")
    if population.sum() > MAX_LIST_LENGTH:
        raise ValueError(
            f"The probabilities sum to {population.sum():,.0f}, which is the mean length of a "
            f"list. It can be at most {MAX_LIST_LENGTH}."
        )
    return population


def typical_populations(kind: str, concepts: int, seed: int = 0) -> list[Population]:
    """Invented concepts that are "concrete", "abstract" or "mixed"."""
    return typical_model(kind).populations([None] * concepts, seed)


def estimated_population(frequencies: Sequence[int], lists: int, seed: int = 0) -> Population:
    """A population that could lie behind a coded sample: its properties, then unseen ones.

    The unseen ones hold the uncovered share of Eq. 7, which the seen ones give up equally.
    Properties seen equally often are not equally likely, so each chance is drawn about its mean.
    """
    counts = count(frequencies, lists)
    covered = coverage(counts)
    if covered is None or not counts.U:
        raise ValueError("A population cannot be estimated from fewer than two lists.")
    missed = counts.U * (1 - covered)
    seen = np.array([y for y in frequencies if y]) - missed / counts.S_obs
    drawn = np.random.default_rng(seed).beta(seen + 1e-9, np.maximum(lists - seen, 1e-9))
    if drawn.any():
        drawn = np.minimum(drawn * seen.sum() / lists / drawn.sum(), 1)
    return np.concatenate([drawn, _unseen(counts, missed / lists)])


def _unseen(counts: Counts, mass: float) -> Population:
    """Unequal chances that sum to `mass`. Equal ones would all be found too soon.

    Under a power law, the chances that T lists missed follow a gamma distribution of rate T, when
    weighted by size. Its shape is 2 Q2/Q1, steadied here by ten singletons of a typical sample.
    """
    if mass <= 0:
        return np.empty(0)
    shape = (2 * counts.Q2 + 6) / (counts.Q1 + 10)
    edges = np.geomspace(0.02, 8 + 4 * shape, 40)
    sizes = np.sqrt(edges[:-1] * edges[1:])
    shares = np.exp(shape * np.log(sizes / shape) - sizes + shape) * math.log(edges[1] / edges[0])
    # Whatever is rarer than the first edge joins the first class.
    shares[0] += (edges[0] / shape) ** shape * math.exp(shape) / shape
    chances = sizes / counts.T
    members = np.diff(np.ceil((mass * shares / shares.sum() / chances).cumsum() - 0.3), prepend=0)
    unseen = np.repeat(chances, members.astype(int))[::-1]
    return np.minimum(unseen * mass / unseen.sum(), 1) if unseen.size else np.array([mass])
