"""Differences between groups, concept by concept."""

from collections.abc import Iterator

from satura.analysis.figures.parts import Record, dot_plot, for_group
from satura.analysis.group_test import ALPHA
from satura.analysis.results import Figure, Output, Result


def draw(result: Result) -> Iterator[Figure]:
    for number, (pair, records) in enumerate(_by_pair(result.tables["test"]).items(), 1):
        differing = sum(record["p_holm"] < ALPHA for record in records)
        drawn = dot_plot(
            [{**r, "verdict": _verdict(r)} for r in records],
            "difference",
            f"p(a) within groups less between groups, at T = {records[0]['lists']} lists",
            series="verdict",
            mark="chance_difference",
            remarks=f"The grey tick is what shuffled groups give. "
            f"{differing} of {len(records)} differ.",
        )
        names = for_group("agreement", "Difference in agreement", " and ".join(pair), number)
        yield Figure(*names, drawn)
    if "richness" not in result.tables:
        return
    for number, (pair, records) in enumerate(_by_pair(result.tables["richness"]).items(), 1):
        q = records[0]["q"]
        drawn = dot_plot(
            [{**record, "zero": 0} for record in records if record["q"] == q],
            "difference",
            f"Properties (q = {q}) {result.basis}: {pair[0]} less {pair[1]}",
            mark="zero",
            remarks="Lines are 95% intervals, not adjusted for the number of concepts.",
        )
        names = for_group("richness", "Difference in richness", " and ".join(pair), number)
        yield Figure(*names, drawn)


def _by_pair(table: Output) -> dict[tuple[str, str], list[Record]]:
    pairs: dict[tuple[str, str], list[Record]] = {}
    for record in table.records():
        pairs.setdefault((record["group"], record["other_group"]), []).append(record)
    return pairs


def _verdict(record: Record) -> str:
    return f"differs (Holm’s p < {ALPHA})" if record["p_holm"] < ALPHA else "not shown to differ"
