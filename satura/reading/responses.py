"""Read a file of responses, in any layout, for every command and the import page."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from satura.dataset import Dataset
from satura.progress import Progress
from satura.reading import lists
from satura.reading.code_types import read_code_types
from satura.reading.grids import Source
from satura.reading.layout import Layout, Record
from satura.reading.options import Choice, FileError, ReadOptions
from satura.reading.proposal import EACH_COLUMN, find_layout
from satura.reading.records import Records, build_dataset, spellings

TEXT_IS_CODE = "The file has no code column, so each response's text is taken as its code."
EACH_ROW = Choice("Each row is one person’s", {"person_per": "row"})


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


def read_layout(
    layout: Layout,
    options: ReadOptions,
    name: str,
    need_participants: bool = True,
    progress: Progress | None = None,
) -> Dataset:
    """`name` is the file's, which names the concept if nothing else does."""
    sheet, notes = layout.sheet, layout.sheet.notes
    if layout.doubt:
        raise layout.doubt
    if need_participants and not layout.person_per:
        choices = [EACH_ROW, *[EACH_COLUMN] * (len(sheet.roles.get("response", [])) > 1)]
        choices += [sheet.choice("participant", [at]) for at in sheet.unassigned()[:3]]
        sheet.require("participant", choices, "Satura must know whose list each response is in.")
    found = layout.records(options)
    records = Records(_reporting(found, sheet.grid.height, progress) if progress else found)
    if layout.has_json:
        records = Records(lists.unpack_forms(records, "concept" in sheet.roles, notes))
    if "concept" not in sheet.roles and not any(records.cells["concept"]):
        records.cells["concept"] = [name] * len(records.rows)
        notes.append(f"The file names no concept, so the concept is named after it: “{name}”.")
    layout.concepts = [*filter(None, dict.fromkeys(spellings(records.cells["concept"]).values()))]
    records.unify_names(options, notes)
    records = _into_lists(records, layout, options)
    required = ["concept", "participant", *["group"] * any(records.cells["group"])]
    text_is_code = "code" not in sheet.roles
    dataset = build_dataset(records, required if need_participants else ["concept"], text_is_code)
    if not dataset.responses:
        raise FileError("The file holds no responses.")
    dataset.code_types = read_code_types(sheet, options, (r.code for r in dataset.responses))
    dataset.answers = _answers(layout, records, options)
    dataset.notes += [*notes, *_remarks(layout, records, dataset), *[TEXT_IS_CODE] * text_is_code]
    return dataset


def _into_lists(records: Records, layout: Layout, options: ReadOptions) -> Records:
    notes = layout.sheet.notes
    # In Satura's own export each row is one response, whatever it looks like.
    statuses = set(records.cells["status"])
    if statuses <= {"coded", "invalid", "unreviewed"} and not (options.split or options.missing):
        return records
    has_owners = any(records.cells["participant"])
    lists.drop_missing(records, options)
    split = lists.split_lists(records, options, notes) if has_owners or options.split else records
    if split is not records:
        lists.drop_missing(records := split, options)
    lists.check_names(records, options)
    if has_owners:
        lists.settle_repeats(records, options, notes)
    return records


def _reporting(records: Iterator[Record], height: int, progress: Progress) -> Iterator[Record]:
    for count, (row, texts) in enumerate(records):
        if count % 20_000 == 0:
            progress(min(1, row / height))
        yield row, texts


def _answers(
    layout: Layout, records: Records, options: ReadOptions
) -> dict[tuple[str, str], dict[str, str]]:
    """Each participant's first filled cell in each background column."""
    sheet, answers = layout.sheet, dict[tuple[str, str], dict[str, str]]()
    if not (columns := sheet.roles.get("background")):
        return answers
    prompts = [(sheet.labels or sheet.columns)[at] or f"column {at + 1}" for at in columns]
    cells = map(layout.background.__getitem__, records.rows)
    people = zip(records.cells["group"], records.cells["participant"], strict=True)
    for person, texts in dict.fromkeys(zip(people, cells, strict=True)):
        for prompt, text in zip(prompts, map(str.strip, texts), strict=True):
            if text not in ("", "NA", *options.missing):
                answers.setdefault(person, {}).setdefault(prompt, text)
    return answers


def _remarks(layout: Layout, records: Records, dataset: Dataset) -> Iterator[str]:
    sheet = layout.sheet
    if (group := sheet.index("group")) is not None and sheet.columns[group].lower() != "group":
        yield f"Groups are read from the column {sheet.quoted([group])}."
    names = set(records.cells["participant"])
    if "participant" in sheet.roles and len(names) == len(records.rows) > 2:
        ids = sheet.quoted(sheet.roles["participant"])
        yield f"Each row is read as another person, since {ids} never repeats."
    elif layout.person_per == "row":
        yield "Each row is read as another person’s."
    boxes = sheet.roles.get("response", [])
    after = [
        at for at in sheet.unassigned() if at - 1 in boxes and sheet.columns[at][-1:].isdigit()
    ]
    if after and len(layout.questions) == 1 < len(boxes):
        yield f"The column {sheet.quoted(after)}, beside the responses, is not read as one of them."
    lists_read, runs = len(set(records.owners())), sum(1 for _ in groupby(records.owners()))
    if all(names) and lists_read < runs < len(records.rows) / 3:
        yield "Some lists stand in several places in the file, and their parts are joined."
    if twins := sorted(name for name in names if name != name.lower() and name.lower() in names):
        yield f"“{twins[0]}” and “{twins[0].lower()}” are read as two participants."
    if sheet.labels and "Finished" in sheet.columns:
        at = sheet.columns.index("Finished")
        kept = {cells[at].strip() for _, cells in sheet.rows() if not layout.is_skipped(cells)}
        if any(text.lower().startswith(("0", "f")) for text in kept):  # False, Falso, Faux
            yield "Unfinished surveys are kept. To leave them out, skip rows by their “Finished”."
    if unreviewed := sum(r.code is None and not r.invalid for r in dataset.responses):
        yield f"Responses with no code, which are unreviewed: {unreviewed:,}."
