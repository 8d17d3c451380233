"""The samples that an analysis works on.

Their order and their random numbers follow from what was listed, and not from participants' ids or
the order of rows. So one seed gives one result for a file and for every import of it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar
from zlib import crc32

from coding.normalise import fold
from estimators.counts import Counts, count, tally
from satura.analysis.lookup import look_up
from satura.analysis.options import Options
from satura.analysis.results import Result
from satura.dataset import Dataset, SampleKey
from satura.errors import InputError
from satura.formats import counted, named
from satura.ordering import alphabetical
from satura.progress import Progress, no_progress

Item = TypeVar("Item")
Lists = dict[str, list[str | None]]


class Samples:
    """A dataset's chosen samples, with the options, and a memory for what analyses share."""

    def __init__(
        self, dataset: Dataset, options: Options, progress: Progress = no_progress
    ) -> None:
        if options.as_observed and (options.lists or options.coverage):
            raise InputError(
                "Choose either all lists as observed, or a common number of lists or coverage."
            )
        self.options, self.progress = options, progress
        self.concepts, self.types = dataset.concepts, dataset.categories
        self.keys = sorted(
            _chosen(dataset, options.only),
            key=lambda key: (alphabetical(key.concept), alphabetical(key.group)),
        )
        self.as_given = {key: dataset.samples[key] for key in self.keys}
        self.groups = sorted({key.group for key in self.keys}, key=alphabetical)
        self.key_columns = ["concept", "group"] if any(self.groups) else ["concept"]
        self._remembered: dict[Any, Any] = {}

    @cached_property
    def tallies(self) -> dict[SampleKey, tuple[list[int], int]]:
        """Each sample's frequencies, the highest first, and its T."""
        tallied = ((key, *tally(lists.values())) for key, lists in self.as_given.items())
        return {key: (sorted(found, reverse=True), T) for key, found, T in tallied}

    @cached_property
    def lists(self) -> dict[SampleKey, Lists]:
        """Each sample's lists by participant, in order of their content."""
        return {
            key: {name: lists[name] for _, name in sorted(_contents(lists))}
            for key, lists in self.as_given.items()
        }

    @cached_property
    def renamed_lists(self) -> dict[SampleKey, Lists]:
        """The lists, with each participant named by their rank in order of all that they listed."""
        listed = defaultdict(list)
        for number, (key, lists) in enumerate(self.as_given.items()):
            for content, name in _contents(lists):
                listed[key.group, name].append((number, content))
        ranks = {who: f"{n:08}" for n, who in enumerate(sorted(listed, key=listed.__getitem__))}
        return {
            key: {ranks[key.group, name]: codes for name, codes in lists.items()}
            for key, lists in self.as_given.items()
        }

    @cached_property
    def counts(self) -> dict[SampleKey, Counts]:
        return {key: count(*tallied) for key, tallied in self.tallies.items()}

    @cached_property
    def unreviewed(self) -> int:
        return sum(codes.count(None) for own in self.as_given.values() for codes in own.values())

    def frequencies(self, key: SampleKey) -> Counter[Any]:
        """Each code's frequency. An unreviewed response is a code of its own."""
        return Counter(
            code
            for codes in self.lists[key].values()
            for code in dict.fromkeys(object() if code is None else code for code in codes)
        )

    def cells(self, key: SampleKey) -> list[str]:
        """What goes in `key_columns`."""
        return [key.concept, key.group][: len(self.key_columns)]

    def seed(self, key: SampleKey) -> list[int]:
        """A random stream of the sample's own, whichever other samples there are."""
        return [self.options.seed, crc32(repr(self.tallies[key]).encode())]

    def remember(self, question: Any, answer: Callable[[], Item]) -> Item:
        if question not in self._remembered:
            self._remembered[question] = answer()
        return self._remembered[question]

    def track(self, items: Collection[Item], start: float = 0, end: float = 1) -> Iterator[Item]:
        """The items, reporting progress from `start` to `end`."""
        for done, item in enumerate(items, 1):
            yield item
            self.progress(start + (end - start) * done / len(items))


