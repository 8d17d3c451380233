"""The concept by property matrix that the norms rest on, its cut-off, and its common T."""

import math
from collections.abc import Collection
from statistics import median
from typing import NamedTuple

import numpy as np

from estimators.across_concepts import Cells, Survival, survival
from estimators.incidence import Array
from estimators.similarity import cosines_of_moments
from satura.analysis.results import Result
from satura.analysis.samples import Samples, keep, label
from satura.analysis.unequal_lists import FEW_LISTS, as_observed
from satura.dataset import SampleKey


class Matrix(NamedTuple):
    """Some samples of one group. `codes` names the property of each of the `cells`."""

    keys: list[SampleKey]
    codes: list[str]
    cells: Cells

    def by_sample(self, values: Array) -> list[dict[str, float]]:
        """Each sample's properties with their values, where those are not 0."""
        found: list[dict[str, float]] = [{} for _ in self.keys]
        for at, code, value in zip(
            self.cells.concept.tolist(), self.codes, values.tolist(), strict=True
        ):
            if value:
                found[at][code] = value
        return found


def matrix_of(samples: Samples, keys: list[SampleKey]) -> Matrix:
    coded = [samples.coded[key] for key in keys]
    codes = [code for found in coded for code in found]
    numbers: dict[str, int] = {}
    cells = Cells(
        np.repeat(np.arange(len(keys)), [len(found) for found in coded]),
        np.array([numbers.setdefault(code, len(numbers)) for code in codes], dtype=int),
        np.array([y for found in coded for y in found.values()], dtype=int),
        np.array([samples.sizes[key] for key in keys]),
    )
    return Matrix(keys, codes, cells)


def least_frequency(samples: Samples, T: int) -> int:
    """The lowest frequency that passes the cut-off in T lists."""
    by_share = math.ceil((samples.options.min_share or 0) * T - 1e-9)
    return max(samples.options.min_frequency, samples.published_from, by_share)


def least_in_cells(samples: Samples, cells: Cells) -> Array:
    return np.array([least_frequency(samples, T) for T in cells.T.tolist()])[cells.concept]


def passing(samples: Samples, key: SampleKey) -> dict[str, int]:
    """The properties that pass the cut-off on all the sample's lists, with their frequencies."""
    least = least_frequency(samples, samples.sizes[key])
    return {code: y for code, y in samples.coded[key].items() if y >= least}


def with_properties(samples: Samples, result: Result) -> list[SampleKey]:
    """The samples that have a property that passes the cut-off. The result names the others."""
    least, share = least_frequency(samples, 1), samples.options.min_share
    limits = [f"fewer than {least} lists"] if least > 1 else []
    limits += [f"less than {share * 100:g}% of lists"] if share else []
    keys = keep(samples.keys, samples.sizes.get, "no lists", result)
    lack = "no coded property" + (" that passes the cut-off" if limits else "")
    kept = keep(keys, lambda key: passing(samples, key), lack, result)
    dropped = f"properties found in {' or '.join(limits)} were dropped"
    result.caveats.append(dropped if limits else "singletons were kept")
    return kept


def at_common_lists(
    samples: Samples, keys: Collection[SampleKey], result: Result
) -> tuple[list[SampleKey], int | None]:
    """The samples that can be compared, and the T at which; None for all lists as observed.

    By default it is the smallest T, but a sample that has hardly begun does not set it.
    """
    if samples.options.as_observed:
        as_observed(result)
        return list(keys), None
    sizes, chosen = samples.sizes, samples.options.lists
    usual = median(sizes[key] for key in keys)
    fewest = chosen or max(min(FEW_LISTS, math.ceil(usual / 2)), least_frequency(samples, 1))
    kept = keep(keys, lambda key: sizes[key] >= fewest, f"fewer than {fewest} lists", result)
    smallest = min(kept, key=sizes.__getitem__)
    lists = chosen or sizes[smallest]
    result.basis = f"at T = {lists} lists"
    if any(sizes[key] > lists for key in kept):
        source = "" if chosen else f", the smallest number compared: that of {label(smallest)}"
        result.notes.append(
            "Figures that depend on the cut-off, or on whether a property was seen, are their "
            f"expected values {result.basis}{source}."
        )
        result.caveats.append(
            "figures that depend on a cut-off or on a property’s presence are expected values for "
            f"random subsamples of {lists} lists"
        )
    return kept, lists


def survival_in(samples: Samples, matrix: Matrix, lists: int | None) -> Survival:
    cells = matrix.cells
    if lists:
        return survival(cells, lists, least_frequency(samples, lists))
    kept = cells.frequency >= least_in_cells(samples, cells)
    return Survival(*(kept * (cells.frequency / cells.T[cells.concept]) ** n for n in range(3)))


def cosines(samples: Samples, keys: list[SampleKey], lists: int | None) -> Array:
    matrix = matrix_of(samples, keys)
    _, share, square = survival_in(samples, matrix, lists)
    return cosines_of_moments(matrix.by_sample(share), matrix.cells.by_concept(square))
