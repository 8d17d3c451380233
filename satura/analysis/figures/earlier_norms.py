"""These norms against the earlier ones."""

from collections.abc import Iterator
from random import Random

import altair as alt

from satura.analysis.figures.parts import by_series, captioned, chart
from satura.analysis.results import Figure, Result

MOST_POINTS = 3000
PLOTS = {
    "shares": ("share", "Share of lists", "a property of a concept"),
    "similarities": ("cosine", "Cosine similarity", "a pair of concepts"),
}


def draw(result: Result) -> Iterator[Figure]:
    for name, (column, title, dot) in PLOTS.items():
        fields = ("group", column, f"earlier_{column}")
        points = [{f: r[f] for f in fields if f in r} for r in result.tables[name].records()]
        remarks = f"Each dot is {dot}."
        if len(points) > MOST_POINTS:
            remarks += f" A random {MOST_POINTS:,} of {len(points):,} are shown."
            points = Random(0).sample(points, MOST_POINTS)
        if points:
            drawn = chart(points).mark_point(filled=True, size=22, opacity=0.4, aria=False)
            drawn = drawn.encode(
                x=alt.X(f"earlier_{column}:Q", title=f"{title}, earlier").scale(domain=[0, 1]),
                y=alt.Y(f"{column}:Q", title=f"{title}, here").scale(domain=[0, 1]),
                **by_series(points, "group"),
            ).properties(width=320, height=320)
            yield Figure(name, f"{title} in both norms", captioned(drawn, remarks))
