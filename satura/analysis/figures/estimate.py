"""Coverage now, and with additional participants."""

from collections.abc import Iterator
from typing import Any

import altair as alt

from satura.analysis.figures.parts import (
    MOST_ROWS,
    Record,
    captioned,
    chart,
    dot_plot,
    first_concepts,
)
from satura.analysis.results import Figure, Result
from satura.analysis.samples import label
from satura.dataset import SampleKey
from satura.output.charts import PALETTE

OTHERS = "#ced4da"


def draw(result: Result) -> Iterator[Figure]:
    estimates = [r for r in result.tables["estimates"].records() if r["coverage"] is not None]
    if not estimates:
        return
    remarks = "The grey tick is the target."
    remarks += " Lines are 95% intervals." if "coverage_low" in estimates[0] else ""
    now = dot_plot(estimates, "coverage", "Estimated coverage", mark="target", remarks=remarks)
    yield Figure("coverage", "Coverage of each concept", now)
    yield Figure("outlook", "Coverage with additional participants", _outlook(result))


def _outlook(result: Result) -> Any:
    records, cut = first_concepts(result.tables["outlook"].records(), MOST_ROWS)
    points = [
        {"sample": _name(r), "extra": r["extra_lists"], "coverage": r["coverage"]} for r in records
    ]
    now = {point["sample"]: point["coverage"] for point in points if point["extra"] == 0}
    named = sorted(now, key=now.__getitem__, reverse=True)
    few = len(named) < len(PALETTE)
    named = named if few else [named[0], named[len(named) // 2], named[-1]]
    axes = {
        "x": alt.X("extra:Q", title="Additional participants").axis(tickMinStep=1),
        "y": alt.Y("coverage:Q", title="Expected coverage").scale(zero=False),
    }
    legend = alt.Legend(title=None, columns=4, symbolStrokeWidth=3)
    lines = chart(p for p in points if p["sample"] in named).mark_line(strokeWidth=2.2)
    lines = lines.encode(
        **axes,
        color=alt.Color("sample:N", sort=named, legend=legend),
    )
    rest = chart(p for p in points if p["sample"] not in named)
    rest = rest.mark_line(color=OTHERS, strokeWidth=1).encode(**axes, detail="sample:N")
    remark = "" if few else "In colour: the highest, median and lowest coverage now."
    return captioned(rest + lines, "Each line ends at 2T.", remark, cut)


def _name(record: Record) -> str:
    return label(SampleKey(record.get("group", ""), record["concept"]))
