"""What commands print: tables to standard output, everything else to standard error."""

import errno
import os
import sys
from collections.abc import Iterator

import click

from satura.errors import InputError
from satura.output.progress_bar import paused, progress_bar
from satura.output.tables import Table, cell_text, csv_chunks

__all__ = ["print_table", "progress_bar", "say"]


def say(message: str) -> None:
    with paused():
        click.echo(message, err=True)


def print_table(table: Table) -> None:
    """Formatted on a terminal; UTF-8 CSV at full precision when piped."""
    if sys.stdout.isatty():
        lines = list(_aligned(table))
        with paused():
            click.secho(lines[0], bold=True)
            sys.stdout.writelines(f"{line}\n" for line in lines[1:])
            sys.stdout.flush()
        return
    for chunk in csv_chunks(table):
        # Whatever reads a pipe may print to the same terminal.
        with paused(erase=not sys.stdout.seekable()):
            _write(chunk.encode())


def _write(content: bytes) -> None:
    try:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
    except OSError as error:
        if error.errno == errno.EPIPE:
            raise  # Click ends quietly when a reader such as `head` has had enough.
        # Otherwise Python would try the same write again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise InputError(f"Cannot write the table: {error.strerror}.") from error


def _aligned(table: Table) -> Iterator[str]:
    """At its own width: squeezed into the window, a wide table keeps no name or number readable.

    Rich's own tables take seconds for a few thousand rows.
    """
    from rich.cells import cell_len

    rows = [list(map(cell_text, table.columns)), *(list(map(cell_text, row)) for row in table.rows)]
    lengths = {text: cell_len(text) for text in set().union(*rows)}
    widths = [max(map(lengths.__getitem__, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, widths, strict=True)
        yield "  ".join([text + " " * (width - lengths[text]) for text, width in cells]).rstrip()
