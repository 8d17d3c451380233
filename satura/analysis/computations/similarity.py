"""Jaccard distance with its clustering, and cosine similarity."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from estimators.incidence import Array
from estimators.similarity import cosine_similarities, jaccard_distances, wpgma
from satura.analysis.computations.norms import presence, published
from satura.analysis.matrices import concept_matrix
from satura.analysis.results import Output, Result
from satura.analysis.samples import Samples, by_group
from satura.analysis.unequal_lists import as_observed, common_coverage, with_lists
from satura.errors import InputError


def run(samples: Samples) -> Result:
    result, level = Result(), None
    keys = with_lists(samples, samples.keys, result, least=1 if samples.options.as_observed else 2)
    norms = published(samples, keys, result)
    if samples.options.as_observed:
        keys = list(norms)
        as_observed(result)
    else:
        keys, level = common_coverage(samples, norms, result)
    groups = by_group(keys)
    if max(map(len, groups.values())) < 2:
        raise InputError(" ".join(["Similarity needs at least two concepts.", *result.notes]))
    shares, present = {}, {}
    for key in keys:
        shares[key] = {code: found.share for code, found in norms[key].items()}
        chances = presence(samples, key, level)
        present[key] = {code: chances[code] for code in shares[key]}

    @cache
    def distances(group: str) -> Array:
        return jaccard_distances([present[key] for key in groups[group]])

    def merges() -> Iterator[list[Any]]:
        for group, members in groups.items():
            if len(members) > 1:
                for row in _merges([key.concept for key in members], distances(group)):
                    yield [*samples.cells(members[0])[1:], *row]

    steps = [*samples.key_columns[1:], "step", "left", "right", "distance", "size"]
    result.tables = {
        "jaccard": concept_matrix(
            f"Jaccard distance {result.basis}", samples, keys, lambda some: distances(some[0].group)
        ),
        "cosine": concept_matrix(
            "Cosine similarity",
            samples,
            keys,
            lambda some: cosine_similarities([shares[key] for key in some]),
        ),
        "clusters": Output("WPGMA clustering", steps, merges()),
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
