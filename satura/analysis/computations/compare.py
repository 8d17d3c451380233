"""Groups, or two studies, compared: agreement at a common T and richness at a common coverage."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import ndtr

from estimators.bootstrap import Z_95
from estimators.significance import NO_SPREAD, TTest, holm_where_tested, paired_t
from satura.analysis.computations.richness import diversity_of
from satura.analysis.group_test import Pairs, add_group_test, group_pairs, in_several_groups
from satura.analysis.results import Output, Result
from satura.analysis.samples import Samples, keep
from satura.analysis.unequal_lists import common_coverage, common_lists, comparable, subsampling
from satura.dataset import SampleKey
from satura.errors import InputError

NAMES = ["group", "other_group", "coverage", "q"]
DIFFERENCE = ["difference", "difference_low", "difference_high", "p", "p_holm"]


def run(samples: Samples) -> Result:
    if len(samples.groups) < 2:
        raise InputError("A comparison needs two groups, or a second study to compare with.")
    result = Result()
    keys = comparable(samples, result)
    keys = keep(keys, in_several_groups(keys).__contains__, "lists in one group only", result)
    lists = common_lists(samples, keys, result)
    result.caveats.append(subsampling(samples, lists))
    result.methods += add_group_test(samples, keys, lists, result)
    try:
        _add_richness(samples, keys, result)
    except InputError as error:
        result.notes.append(f"Richness is not compared. {error}")
    return result


def _add_richness(samples: Samples, keys: list[SampleKey], result: Result) -> None:
    before = len(result.caveats)
    keys, level = common_coverage(samples, keys, result, extrapolate=True)
    result.caveats[before:] = [
        f"{each} of the tests of richness" for each in result.caveats[before:]
    ]
    rows, overall = [], []
    for names, shared in group_pairs(keys).items():
        for q in samples.options.q:
            found = list(_differences(samples, shared, level, q))
            adjusted = holm_where_tested([row[-1] for row in found])
            for (key, _), row, p in zip(shared, found, adjusted, strict=True):
                rows.append([key.concept, *names, level, q, *row, p])
            first, second = np.array([row[:2] for row in found]).T
            means = float(first.mean()), float(second.mean())
            overall.append([*names, level, q, len(found), *means, *paired_t(first, second)])
    if not rows:
        raise InputError("No concept reaches the common coverage in two groups.")
    result.methods.append(
        f"The groups’ richness was compared {result.basis}: for each concept by a z test on "
        "bootstrap standard errors with Holm’s adjustment, and across concepts by a paired t test."
    )
    values = ["diversity", "other_diversity"]
    result.tables["richness"] = Output(
        f"Richness {result.basis}, for each concept",
        ["concept", *NAMES, *values, *DIFFERENCE],
        rows,
    )
    result.tables["richness_overall"] = Output(
        f"Richness {result.basis}, paired over concepts",
        [*NAMES, "n", *values, *TTest._fields],
        overall,
    )


def _differences(samples: Samples, shared: Pairs, level: float, q: int) -> Iterator[list[Any]]:
    for pair in shared:
        first, second = (diversity_of(samples, key, level)[1][q] for key in pair)
        difference, se = float(first.value - second.value), math.hypot(first.se, second.se)
        p = float(2 * ndtr(-abs(difference) / se)) if se > NO_SPREAD else None
        interval = difference - Z_95 * se, difference + Z_95 * se
        yield [float(first.value), float(second.value), difference, *interval, p]
