"""Draws from a posterior by sequential Monte Carlo (Del Moral, Doucet and Jasra, 2006)."""

from collections.abc import Callable

import numpy as np

from estimators.model.curves import Floats

# The prior is Student's t, so that data far from it can still overrule it.
_DEGREES = 4
_FARTHEST = 12
_MOVES = 3


def sample_posterior(
    centres: Floats,
    scales: Floats,
    log_likelihood: Callable[[Floats], Floats],
    size: int,
    rng: np.random.Generator,
    reach: Floats | float = 1,
) -> Floats:
    """`size` rows of values. The likelihood is let in by steps, each followed by a few moves.

    The first draws are `reach` times as wide as the prior, so as to find data that lie far from it.
    """

    def log_prior(z: Floats) -> Floats:
        return -(_DEGREES + 1) / 2 * np.log1p(z * z / _DEGREES).sum(axis=1)

    def log_start(z: Floats) -> Floats:
        return log_prior(z / reach)

    def fit_of(z: Floats) -> Floats:
        values = centres + scales * z.clip(-_FARTHEST, _FARTHEST)
        return log_likelihood(values) + log_prior(z) - log_start(z)

    # One draw from each slice of every field's prior leaves less to chance than independent ones.
    slices = np.sort(rng.standard_t(_DEGREES, size * 50))[25::50]
    z = rng.permuted(np.tile(slices, (len(centres), 1)), axis=1).T * reach
    fit, remaining = fit_of(z), 1.0
    while remaining > 0 and np.ptp(fit) > 0:
        step, weights = _next_step(fit, remaining)
        remaining -= step
        mean = weights @ z
        root = np.linalg.cholesky(np.cov(z.T, aweights=weights) + 1e-6 * np.eye(len(centres)))
        kept = weights.cumsum().searchsorted((np.arange(size) + rng.random()) / size * (1 - 1e-9))
        z, fit = z[kept], fit[kept]
        for _ in range(_MOVES):
            # Each move keeps the draws' own normal approximation intact, so many are accepted.
            white = np.linalg.solve(root, (z - mean).T).T
            stride = rng.uniform(0.3, 1, (size, 1))
            moved = np.sqrt(1 - stride**2) * white + stride * rng.standard_normal(z.shape)
            proposed = mean + moved @ root.T
            proposed_fit = fit_of(proposed)
            gain = (1 - remaining) * (proposed_fit - fit) + log_start(proposed) - log_start(z)
            gain += (moved**2 - white**2).sum(axis=1) / 2
            accepted = gain > -rng.exponential(size=size)
            z[accepted], fit[accepted] = proposed[accepted], proposed_fit[accepted]
    return centres + scales * rng.permutation(z).clip(-_FARTHEST, _FARTHEST)


def _next_step(fit: Floats, remaining: float) -> tuple[float, Floats]:
    """The most of the remaining likelihood that leaves the draws worth 40% of their number."""
    step = remaining
    while True:
        weights = np.exp(step * (fit - fit.max()))
        weights /= weights.sum()
        if 1 / (weights @ weights) >= 0.4 * len(fit):
            return step, weights
        step *= 0.8
