"""Each concept's most frequent properties."""

from collections import Counter
from collections.abc import Iterator

import altair as alt

from satura.analysis.figures.parts import by_concept, by_series, captioned, chart, first_concepts
from satura.analysis.results import Figure, Result

CONCEPTS, PROPERTIES = 12, 8


def draw(result: Result) -> Iterator[Figure]:
    records, cut = first_concepts(result.tables["norms"].records(), CONCEPTS)
    totals: dict[str, Counter[str]] = {}
    for record in records:
        totals.setdefault(record["concept"], Counter())[record["property"]] += record["share"]
    ranks = {
        (concept, code): rank
        for concept, shares in totals.items()
        for rank, (code, _) in enumerate(shares.most_common(PROPERTIES))
    }
    shown = [
        {**record, "rank": ranks[key]}
        for record in records
        if (key := (record["concept"], record["property"])) in ranks
    ]
    order = alt.EncodingSortField("rank", op="min")
    panels = (
        chart(shown)
        .mark_point(filled=True, size=45, opacity=1)
        .encode(
            x=alt.X("share:Q", title="Share of lists").scale(domain=[0, 1]).axis(format="%"),
            y=alt.Y("property:N", sort=order, title=None).axis(
                minExtent=140, maxExtent=2000, grid=True
            ),
            **by_series(shown, "group"),
        )
        .properties(width=120, height=14 * PROPERTIES)
        .facet(by_concept(list(totals), 120), columns=3)
        .resolve_scale(y="independent")
    )
    yield Figure("properties", "The most frequent properties", captioned(panels, cut))
