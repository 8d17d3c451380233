"""A layout says which cells of a table hold lists, whose they are, and for which concept."""

import ast
import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from operator import itemgetter

from satura.reading.grids import Row
from satura.reading.header import Sheet
from satura.reading.options import FileError, ReadOptions
from satura.reading.questions import Question

FIELDS = (
    *("participant", "group", "concept", "response", "code"),
    *("position", "status", "category", "list"),
)
# A row's number, and one response's text for each of FIELDS.
Record = tuple[int, tuple[str, ...]]


@dataclass
class Layout:
    """`person_per` says whose a list is where no column does. `doubt` is left to the user."""

    sheet: Sheet
    questions: list[Question] = field(default_factory=list)
    person_per: str | None = None
    skipped: dict[int, re.Pattern[str]] = field(default_factory=dict)
    has_json: bool = False
    doubt: FileError | None = None
    # Filled while the records are read: the concepts' own names, and each row's background cells.
    concepts: list[str] = field(default_factory=list)
    background: dict[int, tuple[str, ...]] = field(default_factory=dict)

    def is_skipped(self, cells: list[str]) -> bool:
        return any(pattern.fullmatch(cells[at].strip()) for at, pattern in self.skipped.items())

    def records(self, options: ReadOptions) -> Iterator[Record]:
        """One record for each filled box of each row."""
        roles, width = self.sheet.roles, len(self.sheet.columns)
        # What headings say is added to each row, so that every field of a record is a cell.
        blank, owner, named = width, width + 1, ["", ""]
        boxes = []
        for turn, question in enumerate(self.questions):
            at = {role: roles.get(role, [blank])[0] for role in FIELDS}
            at["participant"] = width + len(named) if question.participant else owner
            column = question.concept_column
            at["concept"] = width + len(named) + 1 if column is None else column
            at["list"] = roles.get("list", [width + len(named) + 2])[0]
            named += [question.participant, question.concept, str(turn)]
            if max(len(question.boxes), len(question.codes)) > 1:
                at["position"] = blank
            for text, code in zip_longest(question.boxes, question.codes, fillvalue=blank):
                pick = itemgetter(*(at | {"response": text, "code": code}).values())
                boxes.append((text, code, pick))
        ids, about = roles.get("participant", []), roles.get("background", [])
        for number, row in self._rows(options):
            cells = row + named
            if len(ids) == 1:
                cells[owner] = row[ids[0]]
            elif ids or self.person_per:
                cells[owner] = " ".join(row[at] for at in ids) or f"row {number}"
            if about:
                self.background[number] = tuple(sys.intern(row[at]) for at in about)
            for text, code, pick in boxes:
                if cells[text] or cells[code]:
                    yield number, pick(cells)

    def _rows(self, options: ReadOptions) -> Iterator[Row]:
        sheet, skipped = self.sheet, 0
        filled = ("participant", "group", "concept", "list") if options.fill_down else ()
        above = {at: "" for role in filled for at in sheet.roles.get(role, [])}
        for number, cells in sheet.rows():
            for at in above:
                cells[at] = above[at] = cells[at] if cells[at].strip() else above[at]
            if self.skipped and self.is_skipped(cells):
                skipped += 1
            else:
                yield number, cells
        if skipped:
            columns = sheet.quoted(list(self.skipped))
            sheet.notes.append(f"Rows left out for what {columns} says of them: {skipped:,}.")


def unpack(cell: str) -> list[tuple[str, str]] | None:
    """The names and texts in a form stored as JSON, or in a Python list. None for other cells."""
    if cell.lstrip().startswith(('{"', '["', "{'", "['", '[{"', "{}", "[]")):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = ast.literal_eval(cell) if cell.lstrip()[1] == "'" else json.loads(cell)
            return [
                (name, line.encode(errors="replace").decode().replace("\0", ""))
                for name, text in _boxes("", value)
                for line in text.splitlines()
            ]
    return None


def _boxes(name: str, value: object) -> Iterator[tuple[str, str]]:
    """Mechanical Turk puts a form in a list. jsPsych may list each box as its name and value."""
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, list):
        for each in value:
            yield from _boxes(name, each)
    elif isinstance(value, dict) and not name:
        is_box = value.keys() == {"name", "value"}
        for key, each in [(value["name"], value["value"])] if is_box else value.items():
            yield from _boxes(str(key), each)
