"""The FILE argument and reading options that every command on a file shares."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from satura.commands.console import progress_bar, say
from satura.dataset import Dataset
from satura.errors import InputError
from satura.reading.headings import NAMES
from satura.reading.options import MEGABYTE, SEPARATORS, ReadOptions
from satura.reading.responses import read_dataset

Command = Callable[..., Any]

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
SLOW_FILE_BYTES = 8 * MEGABYTE


def _columns(_context: click.Context, _option: click.Parameter, pairs: list[str]) -> dict[str, str]:
    columns = {}
    for pair in pairs:
        role, equals, name = pair.partition("=")
        if not equals or role.lower() not in NAMES:
            raise click.BadParameter(f"Write ROLE=NAME, with one of: {', '.join(NAMES)}.")
        columns[role.lower()] = name
    return columns


OPTIONS = [
    click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="ROLE=NAME",
        callback=_columns,
        help="The name or number of the participant, group, concept, response, code, position or "
        "category column. Leave NAME empty for none. Repeatable.",
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook to read."),
    click.option(
        "--header-row",
        type=click.IntRange(0, 1000),
        metavar="N",
        help="The row of the headings; 0 if there are none.",
    ),
    click.option(
        "--split",
        type=click.Choice(list(SEPARATORS)),
        help="What separates responses where a cell holds a whole list.",
    ),
    click.option("--concept", metavar="NAME", help="The concept of a file that names none."),
    click.option(
        "--fill-down",
        is_flag=True,
        help="Read an empty participant, group or concept cell as the one above.",
    ),
    click.option("--encoding", metavar="NAME", help="A text file's encoding, such as cp1251."),
]


def reading_options(command: Command) -> Command:
    """Add the reading options, and pass them to the command as `reading`."""

    @wraps(command)
    def with_options(**values: Any) -> Any:
        reading = ReadOptions(**{f.name: values.pop(f.name) for f in fields(ReadOptions)})
        return command(reading=reading, **values)

    for option in reversed(OPTIONS):
        with_options = option(with_options)
    return with_options


def load_dataset(
    path: Path, reading: ReadOptions, *, need_participants: bool = True, without_note: str = ""
) -> Dataset:
    """Read a file for a command: progress if it is large, and its notes, go to standard error."""
    slow = path.stat().st_size * (10 if path.suffix == ".xlsx" else 1) > SLOW_FILE_BYTES
    with progress_bar(f"Reading {path.name}") if slow else nullcontext() as progress:
        dataset = read_dataset(
            path, reading, need_participants=need_participants, progress=progress
        )
    for note in dataset.notes:
        if note != without_note:
            say(note)
    return dataset


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """For a command that reads two files: say which one is at fault."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error


def dataset_argument(command: Command) -> Command:
    """Add FILE and the reading options, and pass what was read to the command as `dataset`."""

    @wraps(command)
    def with_dataset(file: Path, reading: ReadOptions, **values: Any) -> Any:
        return command(dataset=load_dataset(file, reading), **values)

    return click.argument("file", type=FILE)(reading_options(with_dataset))
