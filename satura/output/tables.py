"""The table that analyses and exports produce, and commands and downloads write."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from types import SimpleNamespace
from typing import Any, NamedTuple

# What a spreadsheet would run. Leading apostrophes match too, so that guarding can be undone.
FORMULA = re.compile(r"['\s]*(?!-\d+(?:\.\d+)?\Z)[-=+@－＝＋＠]")
BYTE_ORDER_MARK = "\ufeff"
_CELLS_AT_ONCE = 50_000


class Table(NamedTuple):
    """Named columns, and rows that may be produced as they are written. None is an empty cell."""

    columns: Sequence[str]
    rows: Iterable[Sequence[Any]]

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


def cell_text(value: Any) -> str:
    """A cell for reading on a screen: rounded, and on one line."""
    if value is None:
        return ""
    text = f"{value:.3f}" if isinstance(value, float) else str(value)
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


@lru_cache(maxsize=4096)
def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{text}" if FORMULA.match(text) else text


def unguard(text: str) -> str:
    """Undo `guard`."""
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def csv_chunks(table: Table) -> Iterator[str]:
    """The table as CSV at full precision, a piece at a time. Text stays text."""
    lines: list[str] = []
    # The writer quotes a lone carriage return only if its own line ending has one.
    writer = csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n")
    rows = iter(table.rows)
    batch: list[Sequence[Any]] = [table.columns]
    while batch:
        writer.writerows([guard(c) if isinstance(c, str) else c for c in row] for row in batch)
        yield "".join([line[:-2] + "\n" for line in lines])
        lines.clear()
        batch = list(islice(rows, 1 + _CELLS_AT_ONCE // (1 + len(table.columns))))


def csv_file(table: Table) -> Iterator[bytes]:
    """The table as a file to download. Excel reads UTF-8 only after a byte order mark."""
    yield BYTE_ORDER_MARK.encode()
    yield from map(str.encode, csv_chunks(table))
