"""Concept by concept tables, with a block of rows for each group."""

from collections.abc import Callable, Iterator
from typing import Any

from estimators.incidence import Array
from satura.analysis.results import Output
from satura.analysis.samples import Samples, by_group
from satura.dataset import SampleKey


def concept_matrix(
    title: str, samples: Samples, keys: list[SampleKey], block: Callable[[list[SampleKey]], Array]
) -> Output:
    """`block` gives the square matrix of one group's samples. A concept it lacks stays empty."""
    concepts = list(dict.fromkeys(key.concept for key in keys))

    def rows() -> Iterator[list[Any]]:
        for members in by_group(keys).values():
            names = [key.concept for key in members]
            for key, values in zip(members, block(members), strict=True):
                cells = dict(zip(names, values.tolist(), strict=True))
                yield [*samples.cells(key), *map(cells.get, concepts)]

    return Output(title, [*samples.key_columns, *concepts], rows(), len(samples.key_columns))
