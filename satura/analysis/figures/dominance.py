"""Dominance against list length, with the fitted hyperbolas."""

from collections.abc import Iterator

import altair as alt
import numpy as np

from satura.analysis.computations.dominance import ALL, HIGHER, LOWER
from satura.analysis.figures.parts import Record, by_series, captioned, stroked
from satura.analysis.results import Figure, Result


def draw(result: Result) -> Iterator[Figure]:
    points, records = list(result.tables["dominance"].records()), []
    for fit in result.tables["fits"].records():
        own = [
            {**point, "subset": fit["subset"]}
            for point in points
            if point.get("group") == fit.get("group") and fit["subset"] in (ALL, point["subset"])
        ]
        records += own + _hyperbola(fit, [point["s"] for point in own])
    marks = by_series(points, "group")
    base = alt.Chart().encode(
        x=alt.X("s:Q", title="Mean list length (s)").scale(zero=False),
        y=alt.Y("dominance:Q", title=f"Dominance {result.basis}").scale(zero=False),
    )
    dots = base.mark_point(filled=True, size=40).encode(**marks)
    curve = base.mark_line(strokeDash=[5, 3]).encode(**stroked(marks))
    panel = alt.layer(
        dots.transform_filter("!datum.fitted"),
        curve.transform_filter("datum.fitted"),
        data={"values": records},
    )
    facet = alt.Column("subset:N", sort=[ALL, LOWER, HIGHER], title=None)
    panels = panel.properties(width=220, height=220).facet(column=facet)
    remarks = "Each dot is a concept; dashes are the fit d = b0 + b1 / s."
    yield Figure("dominance", "Dominance against list length", captioned(panels, remarks))


def _hyperbola(fit: Record, lengths: list[float]) -> list[Record]:
    if fit["b0"] is None:
        return []
    names = {"group": fit.get("group"), "subset": fit["subset"], "fitted": True}
    steps = np.linspace(min(lengths), max(lengths), 30).tolist()
    return [{**names, "s": s, "dominance": fit["b0"] + fit["b1"] / s} for s in steps]
