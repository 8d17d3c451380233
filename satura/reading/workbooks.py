"""The sheets of an Excel workbook as rows of text."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from datetime import date, time
from functools import partial
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetVisibleEnum,
)

from coding.normalise import fold
from satura.reading.options import MAX_UNPACKED_BYTES, MAX_WORKBOOK_CELLS, MEGABYTE, FileError

Rows = Callable[[], Iterator[tuple[int, list[str]]]]

# Real sheets pack about tenfold.
MAX_PACKING = 200
COLUMN_REFERENCE = re.compile(rb"""r\s*=\s*["']([A-Za-z]+)\d""")
ROW_REFERENCE = re.compile(rb"""r\s*=\s*["'][A-Za-z]*(\d{1,12})""")
DAMAGED_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


def open_sheets(data: bytes, wanted: str | None) -> list[tuple[str, int, Rows]]:
    """The name, height and rows of the wanted sheet, or else of every visible one."""
    try:
        if data.startswith(b"PK"):
            _check_package(zipfile.ZipFile(io.BytesIO(data)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False) for name in _chosen(book, wanted)
        ]
    except (CalamineError, *DAMAGED_ZIP) as error:
        raise FileError(
            "The workbook is damaged or protected by a password. Save it again as xlsx or CSV."
        ) from error
    return [(sheet.name, sheet.total_height + 1, partial(_rows, sheet)) for sheet in sheets]


def check_unpacked_size(package: zipfile.ZipFile) -> None:
    """Refuse a zip that unpacks to something enormous. zipfile reads no more than is declared."""
    unpacked = sum(entry.file_size for entry in package.infolist())
    packed = sum(entry.compress_size for entry in package.infolist())
    if unpacked > min(MAX_UNPACKED_BYTES, max(20 * MEGABYTE, packed * MAX_PACKING)):
        raise FileError(
            f"The file unpacks to {unpacked // MEGABYTE:,} MB. The limit is "
            f"{MAX_UNPACKED_BYTES // MEGABYTE:,} MB, and {MAX_PACKING} times its packed size."
        )


def _check_package(package: zipfile.ZipFile) -> None:
    if "xl/workbook.xml" not in package.namelist():
        raise FileError("The file is a zip, but not an xlsx workbook. Save it as xlsx or CSV.")
    check_unpacked_size(package)
    # A sheet is loaded as a full rectangle, so one far-off cell could take all the memory.
    if sum(_area(package, entry) for entry in package.infolist()) > MAX_WORKBOOK_CELLS:
        raise FileError(
            f"The workbook spans more than the limit of {MAX_WORKBOOK_CELLS:,} cells. "
            "Delete stray cells far from the data, or save the sheet as CSV."
        )


def _area(package: zipfile.ZipFile, entry: zipfile.ZipInfo) -> int:
    width = height = 0
    tail = b""
    with package.open(entry) as part:
        while block := part.read(MEGABYTE):
            block, tail = tail + block, block[-64:]
            width = max([width, *map(_column_number, set(COLUMN_REFERENCE.findall(block)))])
            height = max([height, *map(int, set(ROW_REFERENCE.findall(block)))])
    return width * height


def _column_number(letters: bytes) -> int:
    return sum((c - 64) * 26**place for place, c in enumerate(letters.upper()[:-8:-1]))


def _chosen(book: CalamineWorkbook, wanted: str | None) -> list[str]:
    if not wanted:
        return [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if names := [name for name in book.sheet_names if fold(name) == fold(wanted)]:
        return names
    raise FileError(f"There is no sheet “{wanted}”. The sheets are: {', '.join(book.sheet_names)}.")


def _rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[str]]]:
    if sheet.height:
        rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
        for number, values in enumerate(rows, 1):
            yield number, [value if type(value) is str else _text(value) for value in values]


def _text(value: Any) -> str:
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.isoformat() if isinstance(value, date | time) else str(value)
