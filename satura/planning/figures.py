"""The charts of a plan and of a rehearsal."""

from collections.abc import Sequence
from typing import Any

import altair as alt

from estimators.stopping import RuleKind
from satura.output.charts import PALETTE

TITLES = {
    "participants": "Paid participants",
    "cost": "Cost",
    "coder_hours": "Coder-hours",
    "at_target": "Concepts truly at target",
}


def plan_chart(records: Sequence[dict[str, Any]], measure: str) -> Any:
    """One measure against the target, with a line and its 80% range for each rule."""
    kinds = [str(kind) for kind in RuleKind if any(row["rule"] == kind for row in records)]
    colours = [PALETTE[list(RuleKind).index(RuleKind(kind))] for kind in kinds]
    targets = sorted({row["target"] for row in records})
    base = alt.Chart({"values": list(records)}, width=290, height=220).encode(
        x=alt.X("target:Q", title="Target coverage")
        .scale(zero=False, nice=False, padding=8)
        .axis(values=targets, format=".2f"),
        color=alt.Color("rule:N", title=None)
        .scale(domain=kinds, range=colours)
        .legend(symbolOpacity=1),
    )
    y = alt.Y(f"{measure}:Q", title=TITLES[measure])
    if measure == "at_target":
        y = y.scale(domain=[0, 1]).axis(format="%")
    shape = alt.Shape("rule:N", title=None).scale(domain=kinds)
    points = base.mark_point(filled=True, opacity=1, size=45).encode(y=y, shape=shape)
    lines = base.mark_line().encode(y=y) + points
    if f"{measure}_low" not in records[0]:
        return lines
    low = alt.Y(f"{measure}_low:Q", title=TITLES[measure])
    band = base.mark_area(opacity=0.15) if len(targets) > 1 else base.mark_rule(opacity=0.5)
    return band.encode(y=low, y2=f"{measure}_high:Q") + lines


def whole_plan_chart(records: Sequence[dict[str, Any]]) -> Any:
    return alt.concat(*(plan_chart(records, measure) for measure in TITLES), columns=2)


def rehearsal_chart(open_samples: Sequence[Sequence[int]]) -> Any:
    """The samples still collecting, against the participants who have finished."""
    values = [{"participants": done, "open": still} for done, still in open_samples]
    return (
        alt.Chart({"values": values}, width=420, height=200)
        .mark_line(interpolate="step-after")
        .encode(
            x=alt.X("participants:Q", title="Participants finished").axis(
                tickMinStep=1, tickCount=6
            ),
            y=alt.Y("open:Q", title="Still collecting").axis(tickMinStep=1),
        )
    )
