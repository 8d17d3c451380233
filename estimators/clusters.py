"""Clusters of properties that are listed close together, and the shifts between them in a list.

The definitions are those of the R package WordListsAnalytics.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

# Each list holds a property once.
Lists = Sequence[Sequence[str]]
REMAINDER = 0


class Clustering(NamedTuple):
    """Clusters are numbered from 1. A property that is not in `members` is in the remainder."""

    threshold: float
    members: dict[str, int]

    def clusters_and_shifts(self, listed: Iterable[str]) -> tuple[int, int]:
        numbers = [self.members.get(code, REMAINDER) for code in listed]
        return len(set(numbers)), sum(a != b for a, b in pairwise(numbers))


def similarities(lists: Lists) -> dict[tuple[str, str], float]:
    """The mean over all lists of (L - d)/(L - 1), for two properties d places apart in L."""
    totals: defaultdict[tuple[str, str], float] = defaultdict(float)
    for listed in lists:
        length = len(listed)
        for distance in range(1, length):
            closeness = (length - distance) / (length - 1)
            for a, b in zip(listed, listed[distance:], strict=False):
                totals[(a, b) if a < b else (b, a)] += closeness
    # Rounded, so that ties do not depend on the order in which the lists were added.
    return {pair: round(total / len(lists), 10) for pair, total in totals.items()}


def cluster(lists: Lists, threshold: float | None = None) -> Clustering:
    """Take the pairs above the threshold, most similar first. Two free properties start a
    cluster, and one joins the other's.

    By default, the threshold is the highest that gives the most clusters in an average list.
    """
    ranked = sorted((-value, pair) for pair, value in similarities(lists).items())
    holders = defaultdict(list)
    for listed in lists:
        sizes = Counter({REMAINDER: len(listed)})
        for code in listed:
            holders[code].append(sizes)
    members: dict[str, int] = {}
    clusters = gained = 0
    # At each threshold: the clusters that the lists have gained, and the properties placed.
    steps = []
    for negative, tied in groupby(ranked, key=itemgetter(0)):
        if threshold is not None and -negative <= threshold:
            break
        steps.append((gained, -negative, len(members)))
        for _, (a, b) in tied:
            if not (number := members.get(a) or members.get(b)):
                number = clusters = clusters + 1
            for code in (a, b):
                if code not in members:
                    members[code] = number
                    for sizes in holders[code]:
                        sizes[REMAINDER] -= 1
                        sizes[number] += 1
                        gained += (sizes[number] == 1) - (sizes[REMAINDER] == 0)
    if threshold is not None:
        return Clustering(threshold, members)
    _, best, placed = max([*steps, (gained, 0.0, len(members))])
    return Clustering(best, dict(list(members.items())[:placed]))
