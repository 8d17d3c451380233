"""Agreement probability against ratings of the concepts."""

from typing import Any

from scipy.stats import rankdata

from estimators.significance import Correlation, correlation
from satura.analysis.lookup import look_up
from satura.analysis.results import Output, Result
from satura.analysis.samples import Samples, by_group, keep
from satura.analysis.unequal_lists import common_lists, comparable, profile_of, subsampling
from satura.errors import InputError
from satura.formats import listed


def run(samples: Samples) -> Result:
    result = Result()
    scales = {
        scale: look_up(samples.concepts, ratings)
        for scale, ratings in samples.options.ratings.items()
    }
    if not scales:
        raise InputError("This analysis needs ratings: a table with a number for each concept.")
    rated = set().union(*scales.values())
    keys = comparable(samples, result)
    keys = keep(keys, lambda key: key.concept in rated, "no rating", result)
    lists = common_lists(samples, keys, result)
    p_a = {key: profile_of(samples, key, lists).within.p_a for key in samples.track(keys)}
    rows: list[list[Any]] = []
    points: list[list[Any]] = []
    for scale, ratings in scales.items():
        for members in by_group(keys).values():
            x = {key: ratings[key.concept] for key in members if key.concept in ratings}
            pairs = list(x.values()), [p_a[key] for key in x]
            ranks = correlation(*map(rankdata, pairs))
            group = samples.cells(members[0])[1:]
            rows.append([*group, scale, lists, *correlation(*pairs), ranks.r, ranks.p])
            points += [[*samples.cells(key), scale, x[key], p_a[key]] for key in x]
    if any(row[-1] is None for row in rows):
        result.notes.append("A correlation needs three or more concepts that vary in both values.")
    columns = [*samples.key_columns[1:], "scale", "lists", *Correlation._fields, "rho", "rho_p"]
    result.tables = {
        "correlations": Output(f"Correlation of ratings with p(a) {result.basis}", columns, rows),
        "points": Output(
            "Ratings and p(a)", [*samples.key_columns, "scale", "rating", "p_a"], points
        ),
    }
    result.caveats.append(subsampling(samples, lists))
    correlated = [r for r in result.tables["correlations"].records() if r["r"] is not None]
    sizes = [
        f"{scale} ({' and '.join(map(str, numbers))} concepts)"
        for scale in scales
        if (numbers := sorted({r["n"] for r in correlated if r["scale"] == scale}))
    ]
    if sizes:
        result.methods.append(f"p(a) was correlated with ratings of {listed(sizes)}.")
    return result
