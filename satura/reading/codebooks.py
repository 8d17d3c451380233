"""Read a codebook, or another study's decisions."""

from collections import Counter
from typing import NamedTuple

from coding.normalise import fold, tidy
from satura.reading.grids import Source, open_grids
from satura.reading.options import FileError, ReadOptions
from satura.reading.sheets import Sheet, find_sheet

ROLES = ("code", "definition", "concept", "response")


class Codebook(NamedTuple):
    """Each code's definition, and how often each (concept, phrase, code) was decided."""

    definitions: dict[str, str]
    examples: Counter[tuple[str, str, str]]


def find_codebook(source: Source, options: ReadOptions) -> Sheet:
    """With no code column, a column of properties or a bare list gives the codes."""
    sheet = find_sheet(open_grids(source, options), ROLES, options, usual_name="responses")
    roles = sheet.roles
    if "response" in roles and "concept" not in roles:
        if "code" not in roles:
            roles["code"] = roles.pop("response")
        elif "descri" in fold(sheet.columns[roles["response"][0]]):
            roles.setdefault("definition", roles.pop("response"))
    elif not roles and len(sheet.columns) == 1:
        sheet.header_row, sheet.roles = 0, {"code": [0]}
    return sheet


def read_codebook(source: Source, options: ReadOptions | None = None) -> Codebook:
    """A table with a code column, and perhaps definitions, or responses and their concepts."""
    sheet = find_codebook(source, options or ReadOptions())
    sheet.require("code")
    sheet.require_single(*sheet.roles)
    indexes = [sheet.roles.get(role, [-1])[0] for role in ROLES]
    rows = Counter(tuple([*cells, ""][i] for i in indexes) for _, cells in sheet.rows())
    book = Codebook({}, Counter())
    for (code, definition, concept, phrase), count in rows.items():
        if label := tidy(code):
            book.definitions[label] = book.definitions.get(label) or definition.strip()
            if phrase.strip():
                book.examples[tidy(concept), fold(phrase), label] += count
    if not book.definitions:
        raise FileError("The file holds no codes.")
    return book
