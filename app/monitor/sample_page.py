"""What a concept's page shows beyond the stored figures."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.db.transactions import Session, in_batches
from app.monitor.evidence import CodedListing
from app.review.models import codes
from estimators.coverage import coverage_history
from satura.ordering import alphabetical


class Property(NamedTuple):
    label: str
    lists: int


def properties_by_frequency(session: Session, found: Sequence[CodedListing]) -> list[Property]:
    frequencies = Counter(code for listing in found for code in set(listing.codes) if code)
    listed = [
        Property(label, frequencies[code_id])
        for ids in in_batches(frequencies)
        for code_id, label in session.run(
            sa.select(*codes.c["id", "label"]).where(codes.c.id.in_(ids))
        )
    ]
    return sorted(listed, key=lambda each: (-each.lists, alphabetical(each.label)))


def coverage_chart(
    found: Sequence[CodedListing], target: float, min_lists: int, *, narrow: bool = False
) -> Any:
    """Coverage after each list, as the lists are coded now. A `narrow` one is for a phone."""
    import altair as alt

    from satura.output.charts import MUTED, PALETTE

    history = coverage_history([listing.codes for listing in found if listing.codes])
    points = [
        {"lists": lists, "coverage": value}
        for lists, value in enumerate(history, 1)
        if value is not None
    ]
    across = alt.Scale(domain=[0, max(len(history), min_lists) + 1], nice=False)
    x = alt.X("lists:Q", title="Lists", scale=across, axis=alt.Axis(tickMinStep=1))
    y = alt.Y("coverage:Q", title="Coverage", scale=alt.Scale(domain=[0, 1]))
    line = alt.Chart({"values": points}).mark_line(color=PALETTE[0], point=len(points) < 60)
    goal = alt.Chart({"values": [{"coverage": target, "lists": 0}]})
    floor = alt.Chart({"values": [{"coverage": 0, "lists": min_lists}]})
    label: dict[str, Any] = {"color": "#535e66", "dy": -7}
    return alt.layer(
        goal.mark_rule(color=MUTED, strokeDash=[5, 4]).encode(y),
        goal.mark_text(text="target", align="left", dx=5, **label).encode(x, y),
        floor.mark_rule(color=MUTED, strokeDash=[5, 4]).encode(x),
        floor.mark_text(text="minimum", align="right", dx=-5, **label).encode(x, y),
        line.encode(x, y),
    ).properties(width=240 if narrow else 520, height=200 if narrow else 260)
