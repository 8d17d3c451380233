"""Put samples on an equal footing: adaptive stopping gives them unequal numbers of lists."""

from collections.abc import Collection

from estimators.agreement import Profile, profile
from estimators.coverage import coverage, reaches
from estimators.incidence import Incidence
from satura.analysis.results import Result
from satura.analysis.samples import Samples, keep, label
from satura.dataset import SampleKey
from satura.formats import counted

# Below these, one thin sample is making the whole comparison coarse.
FEW_LISTS = 10
LOW_COVERAGE = 0.4

UNEQUAL = (
    "These figures use all lists as observed. They move with T, so take care in comparing samples "
    "of unequal T."
)


def with_lists(
    samples: Samples, keys: Collection[SampleKey], result: Result, least: int = 2
) -> list[SampleKey]:
    lack = f"fewer than {least} lists" if least > 1 else "no lists"
    return keep(keys, lambda key: least <= samples.counts[key].T, lack, result)


def common_lists(samples: Samples, keys: Collection[SampleKey], result: Result) -> int:
    """The number of lists at which to compare `keys`, which must each have that many."""
    smallest = min(keys, key=lambda key: samples.counts[key].T)
    lists = samples.options.lists or samples.counts[smallest].T
    note = f"Samples are compared at T = {lists} lists"
    if not samples.options.lists:
        note += f", the smallest number compared: that of {label(smallest)}"
        if lists < FEW_LISTS:
            note += ". That is few; a higher common number of lists leaves out the small samples"
    result.basis = f"at T = {lists} lists"
    result.notes.append(note + ".")
    return lists


def comparable(samples: Samples, result: Result) -> list[SampleKey]:
    """The samples with enough lists for a comparison at a common T."""
    return with_lists(samples, samples.keys, result, samples.options.lists or 2)


def common_coverage(
    samples: Samples, keys: Collection[SampleKey], result: Result, *, extrapolate: bool = False
) -> tuple[list[SampleKey], float]:
    """The samples that can be compared at one coverage, and that coverage.

    A chosen coverage may be reached by going out to 2T lists, if `extrapolate`.
    """
    chosen = samples.options.coverage
    reach = {
        key: coverage(counts := samples.counts[key], counts.T if extrapolate and chosen else 0) or 0
        for key in with_lists(samples, keys, result)
    }
    if chosen:
        lack = f"coverage below {chosen:g}{' even at 2T lists' if extrapolate else ''}"
        kept = keep(reach, lambda key: reaches(reach[key], chosen), lack, result)
        level, note = chosen, ""
    else:
        kept = keep(reach, lambda key: reach[key] > 0, "only singletons", result)
        lowest = min(kept, key=reach.__getitem__)
        level, note = reach[lowest], f", the lowest among them: that of {label(lowest)}"
        if level < LOW_COVERAGE:
            note += ". That is low; a higher common coverage leaves out the thin samples"
    result.basis = f"at a coverage of {level:.3f}"
    result.notes.append(f"Samples are compared {result.basis}{note}.")
    return kept, level


def as_observed(result: Result) -> None:
    result.basis = "on all lists"
    result.notes.append(UNEQUAL)
    result.caveats.append("all lists were used as observed, so the figures depend on their number")


def common_lists_unless_observed(
    samples: Samples, keys: Collection[SampleKey], result: Result
) -> int | None:
    if not samples.options.as_observed:
        return common_lists(samples, keys, result)
    as_observed(result)
    return None


def profile_of(samples: Samples, key: SampleKey, lists: int | None) -> Profile:
    """A sample's agreement profile at a number of lists, or on all of them."""

    def compute() -> Profile:
        incidence = Incidence(samples.lists[key].values())
        return profile(incidence, lists, samples.options.subsamples, samples.seed(key))

    return samples.remember(("profile", key, lists), compute)


def subsampling(samples: Samples, lists: int) -> str:
    """A clause for the methods section."""
    if all(lists >= counts.T for counts in samples.counts.values()):
        return f"every sample that was used had {lists} lists"
    return (
        f"p(a), which falls as lists are added, was compared at {lists} lists, averaging larger "
        f"samples over {counted(samples.options.subsamples, 'random subsample')}"
    )
