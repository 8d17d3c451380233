"""Dominance against list length, overall and split by coverage."""

from statistics import median
from typing import Any

from estimators.coverage import coverage
from estimators.norms import dominance
from estimators.significance import HyperbolicFit, hyperbolic_fit
from satura.analysis.results import Output, Result
from satura.analysis.samples import Samples, by_group
from satura.analysis.unequal_lists import common_lists_unless_observed, comparable

ALL, LOWER, HIGHER = "all", "lower coverage", "higher coverage"


def run(samples: Samples) -> Result:
    result = Result()
    keys = comparable(samples, result)
    lists = common_lists_unless_observed(samples, keys, result)
    points: list[list[Any]] = []
    fits: list[list[Any]] = []
    for members in by_group(keys).values():
        covered = {key: coverage(samples.counts[key]) or 0 for key in members}
        middle = median(covered.values())
        half = {key: LOWER if covered[key] < middle else HIGHER for key in members}
        s = {key: samples.counts[key].U / samples.counts[key].T for key in members}
        d = {key: dominance(*samples.tallies[key], lists) for key in members}
        points += [
            [*samples.cells(k), samples.counts[k].T, covered[k], half[k], s[k], d[k]]
            for k in members
        ]
        for subset in (ALL, LOWER, HIGHER):
            chosen = [key for key in members if subset in (ALL, half[key])]
            fit = hyperbolic_fit([s[key] for key in chosen], [d[key] for key in chosen])
            fits.append([*samples.cells(members[0])[1:], subset, *fit])
    if any(fit[-1] is None for fit in fits):
        result.notes.append("A fit needs three or more concepts that differ in both measures.")
    columns = [*samples.key_columns, "T", "coverage", "subset", "s", "dominance"]
    fit_columns = [*samples.key_columns[1:], "subset", *HyperbolicFit._fields]
    result.tables = {
        "fits": Output("Fits of d = b0 + b1 / s", fit_columns, fits),
        "dominance": Output(f"Dominance {result.basis}", columns, points),
    }
    if fitted := {r["subset"] for r in result.tables["fits"].records() if r["b1"] is not None}:
        halves = ", overall and on each side of the median coverage" if len(fitted) == 3 else ""
        result.methods.append(
            f"Dominance (the mean frequency over responses, {result.basis}) was regressed on the "
            f"reciprocal of mean list length{halves}."
        )
    return result
