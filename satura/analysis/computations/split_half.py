"""Split-half reliability of the production frequencies."""

from typing import Any

import numpy as np

from estimators.incidence import Array, Incidence
from estimators.split_half import correlations, half_sums, spearman_brown
from satura.analysis import cut_off
from satura.analysis.results import Output, Result
from satura.analysis.samples import Samples, by_group, keep
from satura.analysis.unequal_lists import with_lists
from satura.dataset import SampleKey
from satura.formats import counted

FEWEST_LISTS = 4
FIGURES = ["properties", "r", "r_sd", "reliability"]


def run(samples: Samples) -> Result:
    result = Result()
    keys = with_lists(samples, cut_off.with_properties(samples, result), result, FEWEST_LISTS)
    sums = {key: _sums(samples, key) for key in samples.track(keys)}
    keys = keep(
        keys, lambda key: len(correlations(sums[key])), "frequencies that do not vary", result
    )
    sizes = {key: samples.counts[key].T for key in keys}
    common = samples.options.lists or min(sizes.values())
    result.basis = f"at T = {common} lists"
    rows, overall = [], []
    for key, T in sizes.items():
        count, r, *rest = _figures(sums[key], T / (T // 2))
        stepped = spearman_brown(r, common / (T // 2))
        rows.append([*samples.cells(key), T, count, r, *rest, common, stepped])
    for group, members in by_group(keys).items():
        factor = np.mean([sizes[key] / (sizes[key] // 2) for key in members])
        figures = _figures(np.sum([sums[key] for key in members], axis=0), float(factor))
        overall.append([*samples.cells(members[0])[1:], len(members), *figures])
        result.methods.append(
            f"Over {counted(samples.options.subsamples, 'random split')} of each concept’s lists"
            f"{f' in the group {group}' if group else ''}, the two halves’ production frequencies "
            f"correlated r = {figures[1]:.2f} across {figures[0]:,} pairs of a concept and a "
            f"property, a reliability of {figures[3]:.2f} after the Spearman-Brown correction."
        )
    columns = [*samples.key_columns, "T", *FIGURES, "common_T", "reliability_at_common_T"]
    result.tables = {
        "concepts": Output("Split-half reliability of each concept", columns, rows),
        "overall": Output(
            "Split-half reliability of the norms",
            [*samples.key_columns[1:], "n", *FIGURES],
            overall,
        ),
    }
    return result


def _sums(samples: Samples, key: SampleKey) -> Array:
    incidence, passing = Incidence(samples.lists[key].values()), cut_off.passing(samples, key)
    kept = np.array([code in passing for code in incidence.properties])
    rng = np.random.default_rng(samples.seed(key))
    return half_sums(incidence, kept, samples.options.subsamples, rng)


def _figures(sums: Array, factor: float) -> list[Any]:
    found = correlations(sums)
    r = float(found.mean())
    return [int(sums[0, 0]), r, float(found.std()), spearman_brown(r, factor)]
