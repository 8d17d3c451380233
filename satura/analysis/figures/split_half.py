"""Each concept's split-half reliability."""

from collections.abc import Iterator

from satura.analysis.figures.parts import dot_plot
from satura.analysis.results import Figure, Result


def draw(result: Result) -> Iterator[Figure]:
    drawn = dot_plot(
        result.tables["concepts"].records(),
        "reliability",
        "Reliability (Spearman-Brown)",
        mark="reliability_at_common_T",
        remarks=f"Dots are on all lists, and ticks {result.basis}.",
    )
    yield Figure("reliability", "Split-half reliability", drawn)
