"""Qualtrics writes each column's question, and usually its internal id, below the headings."""

import re

from coding.normalise import fold, tidy
from satura.reading.grids import Grid
from satura.reading.header import Sheet, only_sheet, top_rows

IMPORT_ID = re.compile(r"""\s*\{\s*["']ImportId["']\s*:\s*["']([^"']*)""", re.IGNORECASE)
# Every answer in these columns holds a digit or begins "R_". Their labels, in any language, do not.
OWN_COLUMNS = {"responseid", "startdate", "enddate", "recordeddate", "v1"}
OWN_ANSWER = re.compile(r"\d|^\s*R_")
# The statuses of previews, tests and spam, as numbers and as words.
NOT_REAL = "1|2|8|9|12|17|40|.*(pr[eé]vi|test|spam|prueba|deseado|vorschau|anteprima|aperçu).*"


def find_export(grids: list[Grid]) -> Sheet | None:
    exports = [export for grid in grids if (export := _export(grid))]
    return only_sheet(exports if grids and grids[0].sheet else exports[:1]) if exports else None


def _export(grid: Grid) -> Sheet | None:
    rows = top_rows(grid, 10)
    for (_, names), (above, labels), (number, cells) in zip(rows, rows[1:], rows[2:], strict=False):
        if sum(bool(IMPORT_ID.match(cell)) for cell in cells) > 1:
            ids = [match[1] if (match := IMPORT_ID.match(cell)) else "" for cell in cells]
            return _sheet(grid, number, names, labels, ids)
        if any(
            re.sub(r"[ _]", "", fold(name)) in OWN_COLUMNS
            and (name != "V1" or fold(label) == "responseid")
            and len(label.strip()) > 5
            and not OWN_ANSWER.search(label)
            and OWN_ANSWER.search(cell)
            for name, label, cell in zip(names, labels, cells, strict=False)
        ):
            return _sheet(grid, above, names, labels, [])
    return None


def _sheet(grid: Grid, last_row: int, names: list[str], labels: list[str], ids: list[str]) -> Sheet:
    labels, ids = ([*map(tidy, row), *[""] * len(names)][: len(names)] for row in (labels, ids))
    # Old exports number their own columns V1 to V10, and name them in the second row.
    names = [
        label if re.fullmatch(r"V\d+", name) else tidy(name)
        for name, label in zip(names, labels, strict=True)
    ]
    return Sheet(grid, last_row, names, notes=[grid.note] * bool(grid.note), labels=labels, ids=ids)
