"""Agreement probability across concepts, always at a common T."""

from collections.abc import Iterator

from satura.analysis.figures.parts import dot_plot
from satura.analysis.results import Figure, Result


def draw(result: Result) -> Iterator[Figure]:
    table = result.tables.get("common", result.tables["agreement"])
    records = [record for record in table.records() if record["p_a"] is not None]
    if not records:
        return
    title = f"p(a) {result.basis}"
    if "test" in result.tables:
        records = [{**r, "condition": f"{r['reference']} → {r['comparison']}"} for r in records]
        drawn = dot_plot(
            records, "p_a", title, series="condition", series_title="reference → comparison"
        )
    else:
        remarks = "The grey tick is p(a)^eq, the lowest possible value."
        drawn = dot_plot(records, "p_a", title, mark="p_a_eq", remarks=remarks)
    yield Figure("agreement", "Agreement probability of each concept", drawn)
