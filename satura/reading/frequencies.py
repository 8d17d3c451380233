"""Read published norms: a row for each property of a concept, with its production frequency."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from satura.dataset import Dataset, Frequencies, SampleKey
from satura.formats import named
from satura.progress import Progress
from satura.reading.code_types import named_column, read_code_types
from satura.reading.grids import Source
from satura.reading.header import Sheet
from satura.reading.options import FileError, Problems, ReadOptions
from satura.reading.proposal import find_layout
from satura.reading.records import read_position, spellings
from satura.reading.responses import read_layout

FREQUENCY_NAMES = ("frequency", "productionfrequency", "prodfreq", "freq", "pf", "count")
LISTS_NAMES = ("lists", "t", "nlists", "nparticipants", "nsubjects", "samplesize", "n")
MOST_LISTS = 100_000


class _Row(NamedTuple):
    number: int
    group: str
    concept: str
    category: str
    code: str
    frequency: str
    lists: str


def read_lists_or_frequencies(
    source: Source, options: ReadOptions, progress: Progress | None = None
) -> Dataset:
    """For an analysis. A file with a column of frequencies and none of participants is norms."""
    layout = find_layout(source, options)
    sheet = layout.sheet
    counted = {named_column(sheet, "lists", LISTS_NAMES, options)}
    has_people = options.person_per or set(sheet.roles.get("participant", [])) - counted
    if has_people or _frequency_column(sheet, options) is None:
        name = "concept" if isinstance(source, bytes) else Path(source).stem
        return read_layout(layout, options, name, progress=progress)
    sheet.assign(("concept", "response", "code", "group", "category"), options)
    return read_frequencies(sheet, options)


def _frequency_column(sheet: Sheet, options: ReadOptions) -> int | None:
    return named_column(sheet, "frequency", FREQUENCY_NAMES, options)


def read_frequencies(sheet: Sheet, options: ReadOptions) -> Dataset:
    rows = list(_rows(sheet, options))
    groups, concepts, categories, codes = (
        spellings(getattr(row, role) for row in rows)
        for role in ("group", "concept", "category", "code")
    )
    dataset, problems, repeated = Dataset([]), Problems(), []
    for row in rows:
        key, code = SampleKey(groups[row.group], concepts[row.concept]), codes[row.code]
        y, T = read_position(row.frequency), read_position(row.lists)
        table = dataset.published.get(key) or Frequencies(T or 0, Counter())
        if not (key.concept and code):
            problems.add(row.number, "it lacks its concept or its property.")
        elif y is None:
            problems.add(row.number, f"the frequency “{row.frequency[:40]}” is not a whole number.")
        elif not T or T > MOST_LISTS:
            problems.add(row.number, f"“{row.lists[:40]}” is not a number of lists.")
        elif T != table.T:
            problems.add(
                row.number, f"it has {T} lists, and an earlier row of its concept {table.T}."
            )
        elif y > T:
            problems.add(row.number, f"the frequency {y} is more than the {T} lists.")
        elif y:
            repeated += [f"{code} ({key.concept})"] * (code in table.of_codes)
            table.of_codes[code] = min(table.of_codes[code] + y, T)
            dataset.published[key] = table
            if categories[row.category]:
                dataset.categories.setdefault(key.concept, categories[row.category])
    problems.check()
    if not dataset.published:
        raise FileError("The file holds no frequencies.")
    dataset.code_types = read_code_types(sheet, options, set(codes.values()))
    dataset.notes += ["The file is read as a table of production frequencies.", *sheet.notes]
    if repeated:
        dataset.notes.append(f"These have two rows, which are added up: {named(repeated)}.")
    return dataset


def _rows(sheet: Sheet, options: ReadOptions) -> Iterator[_Row]:
    lists = None if options.lists_each else named_column(sheet, "lists", LISTS_NAMES, options)
    if lists is None and not options.lists_each:
        raise FileError(
            "The file has frequencies, but does not say of how many lists. Add a column headed "
            "“lists”, with the number of people who described each concept.",
            "Or give one number for all with --lists-each N.",
        )
    for role, at in (("frequency", _frequency_column(sheet, options)), ("lists", lists)):
        sheet.roles = {
            name: own for name, each in sheet.roles.items() if (own := [i for i in each if i != at])
        }
        if at is not None:
            sheet.roles[role] = [at]
    label = "code" if "code" in sheet.roles else "response"
    sheet.require(label)
    if not options.concept:
        sheet.require("concept")
    sheet.require_single("concept", label, "group")
    roles = ("group", "concept", "category", label, "frequency", "lists")
    absent = {"concept": options.concept or "", "lists": str(options.lists_each)}
    columns = [(sheet.index(role), absent.get(role, "")) for role in roles]
    above = None
    for number, cells in sheet.rows():
        row = _Row(number, *(text if at is None else cells[at] for at, text in columns))
        if options.fill_down and above and not row.concept.strip():
            row = row._replace(group=above.group, concept=above.concept, lists=above.lists)
        above = row
        if row.concept.strip() not in options.leave_out:
            yield row._replace(concept=options.rename.get(row.concept.strip(), row.concept))
