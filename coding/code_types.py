"""Suggests a code's type from its label, by ridge regression on words and runs of characters."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import lsqr

from coding.words import plain_words

Kind = TypeVar("Kind", bound=Hashable)

FEWEST_EXAMPLES = 5
_PENALTY = 0.3


def suggest_types(typed: Mapping[str, Kind], labels: Sequence[str]) -> list[Kind | None]:
    """The likeliest type for each of `labels`, learnt from the `typed` ones.

    None for a label that has nothing in common with them, and for all while they are too few.
    """
    kinds = list(dict.fromkeys(typed.values()))
    if len(typed) < FEWEST_EXAMPLES or len(kinds) < 2 or not labels:
        return [None] * len(labels)
    examples = [_features(label) for label in typed]
    columns = {name: at for at, name in enumerate(dict.fromkeys(f for e in examples for f in e))}
    known, asked = _matrix(examples, columns), _matrix(list(map(_features, labels)), columns)
    targets = np.array([[own == kind for own in typed.values()] for kind in kinds], dtype=float)
    scores = [
        asked @ lsqr(known, y - y.mean(), damp=math.sqrt(_PENALTY), atol=1e-3, btol=1e-3)[0]
        + y.mean()
        for y in targets
    ]
    has_clue = np.diff(asked.indptr) > 0
    best = np.argmax(scores, axis=0)
    return [kinds[at] if clue else None for at, clue in zip(best, has_clue, strict=True)]


def _features(label: str) -> dict[str, float]:
    """The words, the opening words and the runs of characters, each set scaled to length 1."""
    words = plain_words(label.replace("_", " "))
    text = f" {' '.join(words)} "
    sets = (
        Counter([*(f"word {w}" for w in words), *(f"start {words[:n]}" for n in (1, 2))]),
        Counter(text[at : at + n] for n in (3, 4, 5) for at in range(len(text) - n + 1)),
    )
    lengths = [math.hypot(*each.values()) for each in sets]
    return {
        f: n / length for each, length in zip(sets, lengths, strict=True) for f, n in each.items()
    }


def _matrix(rows: list[dict[str, float]], columns: Mapping[str, int]) -> Any:
    kept = [{columns[f]: value for f, value in row.items() if f in columns} for row in rows]
    values = [value for row in kept for value in row.values()]
    starts = np.cumsum([0, *map(len, kept)])
    at = np.array([column for row in kept for column in row], dtype=int)
    return csr_array((values, at, starts), (len(rows), len(columns)))
