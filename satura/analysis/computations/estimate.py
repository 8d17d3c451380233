"""Richness, coverage and the lists still needed. Without a bootstrap, NumPy is not loaded."""

from collections.abc import Iterator
from statistics import mean
from typing import Any

from estimators.coverage import coverage, reaches
from estimators.estimate import Estimate, estimate
from estimators.richness import richness_after
from satura.analysis.results import Output, Result
from satura.analysis.samples import Samples
from satura.dataset import SampleKey
from satura.formats import counted

INTERVALS = ["coverage_low", "coverage_high", "S_hat_at_t_star_low", "S_hat_at_t_star_high"]


def run(samples: Samples) -> Result:
    options = samples.options
    targets = {key: options.targets.get(key.concept, options.target) for key in samples.keys}
    estimates = {key: estimate(samples.counts[key], targets[key]) for key in samples.keys}
    rows = [
        [
            *samples.cells(key),
            *estimates[key],
            targets[key],
            *(_intervals(samples, key, estimates[key]) if options.bootstrap else []),
        ]
        for key in samples.track(samples.keys)
    ]
    columns = [*samples.key_columns, *Estimate._fields, "target"]
    columns += INTERVALS if options.bootstrap else []
    outlook = [*samples.key_columns, "extra_lists", "coverage", "expected_properties"]
    tables = {
        "estimates": Output("Richness and coverage", columns, rows),
        "outlook": Output("Coverage with additional participants", outlook, _outlook(samples)),
    }
    return Result(tables, methods=list(_methods(samples, estimates, targets)))


def _intervals(samples: Samples, key: SampleKey, found: Estimate) -> list[float | None]:
    from estimators.bootstrap import curve_bands, richness_after_interval

    if found.t_star is None:
        return [None] * len(INTERVALS)
    tally, draws = samples.tallies[key], (samples.options.bootstrap, samples.seed(key))
    covered = curve_bands(*tally, [found.T], [], *draws).coverage
    later = richness_after_interval(*tally, found.t_star, *draws)
    return [float(covered.low[0]), float(covered.high[0]), *later]


def _outlook(samples: Samples) -> Iterator[list[Any]]:
    for key, counts in samples.counts.items():
        for extra in range(2 * counts.T + 1 if counts.T > 1 else 0):
            yield [
                *samples.cells(key),
                extra,
                coverage(counts, extra),
                richness_after(counts, extra),
            ]


def _methods(
    samples: Samples, estimates: dict[SampleKey, Estimate], targets: dict[SampleKey, float]
) -> Iterator[str]:
    covered = [found.coverage for found in estimates.values() if found.coverage is not None]
    if not covered:
        yield "With fewer than two lists in every sample, coverage could not be estimated."
        return
    yield (
        "Semantic richness (Chao2, a lower bound, with a log-normal 95% interval) and sample "
        "coverage were estimated from singletons and doubletons, following Canessa et al. (2021) "
        "and Chao and Chiu (2016)."
    )
    reached = sum(reaches(estimates[key].coverage, targets[key]) for key in estimates)
    distinct = set(targets.values())
    target = f"{distinct.pop():g}" if len(distinct) == 1 else "their target"
    among = counted(len(covered), "sample" if samples.groups[1:] else "concept")
    among += " with two or more lists" if len(covered) < len(estimates) else ""
    low, high, average = (f"{each:.3f}" for each in (min(covered), max(covered), mean(covered)))
    spread = f"was {low}" if low == high else f"ranged from {low} to {high} (M = {average})"
    yield f"Estimated coverage {spread} in the {among}, of which {reached:,} reached {target}."
    if samples.options.bootstrap:
        yield (
            f"Intervals for coverage rest on {samples.options.bootstrap} bootstrap samples "
            "from an estimated population (after Chao et al., 2014)."
        )
