"""Populations whose truth is known: those in $SATURA_SHARED, and generated ones of other shapes."""

import os
import sys
from functools import cache
from pathlib import Path

import numpy as np

from satura.reading.options import ReadOptions
from satura.reading.populations import probability_sheet, read_populations

FITTED = "fitted to CPN-27 and CPN-120"

# The weights of the properties of ranks 1 to S. The last three played no part in setting the rule.
SHAPES = {
    "log-normal": lambda rng, ranks: rng.lognormal(0, rng.uniform(0.7, 2), ranks.size),
    "geometric": lambda rng, ranks: rng.uniform(0.9, 0.995) ** ranks,
    "nearly uniform": lambda rng, ranks: rng.uniform(0.8, 1.2, ranks.size),
    "broken stick": lambda rng, ranks: (1 / ranks[::-1]).cumsum(),
    "Weibull": lambda rng, ranks: rng.weibull(rng.uniform(0.3, 1), ranks.size),
    "Pareto": lambda rng, ranks: rng.pareto(rng.uniform(0.8, 2), ranks.size) + 0.1,
}


def shared_file(name):
    folder = os.environ.get("SATURA_SHARED") or sys.exit("Set SATURA_SHARED to the study data.")
    return Path(folder, "data", name)


@cache
def populations(shape):
    if shape == FITTED:
        sheet = probability_sheet(shared_file("populations.csv"), ReadOptions())
        return list(read_populations(sheet, ReadOptions()).values())
    rng = np.random.default_rng(list(SHAPES).index(shape))
    return [_generated(SHAPES[shape], rng) for _ in range(150)]


def _generated(weigh, rng):
    """40 to 600 properties, in lists of 3 to 12."""
    weights = weigh(rng, np.arange(1, round(40 * 15 ** rng.random()) + 1))
    return np.minimum(weights / weights.sum() * rng.uniform(3, 12), 0.95)
