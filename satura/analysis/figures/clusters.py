"""The clusters and shifts in each concept's average list."""

from collections.abc import Iterator

from satura.analysis.figures.parts import dot_plot
from satura.analysis.results import Figure, Result


def draw(result: Result) -> Iterator[Figure]:
    for name in ("clusters", "shifts"):
        title = f"{name.capitalize()} in an average list"
        records = result.tables["concepts"].records()
        yield Figure(name, title, dot_plot(records, f"{name}_per_list", f"{title}, {result.basis}"))
