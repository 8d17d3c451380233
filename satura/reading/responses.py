"""Read a file of responses, in any shape, for every command and the upload page."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from coding.normalise import tidy
from satura.dataset import Dataset
from satura.progress import Progress
from satura.reading import qualtrics, shapes
from satura.reading.grids import Source, open_grids
from satura.reading.layout import Sheet, find_sheet, head_column
from satura.reading.options import FileError, ReadOptions
from satura.reading.records import (
    Records,
    build_dataset,
    check_missing_codes,
    check_padding,
    split_lists,
)

TEXT_IS_CODE = "The file has no code column, so each response's text is taken as its code."


class Layout(NamedTuple):
    """Where a file's responses are. Nothing is checked until `records` is read."""

    shape: str
    sheet: Sheet
    records: Iterator[shapes.Record]


def read_dataset(
    source: Source,
    options: ReadOptions | None = None,
    *,
    need_participants: bool = True,
    progress: Progress | None = None,
) -> Dataset:
    """The responses in a CSV, TSV or Excel file, given as a path or as its bytes.

    Blank cells of a code column are unreviewed. With no code column the text is the code. Raises
    InputError, naming rows and causes, for a file that is faulty or ambiguous.
    """
    options = options or ReadOptions()
    layout = find_layout(source, options)
    name = "concept" if isinstance(source, bytes) else Path(source).stem
    return read_layout(layout, options, name, need_participants, progress)


def find_layout(source: Source, options: ReadOptions) -> Layout:
    grids = open_grids(source, options)
    if export := qualtrics.find_export(grids, options):
        return Layout("a Qualtrics export", export.sheet, qualtrics.from_export(export))
    sheet = find_sheet(grids, shapes.ROLES, options, usual_name="responses")
    lines = sheet.grid if sheet.grid.sheet else grids[-1]
    if len(sheet.roles) < 2 and shapes.is_anthropac(lines):
        whole = Sheet(lines, 0, [], notes=sheet.notes)
        return Layout("an ANTHROPAC free list", whole, shapes.from_anthropac(lines))
    shapes.drop_suggested_codes(sheet)
    chosen = "," in options.columns.get("response", "") and len(sheet.roles["response"]) > 1
    wide = chosen or shapes.is_wide(sheet)
    shape = "a row for each list" if wide else "a row for each response, or a list in each cell"
    return Layout(shape, sheet, _from_table(sheet, options, wide))


def read_layout(
    layout: Layout,
    options: ReadOptions,
    name: str,
    need_participants: bool = True,
    progress: Progress | None = None,
) -> Dataset:
    """`name` is the file's, which names the concept of a free list unless the options do."""
    sheet, notes = layout.sheet, layout.sheet.notes
    if need_participants and sheet.columns:
        _require_participants(sheet)
    records = Records(_reporting(layout, progress) if progress else layout.records)
    if "concept" not in sheet.roles and not any(records.cells["concept"]):
        records.cells["concept"] = [options.concept or name] * len(records.rows)
        if not options.concept:
            notes.append(f"The file names no concept, so the concept is named after it: “{name}”.")
    records.unify_names(options)
    if "participant" in sheet.roles or not sheet.columns or options.split:
        records = split_lists(records, options, notes)
    if len(sheet.roles.get("response", sheet.roles.get("code", []))) > 1:
        check_padding(records)
    check_missing_codes(records)
    text_is_code = "code" not in sheet.roles
    dataset = build_dataset(records, _required_roles(records, need_participants), text_is_code)
    if not dataset.responses:
        raise FileError("The file holds no responses.")
    dataset.notes += [*notes, *_remarks(sheet, records, dataset), *[TEXT_IS_CODE] * text_is_code]
    return dataset


def _required_roles(records: Records, need_participants: bool) -> list[str]:
    """A group column with nothing in it is no fault, but one with gaps is."""
    if not need_participants:
        return ["concept"]
    return ["concept", "participant", *["group"] * any(records.cells["group"])]


def _require_participants(sheet: Sheet) -> None:
    if "participant" not in sheet.roles:
        raise FileError(
            "There is no participant column. Estimates count the lists that hold each property, so "
            f"they need to know whose list each response is in. {sheet.describe()}",
            "Name the column with --column participant=NAME (or its number, and --header-row 0 if "
            "the file has no header). A file without one still serves `satura suggest`.",
            head_column("participant"),
        )


def _from_table(sheet: Sheet, options: ReadOptions, wide: bool) -> Iterator[shapes.Record]:
    if not tidy(options.concept or ""):
        sheet.require("concept")
    if "code" not in sheet.roles:
        sheet.require("response")
    elif not wide and len(sheet.roles.get("response", [])) > 1:
        del sheet.roles["response"][1:]
        sheet.notes.append(f"The text is read from “{sheet.columns[sheet.roles['response'][0]]}”.")
    sheet.require_single(*(r for r in sheet.roles if not (wide and r in ("response", "code"))))
    chosen = "response" in options.columns
    yield from shapes.from_wide_rows(sheet) if wide else shapes.from_rows(sheet, chosen)


def _reporting(layout: Layout, progress: Progress) -> Iterator[shapes.Record]:
    for count, record in enumerate(layout.records):
        if count % 20_000 == 0:
            progress(min(1, record[0] / layout.sheet.grid.height))
        yield record


def _remarks(sheet: Sheet, records: Records, dataset: Dataset) -> Iterator[str]:
    if (group := sheet.index("group")) is not None and sheet.columns[group].lower() != "group":
        yield f"Groups are read from the column “{sheet.columns[group] or group + 1}”."
    names = set(records.cells["participant"])
    if (ids := sheet.index("participant")) is not None and len(names) == len(records.rows) > 2:
        yield f"Each row is read as another person, since “{sheet.columns[ids]}” never repeats."
    if unread := shapes.unread_beside_responses(sheet):
        yield f"The column “{unread}”, beside the responses, is not read as one of them."
    if twins := sorted(name for name in names if name != name.lower() and name.lower() in names):
        yield f"“{twins[0]}” and “{twins[0].lower()}” are read as two participants."
    codes = {response.code for response in dataset.responses}
    if twins := sorted(code for code in codes if code and code[-1] in ".,;" and code[:-1] in codes):
        yield f"“{twins[0]}” and “{twins[0][:-1]}” are read as two codes."
    if unreviewed := sum(r.code is None and not r.invalid for r in dataset.responses):
        yield f"Responses with no code, which are unreviewed: {unreviewed:,}."
