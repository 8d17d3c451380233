"""What an analysis hands to a command, a page or the report."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from satura.output.tables import Table


@dataclass
class Output:
    """A titled table. Rows from a generator are computed only if someone asks for them."""

    title: str
    columns: Sequence[str]
    source: Iterable[Sequence[Any]]
    # In a matrix, the number of leading columns that name the row.
    matrix_keys: int = 0

    @cached_property
    def rows(self) -> list[Sequence[Any]]:
        return list(self.source)

    @property
    def stream(self) -> Table:
        """The table to write out. Rows that nobody has asked for yet are not kept."""
        return Table(self.columns, self.__dict__.get("rows", self.source))

    def records(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self.rows)


@dataclass
class Result:
    """Tables by name, the main one first, and what a reader must know about them."""

    tables: dict[str, Output] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # Sentences for a methods section.
    methods: list[str] = field(default_factory=list)
    # How the samples were made comparable, such as "at 15 lists".
    basis: str = ""


class Figure(NamedTuple):
    name: str
    title: str
    chart: Any


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
