"""Opens an archive and reads its records, refusing one that is damaged or incomplete."""

import csv
import io
import json
import zipfile
from collections.abc import Callable, Iterator
from pathlib import PureWindowsPath
from typing import IO, Any

import sqlalchemy as sa

from app.exchange.archive.cells import kind_of
from app.exchange.archive.contents import DESCRIPTOR, VERSION
from satura.errors import InputError
from satura.formats import named
from satura.output.tables import unguard
from satura.progress import Progress
from satura.reading.options import MEGABYTE
from satura.reading.workbooks import DAMAGED_ZIP, check_unpacked_size

NOT_AN_ARCHIVE = "This file is not a Satura study archive."
TOO_NEW = "The archive is from a later release of Satura. Upgrade this server to restore it."
UNREADABLE = (*DAMAGED_ZIP, csv.Error, ValueError, KeyError, TypeError, OverflowError)
# Release 0.1.0 did not name its schema in an archive.
FIRST_REVISION = "0001"

# The details of a bulk action outgrow the csv module's own limit.
csv.field_size_limit(50 * MEGABYTE)


class Package:
    """`revision` is the schema that the records have. `columns` and `sizes` are by table name."""

    def __init__(self, file: IO[bytes]) -> None:
        try:
            self.zip = zipfile.ZipFile(file)
            self._files = _files_beside_descriptor(self.zip)
            with self.zip.open(self._files[DESCRIPTOR]) as opened:
                descriptor = json.loads(opened.read(5 * MEGABYTE))
            if descriptor["satura"]["archiveVersion"] > VERSION:
                raise InputError(TOO_NEW)
            self.revision = str(descriptor["satura"].get("schema", FIRST_REVISION))
            self.columns: dict[str, list[str]] = {
                name: [field["name"] for field in resource["schema"]["fields"]]
                for resource in descriptor["resources"]
                if resource["path"] == _path(name := PureWindowsPath(resource["path"]).stem)
            }
        except InputError:
            raise
        except UNREADABLE as error:
            raise InputError(NOT_AN_ARCHIVE) from error
        check_unpacked_size(self.zip)
        if missing := [path for path in map(_path, self.columns) if path not in self._files]:
            raise InputError(f"The archive is incomplete: it lacks {named(missing)}.")
        self.sizes = {name: self._files[_path(name)].file_size for name in self.columns}

    def rows(self, table: sa.Table, progress: Progress) -> Iterator[dict[str, Any]]:
        """The records of a table, which must be as it was at the archive's `revision`."""
        path, names, number = _path(table.name), self.columns[table.name], 0
        try:
            with self.zip.open(self._files[path]) as file:
                lines = csv.reader(io.TextIOWrapper(file, "utf-8-sig", newline=""), strict=True)
                if next(lines, []) != names:
                    raise InputError(f"The archive is damaged: the columns of {path} have changed.")
                readers = [_reader(table.c[name]) for name in names]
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


def _path(table_name: str) -> str:
    return f"database/{table_name}.csv"


def _files_beside_descriptor(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """By their path from the descriptor, which is in a folder if the archive was zipped again."""
    # A Windows path takes both kinds of slash.
    entries = {PureWindowsPath(entry.filename): entry for entry in archive.infolist()}
    folders = [path.parent for path in entries if path.name == DESCRIPTOR]
    if len(folders) > 1:
        raise InputError("This file holds several archives. Restore them one at a time.")
    [folder] = folders
    return {
        path.relative_to(folder).as_posix(): entry
        for path, entry in entries.items()
        if path.is_relative_to(folder)
    }


def _reader(column: sa.Column[Any]) -> tuple[str, Callable[[str], Any], Any]:
    """The column's name, how to read it, and what an empty cell means."""
    read = kind_of(column).read
    return column.name, read, "" if read is str and not column.nullable else None
