"""Rarefaction and extrapolation curves."""

from collections.abc import Iterator
from typing import Any

from estimators.bootstrap import curve_bands
from estimators.curves import curves
from satura.analysis.results import Output, Result
from satura.analysis.samples import Samples, label
from satura.analysis.unequal_lists import with_lists
from satura.dataset import SampleKey
from satura.formats import named

COLUMNS = ["lists", "method", "q", "diversity", "coverage"]
INTERVALS = ["diversity_low", "diversity_high", "coverage_low", "coverage_high"]


def run(samples: Samples) -> Result:
    result, options = Result(), samples.options
    keys = with_lists(samples, samples.keys, result)
    furthest = max(options.sizes or [0])
    if far := [label(key) for key in keys if furthest > 2 * samples.counts[key].T]:
        result.notes.append(f"Extrapolation beyond 2T lists is unreliable: {named(far)}.")
    columns = [*samples.key_columns, *COLUMNS, *(INTERVALS if options.bootstrap else [])]
    rows = [row for key in samples.track(keys) for row in _rows(samples, key)]
    method = columns.index("method")
    asked = [row for row in rows if not options.sizes or row[method - 1] in options.sizes]
    result.tables = {
        "curves": Output("Rarefaction and extrapolation", columns, asked),
        "observed": Output("As collected", columns, [r for r in rows if r[method] == "observed"]),
    }
    result.methods.append(
        "Coverage and Hill numbers were rarefied and extrapolated as in Chao et al. (2014)."
    )
    return result


def _rows(samples: Samples, key: SampleKey) -> Iterator[tuple[Any, ...]]:
    options, (frequencies, T) = samples.options, samples.tallies[key]
    # The sample's own T is where rarefaction and extrapolation meet.
    sizes = options.sizes and tuple(dict.fromkeys([*options.sizes, T]))
    if options.bootstrap:
        lists, covered, bands = curve_bands(
            frequencies, T, sizes, options.q, options.bootstrap, samples.seed(key)
        )
        columns = {
            q: [band.value, covered.value, band.low, band.high, covered.low, covered.high]
            for q, band in bands.items()
        }
    else:
        lists, coverages, diversity = curves(frequencies, T, sizes, options.q)
        columns = {q: [values, coverages] for q, values in diversity.items()}
    cells = samples.cells(key)
    for q in options.q:
        for size, *values in zip(*(part.tolist() for part in [lists, *columns[q]]), strict=True):
            method = "rarefaction" if size < T else "extrapolation" if size > T else "observed"
            yield (*cells, size, method, q, *values)
