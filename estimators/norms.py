"""The figures that property norms publish, for each property of each concept."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple


class Production(NamedTuple):
    """How one property was produced for one concept."""

    frequency: int
    share: float
    mean_position: float
    salience: float


class Place(NamedTuple):
    """Where a property stands in one list. Its weight is (L - position + 1) / L, in a list of L."""

    position: int
    weight: float


def places(
    lists: Iterable[Iterable[Hashable | None]], *, keep_ranks: bool = False
) -> dict[Any, list[Place]]:
    """Each property's first place in each list that holds it.

    A repeat is taken out and the later properties move up, unless `keep_ranks`. None, an
    unreviewed response, takes up a place.
    """
    found = defaultdict(list)
    for listed in lists:
        first: dict[Hashable, int] = {}
        length = 0
        for code in listed:
            length += keep_ranks or code not in first
            if code is not None:
                first.setdefault(code, length)
        for code, position in first.items():
            found[code].append(Place(position, (length - position + 1) / length))
    return dict(found)


def production(lists: Iterable[Iterable[Hashable | None]]) -> dict[Any, Production]:
    """Frequency, its share of T, mean position and Smith's salience for each property.

    Smith's S is the mean over all T lists of the property's weight, and of 0 where it is absent.
    """
    filled = [codes for listed in lists if (codes := list(listed))]
    return {
        code: Production(
            len(found),
            len(found) / len(filled),
            sum(place.position for place in found) / len(found),
            sum(place.weight for place in found) / len(filled),
        )
        for code, found in places(filled).items()
    }


def cue_validity(shares: Sequence[Mapping[Any, float]]) -> list[dict[Any, float]]:
    """P(concept | property): a property's share of T here, over its shares in all concepts."""
    totals = _totals(shares)
    return [{code: share / totals[code] for code, share in each.items()} for each in shares]


def distinctiveness(presence: Sequence[Mapping[Any, float]]) -> list[dict[Any, float]]:
    """1 / the number of concepts that have the property.

    A value is 1 for a property as observed, or its chance of being in a rarefied sample. The
    number is then this concept, plus the expected number of others.
    """
    totals = _totals(presence)
    return [{code: 1 / (1 + totals[code] - own) for code, own in each.items()} for each in presence]


def dominance(frequencies: Sequence[int], T: int, lists: int | None = None) -> float:
    """The mean frequency over responses, Σy²/U, as observed or as expected at `lists` lists.

    A response counts itself and the other lists that share it, and those are in proportion to
    the number of other lists.
    """
    observed = sum(y * y for y in frequencies) / sum(frequencies)
    if lists is None or lists == T:
        return observed
    return 1 + (observed - 1) * (lists - 1) / (T - 1)


def _totals(vectors: Sequence[Mapping[Any, float]]) -> dict[Any, float]:
    totals: defaultdict[Any, float] = defaultdict(float)
    for vector in vectors:
        for code, value in vector.items():
            totals[code] += value
    return totals
