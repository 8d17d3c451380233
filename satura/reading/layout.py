"""Find the table in a file: its sheet or delimiter, its header row, and each column's role."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from coding.normalise import fold, tidy
from satura.output.tables import BYTE_ORDER_MARK
from satura.reading.grids import Grid, Row
from satura.reading.headings import Heading, interpret
from satura.reading.options import MAX_TABLE_CELLS, FileError, Problems, ReadOptions

HEADER_SEARCH_ROWS = 50
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


@dataclass
class Sheet:
    """A table with named columns. `roles` gives the indexes of the columns that play each role."""

    grid: Grid
    header_row: int
    columns: list[str]
    roles: dict[str, list[int]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def index(self, role: str) -> int | None:
        return self.roles[role][0] if role in self.roles else None

    def rows(self) -> Iterator[Row]:
        """Each row below the header, with its number and one cell for each column."""
        width, problems = len(self.columns), Problems()
        if width * self.grid.height > MAX_TABLE_CELLS:
            raise FileError(f"The table spans more than the limit of {MAX_TABLE_CELLS:,} cells.")
        headings = [fold(name) for name in self.columns]
        names = set(headings) - {""} if self.header_row else set()
        # Folding each row would be slow, and two cells tell nearly all from a header.
        first, second = [*(at for at, name in enumerate(headings) if name), 0, 0][:2]
        for number, cells in self.grid.rows():
            if number <= self.header_row:
                continue
            if len(cells) != width:
                if "".join(cells[width:]).strip():
                    problems.add(number, _too_wide(self.grid))
                    continue
                cells = cells[:width] + [""] * (width - len(cells))
            if _plain(cells[first]) in names and _plain(cells[second]) in names:
                # Files joined end to end repeat their header.
                repeated = [fold(_plain(cell)) for cell in cells]
                if repeated == headings:
                    continue
                if sorted(repeated) == sorted(headings):
                    problems.add(number, "it repeats the headings in another order.")
            yield number, cells
        problems.check()

    def assign(self, roles: Collection[str], options: ReadOptions) -> None:
        """Give each role the column that the user chose, or else the one named for it."""
        chosen = {role: self._find(name) for role, name in options.columns.items() if role in roles}
        taken = {index for indexes in chosen.values() for index in indexes}
        headings = {i: interpret(name) for i, name in enumerate(self.columns) if i not in taken}
        found = {role: _named_for(role, headings) for role in roles} | chosen
        self.roles = {role: indexes for role, indexes in found.items() if indexes}

    def require(self, *roles: str) -> None:
        for role in roles:
            if role not in self.roles:
                raise FileError(
                    f"There is no {role} column. {self.describe()}",
                    f"Name it with --column {role}=NAME (or its number, and --header-row 0 if "
                    "the file has no header).",
                    head_column(role),
                )

    def require_single(self, *roles: str) -> None:
        for role in roles:
            if len(self.roles.get(role, ())) > 1:
                names = " and ".join(f"“{self.columns[index]}”" for index in self.roles[role][:6])
                raise FileError(
                    f"The columns {names} could each be the {role}.",
                    f"Choose with --column {role}=NAME.",
                    "Keep the right one in the file, and delete or rename the rest.",
                )

    def describe(self) -> str:
        names = ", ".join(f"“{name[:40]}”" for name in self.columns[:12] if name)
        return f"Row {self.header_row} has the headings {names}." if self.header_row else ""

    def _find(self, name: str) -> list[int]:
        if not name.strip():
            return []
        if found := [i for i, column in enumerate(self.columns) if fold(column) == fold(name)]:
            return found
        if re.fullmatch("[0-9]{1,5}", name.strip()) and 1 <= int(name) <= len(self.columns):
            return [int(name) - 1]
        if "," in name:
            return [index for part in name.split(",") for index in self._find(part)]
        raise FileError(f"There is no column “{name}”. {self.describe()}")


def head_column(role: str) -> str:
    return f"In the file, write “{role}” above that column, in a row of headings."


def find_sheet(
    grids: list[Grid], roles: Sequence[str], options: ReadOptions, usual_name: str = ""
) -> Sheet:
    """The grid and header row that name the most roles. A workbook must have one such sheet."""
    found = [header for grid in grids if (header := _best_header(grid, roles, options))]
    if not found:
        for grid in grids:
            next(grid.rows(), None)  # Raises whatever made the first row unreadable.
        raise FileError(
            f"The file has no row {options.header_row}."
            if options.header_row
            else "The file is empty."
        )
    (score, *_), sheet = max(found, key=lambda header: header[0])
    if sheet.grid.sheet and len(found) > 1:
        rivals = [other for (named, *_), other in found if named >= min(score, 3)]
        sheet = _only_sheet(rivals, usual_name)
        sheet.notes.append(f"Read the sheet “{sheet.grid.sheet}”.")
    sheet.notes += filter(None, [sheet.grid.note])
    sheet.assign(roles, options)
    return sheet


def read_number(text: str, row: int) -> float:
    """A cell's number, written with a decimal point or a decimal comma."""
    plain = text.strip().replace("−", "-")
    if NUMBER.fullmatch(plain) and math.isfinite(number := float(plain.replace(",", "."))):
        return number
    raise FileError(f"Row {row}: “{text[:40]}” is not a number.")


