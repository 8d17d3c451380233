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

from coding.normalise import fold, tidy
from estimators.counts import Counts, count, tally
from satura.analysis.lookup import look_up
from satura.analysis.options import Options
from satura.analysis.results import Result
from satura.dataset import Dataset, Frequencies, SampleKey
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
        self.code_types = dataset.code_types
        self.left_out = _of_types(dataset.code_types, options.without_type)
        self._dataset = dataset
        self.groups = sorted({key.group for key in self.keys}, key=alphabetical)
        self.key_columns = ["concept", "group"] if any(self.groups) else ["concept"]
        self._remembered: dict[Any, Any] = {}

    @cached_property
    def as_given(self) -> dict[SampleKey, Lists]:
        """Each sample's lists by participant, without the types that are left out."""
        if self._dataset.published:
            raise InputError("This analysis needs each person’s list, and not only frequencies.")
        return {key: self._without_left_out(key) for key in self.keys}

    def _without_left_out(self, key: SampleKey) -> Lists:
        lists = self._dataset.samples.get(key, {})
        if not self.left_out:
            return lists
        kept = {name: [c for c in own if c not in self.left_out] for name, own in lists.items()}
        return {name: codes for name, codes in kept.items() if codes}

    def whole_lists(self, key: SampleKey) -> Collection[list[str | None]]:
        """With the properties of every type. Published frequencies have none."""
        return self._dataset.samples.get(key, {}).values()

    @cached_property
    def sizes(self) -> dict[SampleKey, int]:
        """The T of the norms, which includes the lists that hold only types left out."""
        tables = self._dataset.published
        return {k: tables[k].T if k in tables else len(self.whole_lists(k)) for k in self.keys}

    @cached_property
    def coded(self) -> dict[SampleKey, dict[str, int]]:
        """Each sample's codes with their frequencies, the highest first."""
        tables, found = self._dataset.published, {}
        for key in self.keys:
            listed = (c for codes in self.whole_lists(key) for c in set(codes) if c is not None)
            counts = tables[key].of_codes if key in tables else Counter(listed)
            order = sorted((-y, alphabetical(code), code) for code, y in counts.items())
            found[key] = {code: -y for y, _, code in order if code not in self.left_out}
        return found

    @cached_property
    def published_from(self) -> int:
        """The cut-off that a table of frequencies was published with; 1 for lists."""
        tables = self._dataset.published.values()
        return min((min(table.of_codes.values()) for table in tables), default=1)

    def wordings(self, key: SampleKey) -> dict[str, list[tuple[str, int]]]:
        """How each code was worded, and in how many responses, the commonest first."""
        listings = self._dataset.listings.get(key, {}).values()
        typed = Counter((r.code, r.text) for own in listings for r in own if r.code is not None)
        counts: Counter[tuple[str, str]] = Counter()
        spelt: dict[str, str] = {}
        for (code, text), amount in sorted(typed.items(), key=lambda item: (-item[1], item[0])):
            counts[code, spelt.setdefault(fold(text), tidy(text))] += amount
        found = defaultdict(list)
        for (code, text), amount in counts.most_common():
            found[code].append((text, amount))
        return found

    @cached_property
    def tallies(self) -> dict[SampleKey, tuple[list[int], int]]:
        """Each sample's frequencies, the highest first, and its T."""
        if self.published_from > 1:
            raise InputError(
                "This analysis needs the rare properties, and the table has only those of "
                f"{self.published_from} or more lists."
            )
        if self._dataset.published:
            return {
                key: (list(self.frequencies(key).values()), self.sizes[key]) for key in self.keys
            }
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
        return sum(map(self._unreviewed_in, self.keys))

    def _unreviewed_in(self, key: SampleKey) -> int:
        return sum(codes.count(None) for codes in self.whole_lists(key))

    def share_unreviewed(self, keys: Collection[SampleKey]) -> float:
        responses = sum(len(codes) for key in keys for codes in self.whole_lists(key))
        return sum(map(self._unreviewed_in, keys)) / max(responses, 1)

    def frequencies(self, key: SampleKey) -> Counter[Any]:
        """Each code's frequency, the highest first. An unreviewed response is a code of its own."""
        found: Counter[Any] = Counter(self.coded[key])
        found.update(object() for _ in range(self._unreviewed_in(key)))
        return found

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
        used = {r.code for r in study.responses}.union(
            *(t.of_codes for t in study.published.values())
        )
        codes = {code: spelt("code", code) for code in used if code is not None}
        codebooks.append(set(codes.values()))
        merged.responses += [
            r._replace(
                group=groups.get(r.group, name),
                concept=concepts[r.concept],
                code=None if r.code is None else codes[r.code],
            )
            for r in study.responses
        ]
        for key, (T, found) in study.published.items():
            renamed = Frequencies(T, Counter({codes[code]: y for code, y in found.items()}))
            merged.published[SampleKey(groups.get(key.group, name), concepts[key.concept])] = (
                renamed
            )
        for code, kind in study.code_types.items():
            merged.code_types.setdefault(spelt("code", code), spelt("code type", kind))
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
    if not (dataset.published or any(dataset.samples.values())):
        raise InputError("There are no lists to analyse yet.")
    keys = [*dataset.samples, *dataset.published]
    if not only:
        return keys
    wanted = look_up({key.concept for key in keys}, {name: fold(name) for name in only})
    found = set(wanted.values())
    if unknown := [name for name in only if fold(name) not in found]:
        raise InputError(f"There are no lists for {named(f'“{name}”' for name in unknown)}.")
    return [key for key in keys if key.concept in wanted]


def _of_types(code_types: Mapping[str, str], kinds: Collection[str]) -> set[str]:
    """The codes that have one of these types."""
    known = {fold(kind): kind for kind in sorted(set(code_types.values()))}
    if unknown := [f"“{kind}”" for kind in kinds if fold(kind) not in known]:
        there = f"The types are: {named(known.values(), 20)}." if known else "No code has a type."
        raise InputError(f"There is no type {named(unknown)} to leave out. {there}")
    names = {known[fold(kind)] for kind in kinds}
    return {code for code, kind in code_types.items() if kind in names}


def shares_of(dataset: Dataset) -> dict[str, dict[str, float]]:
    """A dataset as earlier norms: each concept's properties with their shares, groups pooled."""
    samples = Samples(dataset, Options())
    found: defaultdict[str, Counter[str]] = defaultdict(Counter)
    lists: Counter[str] = Counter()
    for key in samples.keys:
        found[key.concept].update(samples.coded[key])
        lists[key.concept] += samples.sizes[key]
    return {c: {code: y / lists[c] for code, y in own.items()} for c, own in found.items() if own}
