"""Clusters of properties within a concept, and how often a list shifts between them."""

from collections.abc import Iterator
from random import Random
from typing import Any

from estimators.clusters import REMAINDER, Clustering, cluster
from satura.analysis import cut_off
from satura.analysis.results import Output, Result
from satura.analysis.samples import Samples, keep
from satura.dataset import SampleKey

SUBSAMPLES = 20
FIGURES = ["threshold", "clusters", "clusters_per_list", "shifts_per_list"]


def run(samples: Samples) -> Result:
    result, threshold = Result(), samples.options.threshold
    lists = {key: _coded_lists(samples, key) for key in samples.keys}
    keys = keep(lists, lambda key: len(lists[key]) > 1, "fewer than 2 coded lists", result)
    keys, common = cut_off.at_common_lists(samples, keys, result)
    found = {key: cluster(list(lists[key].values()), threshold) for key in keys}
    rows = []
    for key in samples.track(keys):
        own, T = list(lists[key].values()), samples.sizes[key]
        figures = observed = _figures(found[key], own)
        if common and common < T:
            rng = Random(str(samples.seed(key)))
            size = max(round(len(own) * common / T), 1)
            drawn = [rng.sample(own, size) for _ in range(SUBSAMPLES)]
            each = [_figures(cluster(some, threshold), some) for some in drawn]
            figures = [sum(values) / SUBSAMPLES for values in zip(*each, strict=True)]
        rows.append([*samples.cells(key), T, common, *figures, *observed])

    def of_lists() -> Iterator[list[Any]]:
        for key in keys:
            for name, listed in lists[key].items():
                counts = found[key].clusters_and_shifts(listed)
                yield [*samples.cells(key), name, len(listed), *counts]

    def members() -> Iterator[list[Any]]:
        for key in keys:
            numbers = {code: found[key].members.get(code, REMAINDER) for code in samples.coded[key]}
            for code in sorted(numbers, key=lambda code: (not numbers[code], numbers[code])):
                yield [*samples.cells(key), numbers[code], code, samples.coded[key][code]]

    names = samples.key_columns
    summary = [*names, "T", "common_T", *FIGURES, *(f"{name}_observed" for name in FIGURES)]
    result.tables = {
        "concepts": Output("Clusters and shifts for each concept", summary, rows),
        "lists": Output(
            "Clusters and shifts in each list",
            [*names, "participant", "length", "clusters", "shifts"],
            of_lists(),
        ),
        "members": Output(
            "The properties in each cluster",
            [*names, "cluster", "property", "frequency"],
            members(),
        ),
    }
    chosen = f"of {threshold:g}" if threshold else "that gave the most clusters in an average list"
    result.methods.append(
        "Each concept’s properties were clustered by their closeness in the lists, as in the R "
        f"package WordListsAnalytics, with the threshold {chosen}."
    )
    return result


def _coded_lists(samples: Samples, key: SampleKey) -> dict[str, list[str]]:
    """By participant, without repeats."""
    return {
        name: listed
        for name, codes in samples.lists[key].items()
        if (listed := [code for code in dict.fromkeys(codes) if code is not None])
    }


def _figures(found: Clustering, lists: list[list[str]]) -> list[float]:
    clusters, shifts = map(sum, zip(*map(found.clusters_and_shifts, lists), strict=True))
    total = len({found.members.get(code, REMAINDER) for listed in lists for code in listed})
    return [found.threshold, total, clusters / len(lists), shifts / len(lists)]
