"""Agreement probability within each concept and, with groups, between them."""

from collections.abc import Iterator
from itertools import groupby, product
from typing import Any

from estimators.agreement import Agreement, between
from estimators.agreement_simulator import Simulated, simulate_agreement
from satura.analysis.results import Output, Result
from satura.analysis.samples import Samples
from satura.analysis.unequal_lists import common_lists, comparable, profile_of, subsampling
from satura.dataset import SampleKey
from satura.errors import InputError

Pair = tuple[SampleKey, SampleKey]

EXACT = (
    "Agreement probability p(a) (Chaigneau et al., 2012; Canessa et al., 2024) was computed "
    "exactly, from each property’s probability of inclusion in a list of average length."
)


def run(samples: Samples) -> Result:
    result, options = Result(), samples.options
    _check_simulation(samples)
    grouped = len(samples.key_columns) > 1
    names = ["concept", "group", "reference", "comparison"] if grouped else ["concept"]
    columns = [*names, "s", "k", "p_a", "p_a_eq", "lists", "note"]
    pairs = _pairs(samples.keys)
    # Beside a permutation test, the exact values take no time.
    brief = len(samples.groups) > 1 and not options.simulate
    rows = [
        _row(samples, pair, options.lists) + (_simulated(samples, pair) if options.simulate else [])
        for pair in (pairs if brief else samples.track(pairs))
    ]
    checks = ["p_a_simulated", "p_a_simulated_sd"] if options.simulate else []
    basis = f"at T = {options.lists} lists" if options.lists else "on all lists"
    result.tables["agreement"] = Output(f"Agreement probability {basis}", columns + checks, rows)
    if keys := [key for key in samples.keys if not _shortage(samples, (key, key), options.lists)]:
        result.methods.append(EXACT)
        # The table has a row for every sample, which says why it lacks figures.
        comparable(samples, aside := Result())
        result.caveats += aside.caveats
        _add_comparison(samples, keys, columns, result)
    return result


def agreement_of(samples: Samples, pair: Pair, lists: int | None) -> Agreement:
    """p(a) with the first of the pair as the reference."""
    reference, comparison = (profile_of(samples, key, lists) for key in pair)
    return reference.within if pair[0] == pair[1] else between(reference, comparison)


def _add_comparison(
    samples: Samples, keys: list[SampleKey], columns: list[str], result: Result
) -> None:
    lists = common_lists(samples, keys, result)
    if not samples.options.lists:
        result.notes[-1] = (
            f"p(a) falls as T grows, so compare concepts in the table at a common T, not on all "
            f"lists. {result.notes[-1]}"
        )
        rows = _lazy_rows(samples, keys, lists)
        result.tables["common"] = Output(f"Agreement probability {result.basis}", columns, rows)
    result.caveats.append(subsampling(samples, lists))
    if len({key.concept for key in keys}) < len(keys):
        from satura.analysis.group_test import add_group_test

        add_group_test(samples, keys, lists, result)


def _lazy_rows(samples: Samples, keys: list[SampleKey], lists: int) -> Iterator[list[Any]]:
    for pair in samples.track(_pairs(keys)):
        yield _row(samples, pair, lists)


def _pairs(keys: list[SampleKey]) -> list[Pair]:
    concepts = (list(same) for _, same in groupby(keys, lambda key: key.concept))
    return [pair for same in concepts for pair in product(same, same)]


def _shortage(samples: Samples, pair: Pair, lists: int | None) -> str:
    least = lists or 2
    enough = all(least <= samples.counts[key].T for key in pair)
    return "" if enough else f"Not estimable: there are fewer than {least} lists."


def _row(samples: Samples, pair: Pair, lists: int | None) -> list[Any]:
    reference, comparison = pair
    names = samples.cells(reference)
    names += [reference.group, comparison.group] if len(names) > 1 else []
    counts = samples.counts[reference]
    if note := _shortage(samples, pair, lists):
        s, k = (counts.U / counts.T, counts.S_obs) if counts.T and not lists else (None, None)
        return [*names, s, k, None, None, counts.T, note]
    own = profile_of(samples, reference, lists)
    properties = own.k if lists else counts.S_obs
    return [*names, own.s, properties, *agreement_of(samples, pair, lists), lists or counts.T, ""]


def _check_simulation(samples: Samples) -> None:
    options = samples.options
    if options.simulate and options.lists:
        raise InputError("The simulator works on all lists: leave the number of lists unset.")
    if options.simulate and options.moving_average > options.max_iterations:
        raise InputError("The moving average cannot span more than the number of iterations.")


def _simulated(samples: Samples, pair: Pair) -> list[Any]:
    if _shortage(samples, pair, None):
        return [None] * len(Simulated._fields)
    frequencies = {key: samples.frequencies(key) for key in pair}
    s = {key: samples.counts[key].U / samples.counts[key].T for key in pair}
    (first, second), options = pair, samples.options
    simulated = simulate_agreement(
        frequencies[first],
        s[first],
        frequencies[second],
        s[second],
        max_iterations=options.max_iterations,
        nr_points_moving_avg=options.moving_average,
        nr_repetitions=options.repetitions,
        seed=samples.seed(first) + samples.seed(second),
    )
    return list(simulated)
