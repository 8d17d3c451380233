"""Mean agreement probability by concept type and condition."""

from collections.abc import Iterator

import altair as alt

from satura.analysis.figures.parts import by_series, captioned, chart, stroked, wrapped
from satura.analysis.results import Figure, Result


def draw(result: Result) -> Iterator[Figure]:
    records = list(result.tables["means"].records())
    types, conditions = (len({r[name] for r in records}) for name in ("type", "condition"))
    # Colour goes to the factor with fewer levels.
    across, series = ("condition", "type") if types < conditions else ("type", "condition")
    marks = by_series(records, series, series.capitalize())
    levels = {record[across] for record in records}
    width = min(max(6 * max(map(len, levels)) + 20, 70), 240)
    x = alt.X(f"{across}:N", title=across.capitalize(), sort=None).axis(
        labelAngle=0, labelExpr=wrapped(width - 8)
    )
    base = chart(records).encode(x=x)
    if marks:
        base = base.encode(xOffset=f"{series}:N")
        base = base.encode(x=x.scale(paddingInner=0.45, paddingOuter=0.2))
    y = alt.Y("p_a:Q", title=f"Mean p(a) {result.basis}")
    drawn = alt.layer(
        base.mark_rule(strokeWidth=1.3).encode(y="p_a_low:Q", y2="p_a_high:Q", **stroked(marks)),
        base.mark_point(filled=True, size=55, opacity=1).encode(y=y, **marks),
    ).properties(width=max(300, width * len(levels)), height=280)
    yield Figure(
        "means", "Mean agreement probability", captioned(drawn, "Lines are 95% intervals.")
    )
