"""The small network that turns evidence into probabilities."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple, Self

import numpy as np

from coding.index import Floats

FORMAT = 2
# After the candidates come two further outcomes: a new code, and a code that is not a candidate.
NEW, OTHER = -2, -1


class Weights(NamedTuple):
    """A hidden layer that scores each candidate, and one that scores the two further outcomes.

    Both see the highest value of each feature among the candidates.
    """

    own: Floats
    rivals: Floats
    bias: Floats
    score: Floats
    direct: Floats
    outside: Floats
    outside_bias: Floats
    outside_score: Floats
    outside_offset: Floats


class Pass(NamedTuple):
    hidden: Floats
    outside_hidden: Floats
    probabilities: Floats


def forward(weights: Weights, rows: Floats, highest: Floats, offsets: Floats) -> Pass:
    """Score phrases × candidates × features. `offsets` are added to the candidates' scores."""
    phrases, candidates, features = rows.shape
    flat = rows.reshape(-1, features)
    hidden = (flat @ weights.own).reshape(phrases, candidates, -1)
    hidden += (highest @ weights.rivals + weights.bias)[:, None]
    np.maximum(hidden, 0, out=hidden)
    scores = hidden.reshape(len(flat), -1) @ weights.score + flat @ weights.direct
    outside_hidden = np.maximum(highest @ weights.outside + weights.outside_bias, 0)
    outside = outside_hidden @ weights.outside_score + weights.outside_offset
    logits = np.hstack([scores.reshape(phrases, -1) + offsets, outside])
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return Pass(hidden, outside_hidden, odds / odds.sum(axis=1, keepdims=True))


def ruling_out(present: Any) -> Floats:
    """The offsets that give absent candidates no probability."""
    return np.where(present, np.float32(0), np.float32(-np.inf))


@dataclass(frozen=True, eq=False)
class Ranker:
    """Weights for named features. It holds no text."""

    features: tuple[str, ...]
    weights: Weights

    def probabilities(self, features: tuple[str, ...], rows: Floats, present: Any) -> Floats:
        """For each phrase, the probability of each candidate, then of NEW and OTHER."""
        weights = aligned(self, features)
        return forward(weights, rows, rows.max(axis=1), ruling_out(present)).probabilities

    def to_dict(self) -> dict[str, Any]:
        weights = {
            name: values.astype(float).round(4).tolist()
            for name, values in self.weights._asdict().items()
        }
        return {"format": FORMAT, "features": list(self.features), "weights": weights}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        if stored.get("format") != FORMAT:
            raise ValueError("This ranker was stored by another version of Satura: fit it again.")
        arrays = {name: np.array(values, np.float32) for name, values in stored["weights"].items()}
        return cls(tuple(stored["features"]), Weights(**arrays))


@lru_cache(maxsize=16)
def aligned(ranker: Ranker, features: Sequence[str]) -> Weights:
    """The weights in the order of `features`, with zeros for any that the ranker does not know."""
    order = [ranker.features.index(name) if name in ranker.features else -1 for name in features]

    def reorder(values: Floats) -> Floats:
        return np.concatenate([values, np.zeros_like(values[:1])])[order]

    by_feature = ("own", "rivals", "direct", "outside")
    weights = ranker.weights
    return weights._replace(**{name: reorder(getattr(weights, name)) for name in by_feature})


@cache
def built_in() -> Ranker:
    """The ranker that a study starts with. Its file says how it was made."""
    return Ranker.from_dict(json.loads(files("coding").joinpath("ranker.json").read_bytes()))
