"""Agreement probability against each rating scale."""

from collections.abc import Iterator

import altair as alt

from satura.analysis.figures.parts import by_series, captioned, chart, stroked
from satura.analysis.results import Figure, Result

MOST_SCALES = 12


def draw(result: Result) -> Iterator[Figure]:
    records = list(result.tables["points"].records())
    scales = list(dict.fromkeys(record["scale"] for record in records))
    for number, scale in enumerate(scales[:MOST_SCALES], 1):
        points = [record for record in records if record["scale"] == scale]
        marks = by_series(points, "group")
        base = chart(points).encode(
            x=alt.X("rating:Q", title=scale).scale(zero=False),
            y=alt.Y("p_a:Q", title=f"p(a) {result.basis}").scale(zero=False),
        )
        line = base.transform_regression("rating", "p_a", groupby=["group"] if marks else [])
        line = line.mark_line(strokeDash=[5, 3])
        drawn = alt.layer(
            line.encode(**stroked(marks)),
            base.mark_point(filled=True, size=40).encode(**marks),
        )
        remarks = "Each dot is a concept; dashes are the least-squares line."
        yield Figure(f"scale-{number}", f"Agreement and {scale}", captioned(drawn, remarks))
