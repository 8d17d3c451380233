"""Opens an archive and reads its records, refusing whatever does not fit this release."""

import csv
import io
import json
import zipfile
from collections.abc import Callable, Iterator
from typing import IO, Any

import sqlalchemy as sa

from app.exchange.archive.cells import kind_of
from app.exchange.archive.contents import DESCRIPTOR, VERSION, archived_columns
from satura.errors import InputError
from satura.output.tables import unguard
from satura.progress import Progress
from satura.reading.options import MEGABYTE
from satura.reading.workbooks import DAMAGED_ZIP, check_unpacked_size

NOT_AN_ARCHIVE = "This file is not a Satura study archive."
TOO_NEW = "The archive is from a later release of Satura. Upgrade this server to restore it."
UNREADABLE = (*DAMAGED_ZIP, csv.Error, ValueError, KeyError, TypeError, OverflowError)

# The details of a bulk action outgrow the csv module's own limit.
csv.field_size_limit(50 * MEGABYTE)


class Package:
    def __init__(self, file: IO[bytes]) -> None:
        try:
            self.zip = zipfile.ZipFile(file)
            with self.zip.open(DESCRIPTOR) as descriptor:
                is_newer = (
                    json.loads(descriptor.read(5 * MEGABYTE))["satura"]["archiveVersion"] > VERSION
                )
        except UNREADABLE as error:
            raise InputError(NOT_AN_ARCHIVE) from error
        if is_newer:
            raise InputError(TOO_NEW)
        check_unpacked_size(self.zip)
        self.sizes = {
            entry.filename.removeprefix("database/").removesuffix(".csv"): entry.file_size
            for entry in self.zip.infolist()
            if entry.filename.startswith("database/") and entry.filename.endswith(".csv")
        }

    def rows(self, table: sa.Table, progress: Progress) -> Iterator[dict[str, Any]]:
        """None if the archive is older than the table."""
        if table.name not in self.sizes:
            return
        path, number = f"database/{table.name}.csv", 0
        try:
            with self.zip.open(path) as file:
                lines = csv.reader(io.TextIOWrapper(file, "utf-8", newline=""), strict=True)
                readers = _readers(table, next(lines, []))
                for number, cells in enumerate(lines, 1):
                    yield {
                        name: read(unguard(cell) if cell[0] == "'" else cell) if cell else empty
                        for (name, read, empty), cell in zip(readers, cells, strict=True)
                    }
                    if number % 5000 == 0:
                        progress(file.tell() / self.sizes[table.name])
        except InputError:
            raise
        except UNREADABLE as error:
            raise InputError(f"The archive is damaged at row {number + 1} of {path}.") from error


def _readers(table: sa.Table, names: list[str]) -> list[tuple[str, Callable[[str], Any], Any]]:
    """Each column's name, how to read it, and what an empty cell means."""
    columns = {column.name: column for column in archived_columns(table)}
    if set(names) - columns.keys():
        raise InputError(TOO_NEW)
    readers = [(name, kind_of(columns[name]).read) for name in names]
    return [
        (name, read, "" if read is str and not columns[name].nullable else None)
        for name, read in readers
    ]
