"""A file as rows of text: each sheet of a workbook, or a text under each delimiter."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes

from satura.output.tables import unguard
from satura.reading.options import (
    MAX_CELL_LENGTH,
    MAX_COLUMNS,
    MAX_FILE_BYTES,
    MAX_ROWS,
    MEGABYTE,
    FileError,
    ReadOptions,
)

Source = Path | str | bytes
Row = tuple[int, list[str]]

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
DELIMITERS = ",;\t|"
# Text from a character beyond ASCII to the end of its cell.
ACCENTED = re.compile(r"[^\0-\x7f][^,;\t|\r\n]*")
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Grid(NamedTuple):
    """One way to see a file. `rows` gives the rows that are not empty, numbered as Excel would."""

    rows: Callable[[], Iterator[Row]]
    height: int
    sheet: str = ""
    delimiter: str = ""
    note: str = ""


def open_grids(source: Source, options: ReadOptions) -> list[Grid]:
    """For a text, the last grid has each line whole."""
    data = _contents(source)
    if data.startswith(WORKBOOK_SIGNATURES):
        from satura.reading.workbooks import open_sheets

        return [
            Grid(partial(_checked, rows), height, sheet=name)
            for name, height, rows in open_sheets(data, options.sheet)
        ]
    data, encoding = _as_utf8(data, options.encoding)
    note = "Read as Windows-1252 text." if encoding == "cp1252" and not options.encoding else ""
    height = _count_lines(data)
    return [
        Grid(partial(_checked, partial(_split, data, delimiter)), height, "", delimiter, note)
        for delimiter in [*DELIMITERS, ""]
    ]


def _contents(source: Source) -> bytes:
    if not isinstance(source, bytes):
        try:
            _check_size(Path(source).stat().st_size)
            source = Path(source).read_bytes()
        except OSError as error:
            raise FileError(f"Cannot read {source!s}: {error.strerror}.") from error
    _check_size(len(source))
    return source


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise FileError(f"The file is larger than the limit of {MAX_FILE_BYTES // MEGABYTE} MB.")


def _as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    allowed = [encoding] if encoding else ENCODINGS
    # Participants' emoji and typing slips look like noise, so no reading is dropped for noise.
    # Windows-1252 comes last because nearly any bytes are valid in it.
    matches = from_bytes(data, cp_isolation=allowed, threshold=100, preemptive_behaviour=False)
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if not encoding and b"\0" not in data and (match is None or match.encoding == "cp1252"):
        _refuse_partial_utf8(data)
    if match is None or "\0" in str(match):
        raise FileError(
            f"The file is not an Excel workbook, nor text in {encoding or 'a usual encoding'}. "
            "Save it as xlsx or as CSV UTF-8.",
            "Or name its encoding with --encoding.",
        )
    return str(match).encode(), match.encoding


def _refuse_partial_utf8(data: bytes) -> None:
    """No one encoding reads such a file rightly, though Windows-1252 accepts it."""
    text = data.decode(errors="replace")
    if "�" not in text or all("�" in cell[0] for cell in ACCENTED.finditer(text)):
        return
    lines = re.split(r"\r\n?|\n", text[: text.index("�") + 20])
    number, line = next((n, line) for n, line in enumerate(lines, 1) if "�" in line)
    raise FileError(
        f"The file mixes UTF-8 with another text encoding, first in line {number}: “{line[-60:]}”. "
        "If it was joined from several files, save each as CSV UTF-8 and join them again. "
        "Otherwise open it as UTF-8 (in Excel: Data, From Text/CSV), retype each � and save it.",
        "If it is all in one encoding, name that with --encoding.",
    )


def _count_lines(data: bytes) -> int:
    for start in range(0, len(data) - MEGABYTE, MEGABYTE):
        if all(data.find(ending, start, start + MEGABYTE) < 0 for ending in (b"\n", b"\r")):
            raise FileError("The file has a line longer than the limit of 1 MB.")
    lines = max(data.count(b"\n"), data.count(b"\r"), 1)
    if lines > MAX_ROWS:
        raise FileError(f"The file has {lines:,} lines. The limit is {MAX_ROWS:,}.")
    return lines


def _split(data: bytes, delimiter: str) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    if not delimiter:
        yield from enumerate(([line.rstrip("\r\n")] for line in lines), 1)
        return
    # A file typed as `a, "b"` shows it in its first row. Elsewhere, a response keeps its spaces.
    padded = data[: data.find(delimiter.encode()) + 2].endswith(b" ")
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=padded)
    guarded, number = b"'" in data, 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, list(map(unguard, cells)) if guarded and "'" in "".join(cells) else cells
    except csv.Error as error:
        if "field limit" in str(error):
            raise _long_cell(number + 1) from error
        raise FileError(
            f'Row {number + 1}: a cell opens with a quotation mark (") but does not end with one. '
            "Remove the mark, or save the file again from a spreadsheet."
        ) from error


def _checked(rows: Callable[[], Iterator[Row]]) -> Iterator[Row]:
    for row in rows():
        number, cells = row
        joined = "".join(cells)
        if len(joined) > MAX_CELL_LENGTH and max(map(len, cells)) > MAX_CELL_LENGTH:
            raise _long_cell(number)
        if len(cells) > MAX_COLUMNS:
            raise FileError(f"Row {number} has more than the limit of {MAX_COLUMNS:,} columns.")
        if "\0" in joined:
            raise FileError(f"Row {number}: a cell holds a NUL character, which is not text.")
        if joined.strip():
            yield row


def _long_cell(row: int) -> FileError:
    return FileError(
        f"Row {row}: a cell is longer than the limit of {MAX_CELL_LENGTH:,} characters, "
        'or a quotation mark (") is never closed.'
    )