def top_rows(grid: Grid, count: int = HEADER_SEARCH_ROWS) -> list[Row]:
    """The first rows, as far as they can be read: under the wrong delimiter, quoting fails."""
    rows: list[Row] = []
    with suppress(FileError):
        for row in islice(grid.rows(), count):
            rows.append(row)
    return rows


def _best_header(
    grid: Grid, roles: Sequence[str], options: ReadOptions
) -> tuple[tuple[int, ...], Sheet] | None:
    rows = top_rows(grid, HEADER_SEARCH_ROWS + (options.header_row or 0))
    candidates = (
        [row for row in rows if row[0] == options.header_row] if options.header_row else rows
    )
    if not candidates:
        return None
    widths = [len(cells) for _, cells in rows]
    usual_width = sorted(widths)[len(widths) // 2]
    if options.header_row == 0:
        return (0, usual_width), Sheet(grid, 0, [""] * max(widths))
    chosen = {fold(name) for name in options.columns.values() if name and not name.isdigit()}

    def score(row: Row) -> tuple[int, int]:
        # With no known name in sight, the header is the first row that is not a title.
        filled = min(2, sum(bool(cell.strip()) for cell in row[1]))
        named = _count_roles(row[1], roles, chosen)
        return (named if filled > 1 or usual_width == 1 or (named and not chosen) else 0), filled

    header = max(candidates, key=score)
    return (score(header)[0], usual_width), Sheet(grid, header[0], list(map(tidy, header[1])))


def _count_roles(cells: list[str], roles: Sequence[str], chosen: set[str]) -> int:
    names = [cell for cell in cells if cell]
    headings = [interpret(name) for name in names if fold(name) not in chosen]
    named = {
        heading.role
        for heading in headings
        if heading and heading.role in roles and (heading.certain or heading.number is None)
    }
    return len(named) + len(chosen.intersection(map(fold, names)))


def _only_sheet(sheets: list[Sheet], usual_name: str) -> Sheet:
    # A long export goes on in "responses 2", which must not be passed over in silence.
    usual = [each for each in sheets if fold(each.grid.sheet).rstrip(" 0123456789") == usual_name]
    sheets = usual or sheets
    if len(sheets) > 1:
        names = " and ".join(f"“{sheet.grid.sheet}”" for sheet in sheets)
        raise FileError(
            f"The sheets {names} could each hold the data.",
            "Choose with --sheet NAME.",
            "Save a copy of the workbook with only the right sheet.",
        )
    return sheets[0]


def _named_for(role: str, headings: dict[int, Heading | None]) -> list[int]:
    named = {i: heading for i, heading in headings.items() if heading and heading.role == role}
    if role == "code" and any(heading.number is None for heading in named.values()):
        named = {i: heading for i, heading in named.items() if heading.number is None}
    best = max(map(_strength, named.values()), default=None)
    indexes = [index for index, heading in named.items() if _strength(heading) == best]
    return sorted(indexes, key=lambda index: named[index].number or 0)


def _strength(heading: Heading) -> tuple[bool, bool]:
    return heading.certain, not heading.certain and heading.number is None


def _plain(cell: str) -> str:
    return cell.removeprefix(BYTE_ORDER_MARK).strip().casefold()


def _too_wide(grid: Grid) -> str:
    return f"it has more cells than the header. A text with “{grid.delimiter}” in it needs quotes."
