"""Write tables as one Excel workbook, a row at a time."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from xlsxwriter import Workbook

from satura.output.tables import Table
from satura.reading.options import MAX_CELL_LENGTH

SHEET_ROWS = 1_048_576
CUT = "… [Cut here: too long for Excel. The CSV file has the whole text.]"


def write_workbook(tables: Iterable[tuple[str, Table]], target: Path | IO[bytes]) -> None:
    """Text is stored as text, whatever it looks like. A long table goes on in further sheets."""
    with TemporaryDirectory() as scratch:
        book = Workbook(target, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        bold = book.add_format({"bold": True})
        for name, table in tables:
            sheet = _add_sheet(book, name, table.columns, bold)
            for count, row in enumerate(table.rows):
                part, line = divmod(count, SHEET_ROWS - 1)
                if part and not line:
                    sheet = _add_sheet(book, f"{name} {part + 1}", table.columns, bold)
                _write_row(sheet, line + 1, row)
        book.close()


def _add_sheet(book: Workbook, name: str, columns: Sequence[str], bold: Any) -> Any:
    sheet = book.add_worksheet(name)
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, len(columns) - 1, 18)
    for column, heading in enumerate(columns):
        sheet.write_string(0, column, _fitted(heading), bold)
    return sheet


def _write_row(sheet: Any, line: int, row: Sequence[Any]) -> None:
    for column, value in enumerate(row):
        if value is None or value == "":
            continue
        if not isinstance(value, str):
            sheet.write(line, column, value)
        elif (value := _fitted(value)).startswith("<r>") and value.endswith("</r>"):
            # XlsxWriter would copy such a text into the sheet as markup.
            sheet.write_rich_string(line, column, value[0], value[1], value[2:])
        else:
            sheet.write_string(line, column, value)


def _fitted(text: str) -> str:
    """XlsxWriter would cut a long text without a word. Excel counts an emoji as two characters."""
    if 2 * len(text) <= MAX_CELL_LENGTH:
        return text
    units = text.encode("utf-16-le")
    if len(units) <= 2 * MAX_CELL_LENGTH:
        return text
    return units[: 2 * (MAX_CELL_LENGTH - len(CUT))].decode("utf-16-le", "ignore") + CUT