def _contents(lists: Lists) -> Iterator[tuple[tuple[list[int], list[str]], str]]:
    """Each list's sort key, and its participant. Codes' names only break ties, so that renaming a
    code seldom changes the order."""
    frequencies = Counter(code for codes in lists.values() for code in set(codes) - {None})
    folded = {code: fold(code or "") for code in [*frequencies, None]}
    for name, codes in lists.items():
        yield ([frequencies[code] for code in codes], [folded[code] for code in codes]), name


def label(key: SampleKey) -> str:
    return f"{key.concept} ({key.group})" if key.group else key.concept


def keep(
    keys: Collection[SampleKey], fit: Callable[[SampleKey], Any], lack: str, result: Result
) -> list[SampleKey]:
    """The samples that are `fit`. The others are named in a note that says what they `lack`."""
    kept = [key for key in keys if fit(key)]
    if not kept:
        raise InputError(f"There is nothing to analyse: every sample has {lack}.")
    if left := [label(key) for key in keys if not fit(key)]:
        result.notes.append(f"Left out, with {lack}: {named(left)}.")
        amount = counted(len(left), "sample" if any(key.group for key in keys) else "concept")
        were = "were" if left[1:] else "was"
        result.caveats.append(f"{amount} with {lack} ({named(left, 5)}) {were} left out")
    return kept


def by_group(keys: Collection[SampleKey]) -> dict[str, list[SampleKey]]:
    groups = sorted({key.group for key in keys}, key=alphabetical)
    return {group: [key for key in keys if key.group == group] for group in groups}


def with_types(dataset: Dataset, types: Mapping[str, str]) -> Dataset:
    """The dataset with its concepts' categories taken from a concept list."""
    found = look_up(dataset.concepts, {concept: kind for concept, kind in types.items() if kind})
    if not found:
        raise InputError("The list of types gives a category to none of these concepts.")
    return replace(dataset, categories=found)


def side_by_side(studies: list[tuple[str, Dataset]]) -> Dataset:
    """Two named studies as groups of one dataset, their concepts and codes matched by name."""
    spellings: dict[tuple[str, str], str] = {}

    def spelt(kind: str, name: str) -> str:
        return spellings.setdefault((kind, fold(name)), name)

    merged, codebooks = Dataset([]), []
    alike = len({fold(name) for name, _ in studies}) < len(studies)
    for number, (name, study) in enumerate(studies, 1):
        name = f"{name} {number}" if alike else name
        groups = {group: f"{name}: {group}" for group in study.groups}
        concepts = {concept: spelt("concept", concept) for concept in study.concepts}
        codes = {c: spelt("code", c) for c in {r.code for r in study.responses} if c is not None}
        codebooks.append(set(codes.values()))
        merged.responses += [
            r._replace(
                group=groups.get(r.group, name),
                concept=concepts[r.concept],
                code=None if r.code is None else codes[r.code],
            )
            for r in study.responses
        ]
        for concept, category in study.categories.items():
            merged.categories.setdefault(spelt("concept", concept), spelt("type", category))
    shared = (
        f"The studies share {len(set.intersection(*codebooks)):,} of "
        f"{counted(len(set.union(*codebooks)), 'code')}. Codes are matched by name, so agreement "
        "between studies is meaningful only if they use one codebook."
    )
    merged.notes.append(shared)
    merged.caveats.append(f"Two studies were treated as groups. {shared}")
    return merged


def _chosen(dataset: Dataset, only: Collection[str]) -> list[SampleKey]:
    if not any(dataset.samples.values()):
        raise InputError("There are no lists to analyse yet.")
    known = {fold(key.concept) for key in dataset.samples}
    if unknown := [name for name in only if fold(name) not in known]:
        raise InputError(f"There are no lists for {named(f'“{name}”' for name in unknown)}.")
    wanted = set(map(fold, only)) or known
    return [key for key in dataset.samples if fold(key.concept) in wanted]
