"""F1 for each classifier and input."""

from collections.abc import Iterator
from typing import Any

import altair as alt

from satura.analysis.figures.parts import by_series, captioned, stroked
from satura.analysis.results import Figure, Result


def draw(result: Result) -> Iterator[Figure]:
    records = [
        {**r, "low": max(r["F1"] - r["F1_sd"], 0), "high": min(r["F1"] + r["F1_sd"], 1)}
        for r in result.tables["scores"].records()
    ]
    marks = by_series(records, "input")
    y = alt.Y("classifier:N", title=None, sort=None).scale(paddingInner=0.35)
    base = alt.Chart().encode(y=y, yOffset="input:N")
    x = alt.X("F1:Q", title=f"F1 {result.basis}").scale(domain=[0, 1])
    dots = base.mark_point(filled=True, size=50, opacity=1).encode(x=x, **marks)
    spread = base.mark_rule(strokeWidth=1.3).encode(x="low:Q", x2="high:Q", **stroked(marks))
    drawn: Any = alt.layer(spread, dots, data={"values": records}).properties(width=360, height=240)
    if "group" in records[0]:
        groups = alt.Facet("group:N", title=None, sort=None)
        drawn = drawn.properties(width=190).facet(groups, columns=3)
    remarks = "Lines are one standard deviation over the five folds."
    yield Figure("scores", "F1 by classifier and input", captioned(drawn, remarks))
