"""How alike concepts are, by the properties that they share."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from estimators.incidence import Array

# For each concept, a value for each of its properties.
Vectors = Sequence[Mapping[Any, float]]


def overlaps(
    properties: Sequence[Sequence[Hashable]], left: Sequence[Array], right: Sequence[Array]
) -> Array:
    """For each pair of concepts (i, j), Σ left[i] · right[j] over the properties they share."""
    from scipy.sparse import csr_array

    numbers: dict[Hashable, int] = {}
    columns = [numbers.setdefault(code, len(numbers)) for codes in properties for code in codes]
    starts = np.cumsum([0, *map(len, properties)])
    shape = len(properties), len(numbers)
    a, b = (csr_array((np.concatenate(side), columns, starts), shape) for side in (left, right))
    return (a @ b.T).toarray()


def jaccard_distances(presence: Vectors) -> Array:
    """1 - shared / all properties, for each pair. Two concepts with no properties are 1 apart.

    A value is 1 for a property as observed, or its chance of being in a rarefied sample. The
    distance is then the ratio of the expected counts.
    """
    shared = _products(presence)
    sizes = np.array([sum(concept.values()) for concept in presence])
    union = sizes[:, None] + sizes - shared
    distances = 1 - np.divide(shared, union, out=np.zeros_like(shared), where=union > 0)
    np.fill_diagonal(distances, 0)
    return distances.clip(0, 1)


def cosine_similarities(shares: Vectors) -> Array:
    """The cosine between each pair of production frequency vectors; 0 where one is empty."""
    products = _products(shares)
    scale = np.sqrt(np.outer(products.diagonal(), products.diagonal()))
    return np.divide(products, scale, out=np.zeros_like(products), where=scale > 0).clip(0, 1)


def cosines_of_moments(shares: Vectors, squared_lengths: Array) -> Array:
    """The cosines of random vectors, from their expected shares and expected squared lengths.

    Sampling noise lengthens a vector, so this gives every concept the noise of one T.
    """
    scale = np.sqrt(np.outer(squared_lengths, squared_lengths))
    cosines = np.divide(_products(shares), scale, out=np.zeros_like(scale), where=scale > 0)
    np.fill_diagonal(cosines, 1)
    return cosines.clip(0, 1)


def wpgma(distances: Array) -> Array:
    """Weighted pair-group clustering (Sokal and Michener, 1958), as a SciPy linkage matrix."""
    from scipy.cluster.hierarchy import linkage

    return linkage(distances[np.triu_indices(len(distances), 1)], method="weighted")


def _products(vectors: Vectors) -> Array:
    values = [np.array(list(vector.values()), dtype=float) for vector in vectors]
    return overlaps([list(vector) for vector in vectors], values, values)
