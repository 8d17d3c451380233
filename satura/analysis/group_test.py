"""The permutation test that goes with every comparison of groups."""

from collections import Counter
from collections.abc import Collection
from itertools import combinations
from typing import Any

import numpy as np

from estimators.agreement import between
from estimators.incidence import Array
from estimators.permutation import GroupTest, permutation_test
from estimators.significance import holm
from satura.analysis.results import Output, Result, p_text
from satura.analysis.samples import Samples, by_group
from satura.analysis.unequal_lists import profile_of
from satura.dataset import SampleKey
from satura.formats import counted

Pairs = list[tuple[SampleKey, SampleKey]]

ALPHA = 0.05
CHANCE_SHUFFLES = 49
MEASURES = ["lists", "within", "between", "difference", "chance_difference", "p", "p_holm"]


def in_several_groups(keys: Collection[SampleKey]) -> set[SampleKey]:
    groups = Counter(key.concept for key in keys)
    return {key for key in keys if groups[key.concept] > 1}


def group_pairs(keys: Collection[SampleKey]) -> dict[tuple[str, str], Pairs]:
    """For each two groups that share concepts, their samples of those concepts."""
    groups, present = by_group(keys), set(keys)
    pairs = {
        (first, second): [
            (key, other)
            for key in groups[first]
            if (other := key._replace(group=second)) in present
        ]
        for first, second in combinations(groups, 2)
    }
    return {names: shared for names, shared in pairs.items() if shared}


def add_group_test(
    samples: Samples, keys: Collection[SampleKey], lists: int, result: Result
) -> list[str]:
    """Add the tables `test` and `overall` to the result. Returns the sentences that it noted."""
    earlier_notes = len(result.notes)
    pairs = group_pairs(keys)
    rows: list[list[Any]] = []
    overall: list[list[Any]] = []
    for index, (names, shared) in enumerate(pairs.items()):
        test, chance = _test(samples, shared, lists, index, len(pairs))
        means = np.array([_means(samples, pair, lists) for pair in shared])
        figures = np.column_stack([means, chance, test.concept_p, test.concept_p_holm])
        for (key, _), values, size in zip(shared, figures.tolist(), test.lists, strict=True):
            rows.append([key.concept, *names, lists, *values, size])
        summary = figures[:, :4].mean(axis=0).tolist()
        overall.append([*names, len(shared), test.permutations, lists, *summary, test.p])
        result.notes.append(_verdict(names, test, lists, summary))
        if len(shared) / (test.permutations + 1) >= ALPHA:
            result.notes.append(
                f"With this many concepts, a single one can reach an adjusted p below {ALPHA} only "
                f"with {round(len(shared) / ALPHA):,} permutations or more."
            )
    if len(overall) > 1:
        result.notes.append("Those overall p values are not adjusted for the number of pairs.")
    for row, adjusted in zip(overall, holm([row[-1] for row in overall]).tolist(), strict=True):
        row.append(adjusted)
    result.tables["test"] = Output(
        "Permutation test for each concept",
        ["concept", "group", "other_group", *MEASURES, "tested_at"],
        rows,
    )
    result.tables["overall"] = Output(
        "Permutation test over all concepts",
        ["group", "other_group", "n", "permutations", *MEASURES],
        overall,
    )
    return result.notes[earlier_notes:]


def _test(
    samples: Samples, shared: Pairs, lists: int, index: int, tests: int
) -> tuple[GroupTest, Array]:
    """The test, and the differences that shuffled groups give at the T of the reported figures."""
    concepts: Any = [tuple(samples.renamed_lists[key] for key in pair) for pair in shared]
    options = samples.options

    def report(share: float) -> None:
        samples.progress((index + share) / tests)

    test = samples.remember(
        ("test", *shared),
        lambda: permutation_test(
            concepts, options.lists, options.permutations, options.seed, report
        ),
    )
    return test, permutation_test(concepts, lists, CHANCE_SHUFFLES, options.seed).chance


def _means(samples: Samples, pair: tuple[SampleKey, SampleKey], lists: int) -> list[float]:
    first, second = (profile_of(samples, key, lists) for key in pair)
    within = (first.within.p_a + second.within.p_a) / 2
    across = (between(first, second).p_a + between(second, first).p_a) / 2
    return [within, across, within - across]


def _verdict(names: tuple[str, str], test: GroupTest, lists: int, means: list[float]) -> str:
    within, across, difference, chance = means
    differing = int((test.concept_p_holm < ALPHA).sum())
    least, most = min(test.lists), max(test.lists)
    sizes = f"{least} lists" if least == most else f"each concept’s smaller T ({least} to {most})"
    return (
        f"For {names[0]} and {names[1]} at {lists} lists, mean p(a) was {within:.3f} within groups "
        f"and {across:.3f} between them, a difference of {difference:.3f} against {chance:.3f} for "
        f"shuffled groups. A test with {test.permutations:,} permutations of whole participants, "
        f"at {sizes}, gave {p_text(test.p)}; {differing} of {counted(len(test.lists), 'concept')} "
        "differed after Holm’s adjustment."
    )
