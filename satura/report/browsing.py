"""The data of the page on which a reader browses the norms. static/browse.js shows it."""

from collections import defaultdict
from typing import Any

import numpy as np

from satura.analysis import cut_off
from satura.analysis.results import Result
from satura.analysis.samples import Samples, by_group
from satura.dataset import SampleKey

NEIGHBOURS = 8


def browsing_data(samples: Samples, norms: Result) -> dict[str, Any]:
    """`norms` is the result of that analysis. Properties and concepts are named by their index."""
    numbers: dict[str, int] = {}
    rows = defaultdict(list)
    for row in norms.tables["norms"].records():
        number = numbers.setdefault(row["property"], len(numbers))
        interval = [round(100 * row[end]) for end in ("share_low", "share_high")]
        rows[_key(row)].append([number, row["frequency"], *interval])
    about = {_key(row): row for row in norms.tables["concepts"].records()}
    places, neighbours = {key: at for at, key in enumerate(rows)}, _neighbours(samples)
    codes, concepts = list(numbers), []
    for key, own in rows.items():
        wordings = samples.wordings(key)
        concepts.append(
            {
                "name": key.concept,
                "group": key.group,
                "category": about[key]["category"],
                "lists": about[key]["T"],
                "coverage": about[key]["coverage"],
                "rows": [[*row, wordings.get(codes[row[0]], [])] for row in own],
                "neighbours": [
                    [places[other], cosine] for other, cosine in neighbours.get(key, ())
                ],
            }
        )
    return {
        "concepts": concepts,
        "properties": [[code, samples.code_types.get(code)] for code in codes],
        "unreviewed": samples.share_unreviewed(samples.keys),
    }


def _key(row: dict[str, Any]) -> SampleKey:
    return SampleKey(row.get("group", ""), row["concept"])


def _neighbours(samples: Samples) -> dict[SampleKey, list[tuple[SampleKey, float]]]:
    """The nearest concepts of the same group, by the cosine of the similarity analysis."""
    keys, lists = cut_off.at_common_lists(
        samples, cut_off.with_properties(samples, Result()), Result()
    )
    found = {}
    for members in by_group(keys).values():
        cosines = cut_off.cosines(samples, members, lists)
        np.fill_diagonal(cosines, 0)
        for key, row in zip(members, cosines, strict=True):
            nearest = np.argsort(-row, kind="stable")[:NEIGHBOURS]
            found[key] = [
                (members[at], round(float(row[at]), 2)) for at in nearest if row[at] >= 0.005
            ]
    return found
