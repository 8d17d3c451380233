"""The shapes that labs keep responses in, each turned into one record for each filled cell."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from operator import itemgetter

from coding.normalise import fold
from satura.reading.grids import Grid
from satura.reading.headings import interpret
from satura.reading.layout import Sheet, top_rows
from satura.reading.options import FileError

ROLES = ("participant", "group", "concept", "response", "code", "position", "status", "category")
# A row's number, and its text for each of ROLES.
Record = tuple[int, tuple[str, ...]]

# Also as pandas, R and readr write it.
NO_HEADING = re.compile(r"|Unnamed: \d+|X(\.\d+)?|\.\.\.\d+")
RESPONDENT = re.compile(r"\s*#")


def from_rows(sheet: Sheet, response_chosen: bool) -> Iterator[Record]:
    """A row for each response, or for each list in one cell."""
    beside = sheet.roles.get("response", sheet.roles.get("code", [0]))[0] + 1
    unnamed = (
        sheet.header_row
        and not response_chosen
        and any(map(NO_HEADING.fullmatch, sheet.columns[beside : beside + 1]))
    )
    pick = itemgetter(*[sheet.roles.get(role, [-1])[0] for role in ROLES])
    for number, cells in sheet.rows():
        if unnamed and cells[beside].strip():
            raise FileError(
                f"Row {number}: “{cells[beside][:40]}” is beside the response, in a column with no "
                "heading. If such cells are further responses, head their columns response2, "
                "response3 and so on. If they are not, give the column any other heading."
            )
        yield number, pick([*cells, ""])


def is_wide(sheet: Sheet) -> bool:
    """Whether the response columns are one series: numbered, or all of one name."""
    names = [
        sheet.columns[index] for index in sheet.roles.get("response", sheet.roles.get("code", []))
    ]
    return len(names) > 1 and len({re.sub(r"[\d\W_]+|s\b", "", fold(name)) for name in names}) == 1


def unread_beside_responses(sheet: Sheet) -> str | None:
    """The numbered heading after a series of response columns, which may be a misspelt one."""
    after = max(sheet.roles.get("response", [len(sheet.columns)])) + 1
    read = any(after in indexes for indexes in sheet.roles.values())
    heading = "".join(sheet.columns[after : after + 1])
    return heading if is_wide(sheet) and not read and heading[-1:].isdigit() else None


def from_wide_rows(sheet: Sheet) -> Iterator[Record]:
    """A row for each list, with a column for each response and perhaps one for each code."""
    texts, codes = sheet.roles.get("response", []), sheet.roles.get("code", [])
    if texts and codes and len(texts) != len(codes):
        raise FileError(
            f"There are {len(texts)} response columns but {len(codes)} for codes.",
            "To ignore the codes, add --column code=",
            "Give each response column a code column, or keep only the codes.",
        )
    roles = ("participant", "group", "concept", "category")
    pick = itemgetter(*[sheet.roles.get(role, [-1])[0] for role in roles])
    pairs = list(zip_longest(texts, codes, fillvalue=-1))
    for number, row in sheet.rows():
        cells = [*row, ""]
        *owner, category = pick(cells)
        filled = [(cells[text], cells[code]) for text, code in pairs if cells[text] or cells[code]]
        for text, code in filled or [("", "")]:
            yield number, (*owner, text, code, "", "", category)


def drop_suggested_codes(sheet: Sheet) -> None:
    """Beside one response column, code_1 to code_5 are suggestions and not decisions."""
    headings = [interpret(sheet.columns[index]) for index in sheet.roles.get("code", [])]
    numbered = [heading for heading in headings if heading and heading.number]
    if len(numbered) > 1 and len(sheet.roles.get("response", [])) == 1 and "p_new" in sheet.columns:
        del sheet.roles["code"]


def is_anthropac(grid: Grid) -> bool:
    """A free list has one entry to a line, and "#" before each respondent."""
    rows = top_rows(grid)
    single = all(sum(map(bool, cells)) == 1 for _, cells in rows)
    return single and any(RESPONDENT.match("".join(cells)) for _, cells in rows[:5])


def from_anthropac(grid: Grid) -> Iterator[Record]:
    participant = None
    for number, cells in grid.rows():
        line = "".join(cells)
        if mark := RESPONDENT.match(line):
            participant = line[mark.end() :].strip() or f"row {number}"
        elif participant:
            yield number, (participant, "", "", line, "", "", "", "")
