"""A Qualtrics export: a row for each participant, and a question for each concept.

Below the columns' names come a row of question texts and a row of internal ids.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from coding.normalise import fold, tidy
from satura.reading.grids import Grid
from satura.reading.layout import NUMBER, Sheet, top_rows
from satura.reading.options import FileError, ReadOptions
from satura.reading.shapes import Record

IMPORT_ID = re.compile(r"""\s*\{\s*["']ImportId["']\s*:\s*["']([^"']*)""", re.IGNORECASE)
# Loop & Merge puts the loop's number first. A form's boxes are numbered; an essay box is TEXT.
BOX = re.compile(r"((?:\d+_)?Q(?:ID)?\d+)(?:_(\d+))?(_TEXT)?", re.IGNORECASE)
BOX_LABEL = re.compile(r"(.*) [-–—] .*")
NOT_PARTICIPANTS = {"survey preview", "survey test", "spam", "preview", "test", "1", "2", "8"}


class Export(NamedTuple):
    sheet: Sheet
    labels: list[str]
    ids: list[str]


class Question(NamedTuple):
    concept: str
    boxes: list[int]


def find_export(grids: list[Grid], options: ReadOptions) -> Export | None:
    exports = [export for grid in grids if (export := _headers(grid))]
    if len(exports) > 1 and exports[0].sheet.grid.sheet:
        raise FileError("Several sheets hold a Qualtrics export.", "Choose with --sheet NAME.")
    if not exports:
        return None
    sheet, _, ids = exports[0]
    sheet.assign(("participant", "group", "response"), options)
    if "participant" not in options.columns:
        names = [(fold(name), id_) for name, id_ in zip(sheet.columns, ids, strict=True)]
        own = [
            i for i, (name, id_) in enumerate(names) if name == "responseid" or id_ == "_recordId"
        ]
        sheet.roles |= {"participant": own} if own else {}
    if not options.columns.get("response"):
        sheet.roles.pop("response", None)
    return exports[0]


def from_export(export: Export) -> Iterator[Record]:
    sheet = export.sheet
    sheet.require("participant")
    sheet.require_single("participant", "group")
    rows = _participants(sheet)
    questions = _questions(export, [cells for _, cells in rows])
    participant, group = sheet.roles["participant"][0], sheet.index("group")
    sheet.roles["response"] = [box for question in questions for box in question.boxes]
    for number, cells in rows:
        owner = cells[participant], "" if group is None else cells[group]
        for concept, boxes in questions:
            for text in filter(None, (cells[box] for box in boxes)):
                yield number, (*owner, concept, text, "", "", "", "")


def _headers(grid: Grid) -> Export | None:
    rows = top_rows(grid, 10)
    for at, (number, cells) in enumerate(rows):
        if at >= 2 and sum(bool(IMPORT_ID.match(cell)) for cell in cells) > 1:
            ids = [match[1] if (match := IMPORT_ID.match(cell)) else "" for cell in cells]
            return _export(Sheet(grid, number, rows[at - 2][1]), rows[at - 1][1], ids)
    for (_, names), (number, labels) in pairwise(rows):
        # People often delete the row of ids.
        if "responseid" in map(fold, names) and "response id" in map(fold, labels):
            return _export(Sheet(grid, number, names), labels, names)
    return None


def _export(sheet: Sheet, labels: list[str], ids: list[str]) -> Export:
    width = len(sheet.columns)
    sheet.columns = list(map(tidy, sheet.columns))
    sheet.notes += filter(None, [sheet.grid.note])
    return Export(sheet, *([*map(tidy, row), *[""] * width][:width] for row in (labels, ids)))


def _participants(sheet: Sheet) -> list[tuple[int, list[str]]]:
    names = list(map(fold, sheet.columns))
    kinds = [i for i, name in enumerate(names) if name in ("status", "distributionchannel")]
    rows = list(sheet.rows())
    real = [row for row in rows if not any(fold(row[1][i]) in NOT_PARTICIPANTS for i in kinds)]
    if len(real) < len(rows):
        sheet.notes.append(f"Rows left out as previews, tests or spam: {len(rows) - len(real)}.")
    if "finished" in names:
        at = names.index("finished")
        if unfinished := sum(fold(cells[at]) in ("false", "0") for _, cells in real):
            sheet.notes.append(f"Unfinished surveys, whose lists are kept: {unfinished}.")
    return real


def _questions(export: Export, rows: list[list[str]]) -> list[Question]:
    sheet, labels, ids = export
    chosen = sheet.roles.get("response")
    numbered: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for index in chosen or range(len(ids)):
        if box := BOX.fullmatch(ids[index]):
            numbered[box[1].upper()].append((int(box[2] or 0), index))
        elif chosen:
            numbered[ids[index]].append((0, index))
    asked = [_in_shown_order([i for _, i in sorted(boxes)], labels) for boxes in numbered.values()]
    lists = [boxes for boxes in asked if chosen or _holds_lists(boxes, labels, rows)]
    if not lists:
        raise FileError(
            "No question of this Qualtrics export has numbered text boxes, or lists with one "
            "response to a line.",
            "Name the lists' columns with --column response=Q1,Q2.",
        )
    if others := [sheet.columns[boxes[0]] for boxes in asked if boxes not in lists]:
        sheet.notes.append(f"Questions left out, as they hold no lists: {', '.join(others)}.")
    texts = [BOX_LABEL.sub(r"\1", labels[b[0]]) if len(b) > 1 else labels[b[0]] for b in lists]
    concepts = _without_shared_wording(texts)
    if len(concepts) > 1 and len(set(map(fold, concepts))) == 1:
        raise FileError(
            f"Every question reads “{texts[0][:80]}”, so the concepts cannot be told apart. "
            "Write each concept's name in the second row, above its boxes."
        )
    if concepts != texts:
        sheet.notes.append(
            f"Concepts are named from the questions: “{texts[0]}” is “{concepts[0]}”."
        )
    return list(map(Question, concepts, lists))


def _in_shown_order(boxes: list[int], labels: list[str]) -> list[int]:
    """Ids give the order in which boxes were made; their labels, that in which they were shown."""
    return sorted(boxes, key=lambda box: _box_number(labels[box]) or 0)


def _box_number(label: str) -> int | None:
    match = re.search(r"(\d{1,4})\W{0,3}$", label)
    return int(match[1]) if match else None


def _holds_lists(boxes: list[int], labels: list[str], rows: list[list[str]]) -> bool:
    answers = [text for cells in rows for box in boxes if (text := cells[box].strip())]
    if len(boxes) == 1:
        return 2 * sum("\n" in text or "\r" in text for text in answers) > len(answers)
    alike = len({labels[box] for box in boxes}) == 1
    series = alike or all(_box_number(labels[box]) is not None for box in boxes)
    return series and not (answers and all(map(NUMBER.fullmatch, answers)))


def _without_shared_wording(texts: list[str]) -> list[str]:
    """Drop an instruction that every question repeats. Two shared words may be part of a name."""
    words = [text.split() for text in texts]
    if len(set(texts)) < 2:
        return texts
    start, end = (_shared([question[::step] for question in words]) for step in (1, -1))
    names = [" ".join(text[start : len(text) - end]).strip("\"'“”«».:?¿") for text in words]
    return names if start + end > 2 and all(names) else texts


def _shared(questions: list[list[str]]) -> int:
    columns = zip(*questions, strict=False)
    return len(list(takewhile(lambda words: len(set(words)) == 1, columns)))
