"""Jaccard distance with its clustering, and cosine similarity."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from estimators.incidence import Array
from estimators.similarity import jaccard_distances, wpgma
from satura.analysis import cut_off
from satura.analysis.computations.norms import presence
from satura.analysis.matrices import concept_matrix
from satura.analysis.results import Output, Result
from satura.analysis.samples import Samples, by_group
from satura.analysis.unequal_lists import common_coverage
from satura.errors import InputError


def run(samples: Samples) -> Result:
    result, options = Result(), samples.options
    keys, lists = cut_off.at_common_lists(samples, cut_off.with_properties(samples, result), result)
    cosine_basis, level = result.basis, None
    if options.coverage:
        keys, level = common_coverage(samples, keys, result)
    groups = by_group(keys)
    if max(map(len, groups.values())) < 2:
        raise InputError(" ".join(["Similarity needs at least two concepts.", *result.notes]))
    standing = " (provisional)" if samples.unreviewed else ""

    @cache
    def distances(group: str) -> Array:
        if level:
            return jaccard_distances([presence(samples, key, level) for key in groups[group]])
        matrix = cut_off.matrix_of(samples, groups[group])
        chances = cut_off.survival_in(samples, matrix, lists).chance
        return jaccard_distances(matrix.by_sample(chances))

    def merges() -> Iterator[list[Any]]:
        for group, members in groups.items():
            if len(members) > 1:
                for row in _merges([key.concept for key in members], distances(group)):
                    yield [*samples.cells(members[0])[1:], *row]

    steps = [*samples.key_columns[1:], "step", "left", "right", "distance", "size"]
    result.tables = {
        "jaccard": concept_matrix(
            f"Jaccard distance {result.basis}{standing}",
            samples,
            keys,
            lambda some: distances(some[0].group),
        ),
        "cosine": concept_matrix(
            f"Cosine similarity {cosine_basis}{standing}",
            samples,
            keys,
            lambda some: cut_off.cosines(samples, some, lists),
        ),
        "clusters": Output(f"WPGMA clustering{standing}", steps, merges()),
    }
    result.methods.append(
        f"Jaccard distances between concepts were computed {result.basis} and clustered by WPGMA."
    )
    return result


def _merges(concepts: list[str], distances: Array) -> Iterator[list[Any]]:
    """Each step joins two things: a concept, by its name, or an earlier step, by its number."""
    nodes: list[str | int] = [*concepts, *range(1, len(concepts))]
    for step, (left, right, distance, size) in enumerate(wpgma(distances).tolist(), 1):
        yield [step, nodes[int(left)], nodes[int(right)], distance, int(size)]
