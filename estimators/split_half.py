"""Split-half reliability: how well the frequencies of half the lists predict the other half's."""

import numpy as np

from estimators.incidence import Array, Incidence


def half_sums(incidence: Incidence, kept: Array, splits: int, rng: np.random.Generator) -> Array:
    """For each random split, the sums that Pearson's r needs, over the `kept` properties' shares.

    The sums of several concepts can be added. With an odd T, each split leaves one list out.
    """
    half = incidence.T // 2
    order = rng.random((splits, incidence.T)).argsort(axis=1)
    a, b = (
        incidence.frequencies_in(order[:, start : start + half])[:, kept] / half
        for start in (0, half)
    )
    return np.array([each.sum(axis=1) for each in (np.ones_like(a), a, b, a * a, b * b, a * b)])


def correlations(sums: Array) -> Array:
    """r in each split where both halves vary."""
    n, a, b, aa, bb, ab = sums
    first, second = n * aa - a * a, n * bb - b * b
    varies = (first > 1e-9) & (second > 1e-9)
    return ((n * ab - a * b)[varies] / np.sqrt((first * second)[varies])).clip(-1, 1)


def spearman_brown(r: float, factor: float) -> float:
    """The reliability of `factor` times as many lists. It is 0 where the halves disagree."""
    return factor * r / (1 + (factor - 1) * r) if r > 0 else 0.0
