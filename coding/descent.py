"""The weights under which a set of cases is likeliest, by gradient descent."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from coding.index import Floats, Integers
from coding.ranker import NEW, Ranker, Weights, aligned, forward, ruling_out

Progress = Callable[[float], None]

_HIDDEN = 48
_BATCH = 128
_EPOCHS = 12
_NETWORKS = 3
_RATE = 0.008
_PULL = 5
_DROPPED = 0.07
# Most candidates are plainly wrong and teach nothing. So a stage of the descent sees only the
# likeliest, and a few drawn at random that stand for all the others.
_STAGES = 2
_LIKELIEST = 7
_DRAWN = 3


class TrainingCases(NamedTuple):
    """The evidence on hidden decisions, as phrases × candidates × features, and their outcomes."""

    names: tuple[str, ...]
    rows: Floats
    present: NDArray[np.bool_]
    outcomes: Integers
    weights: Floats


class _Sample(NamedTuple):
    """Cases with a few of their candidates, and the highest value of each feature among all."""

    rows: Floats
    highest: Floats
    offsets: Floats
    outcomes: Integers


class _Scale(NamedTuple):
    """Features on a common scale are learnt in fewer steps."""

    mean: Floats
    spread: Floats


def loss(ranker: Ranker, cases: Sequence[TrainingCases]) -> float:
    """How surprised the ranker is by the outcomes: their negative log-likelihood."""
    total = 0.0
    for each in cases:
        p = ranker.probabilities(each.names, each.rows, each.present)
        total -= float(each.weights @ np.log(p[np.arange(len(p)), each.outcomes] + 1e-4))
    return total


def adjust(prior: Ranker, cases: Sequence[TrainingCases], seed: int, progress: Progress) -> Ranker:
    """The prior, moved as far as the cases warrant."""
    names, random = cases[0].names, np.random.default_rng(seed)
    home, steps = aligned(prior, names), max(90, _EPOCHS * _count(cases) // _BATCH)
    descent = _Descent(home, home, steps, _counter(steps, progress))
    unscaled = _Scale(np.zeros_like(home.direct), np.ones_like(home.direct))
    descent.run(_sample(cases, prior, unscaled, random), _chances(cases), steps, random)
    return Ranker(names, descent.weights)


def fit(
    cases: Sequence[TrainingCases], seed: int, progress: Progress, networks: int = _NETWORKS
) -> Ranker:
    """The average of several networks, each fitted from a random start."""
    # Those of embeddings come last, so cases with and without them can be pooled.
    names, random = max((each.names for each in cases), key=len), np.random.default_rng(seed)
    steps = max(300, _EPOCHS * _count(cases) // _BATCH) // _STAGES
    rows = np.vstack(
        [each.rows[::8, :12][each.present[::8, :12]] for each in cases if each.names == names]
    )
    scale = _Scale(rows.mean(axis=0, dtype=np.float32), rows.std(axis=0, dtype=np.float32) + 0.05)
    starts = [_random_weights(len(names), random) for _ in range(networks)]
    zeros, stepped = (
        Weights(*map(np.zeros_like, starts[0])),
        _counter(networks * _STAGES * steps, progress),
    )
    descents, ranker = [_Descent(start, zeros, _STAGES * steps, stepped) for start in starts], None
    for _ in range(_STAGES):
        sample = _sample(cases, ranker, scale, random)
        for descent in descents:
            descent.run(sample, _chances(cases), steps, random)
        ranker = Ranker(names, _for_unscaled(_averaged([each.weights for each in descents]), scale))
    assert ranker
    return ranker


def _count(cases: Sequence[TrainingCases]) -> int:
    return sum(len(each.rows) for each in cases)


def _chances(cases: Sequence[TrainingCases]) -> Floats:
    weights = np.concatenate([each.weights for each in cases])
    return weights / weights.sum()


def _counter(steps: int, progress: Progress) -> Callable[[], None]:
    done = count(1)
    return lambda: progress(next(done) / steps)


def _sample(
    cases: Sequence[TrainingCases], ranker: Ranker | None, scale: _Scale, random: Generator
) -> _Sample:
    parts = [_few_candidates(each, ranker, len(scale.mean), random) for each in cases]
    sample = _Sample(*map(np.concatenate, zip(*parts, strict=True)))
    for values in sample.rows, sample.highest:
        values -= scale.mean
        values /= scale.spread
    return sample


def _few_candidates(
    cases: TrainingCases, ranker: Ranker | None, features: int, random: Generator
) -> _Sample:
    """The right candidate comes first. Without a ranker, the others keep their shortlist order."""
    names, rows, present, outcomes, _ = cases
    asked, inside = np.arange(len(rows))[:, None], outcomes >= 0
    p = ranker.probabilities(names, rows, present)[:, :NEW] if ranker else present * 1.0
    p[inside, outcomes[inside]] = 2
    order = np.argsort(-p, kind="stable")
    others = random.permuted(order[:, _LIKELIEST:], axis=1)
    chosen = np.hstack([order[:, :_LIKELIEST], others[:, :_DRAWN]])
    offsets = ruling_out(present[asked, chosen])
    offsets[:, _LIKELIEST:] += np.log(max(others.shape[1] / _DRAWN, 1))
    few, highest = rows[asked, chosen], rows.max(axis=1)
    if missing := features - len(names):
        few, highest = (
            np.pad(few, [(0, 0), (0, 0), (0, missing)]),
            np.pad(highest, [(0, 0), (0, missing)]),
        )
    return _Sample(few, highest, offsets, np.minimum(outcomes, 0))


class _Descent:
    """Maximises the likelihood of the outcomes by Adam, with a pull towards `home`."""

    def __init__(
        self, start: Weights, home: Weights, steps: int, stepped: Callable[[], None]
    ) -> None:
        self._values, self._home = _flattened(start), _flattened(home)
        self._mean, self._square = np.zeros((2, len(self._values)), np.float32)
        self._step, self._steps, self._stepped = 0, steps, stepped
        pieces = np.split(self._values, np.cumsum([values.size for values in start])[:-1])
        self.weights = Weights(
            *(piece.reshape(like.shape) for piece, like in zip(pieces, start, strict=True))
        )

    def run(self, sample: _Sample, chances: Floats, steps: int, random: Generator) -> None:
        pull = _PULL / len(chances)
        for batch in random.choice(len(chances), (steps, _BATCH), p=chances):
            rows, highest, offsets, outcomes = (values.take(batch, axis=0) for values in sample)
            # Some features are hidden at random, so that the network leans on none alone.
            kept = (random.random(highest.shape, np.float32) > _DROPPED) / np.float32(1 - _DROPPED)
            rows *= kept[:, None]
            slope = _flattened(
                _gradient(self.weights, _Sample(rows, highest * kept, offsets, outcomes))
            )
            slope += pull * (self._values - self._home)
            self._mean += 0.1 * (slope - self._mean)
            self._square += 0.01 * (slope * slope - self._square)
            step = self._step = self._step + 1
            size = _RATE * (1 - step / self._steps) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
            self._values -= size * self._mean / (np.sqrt(self._square) + 1e-6)
            self._stepped()


def _flattened(weights: Weights) -> Floats:
    return np.concatenate(weights, axis=None)


def _averaged(networks: Sequence[Weights]) -> Weights:
    """One wide network whose scores are the mean of theirs."""
    side_by_side = Weights(*(np.hstack(parts) for parts in zip(*networks, strict=True)))
    return side_by_side._replace(
        score=side_by_side.score / len(networks),
        direct=np.mean([each.direct for each in networks], axis=0),
        outside_score=np.vstack([each.outside_score for each in networks]) / len(networks),
        outside_offset=np.mean([each.outside_offset for each in networks], axis=0),
    )


def _for_unscaled(weights: Weights, scale: _Scale) -> Weights:
    """Weights that give, on the features as they are, what these give on the scaled ones."""
    shift, spread = scale.mean / scale.spread, scale.spread[:, None]
    return weights._replace(
        own=weights.own / spread,
        rivals=weights.rivals / spread,
        bias=weights.bias - shift @ (weights.own + weights.rivals),
        direct=weights.direct / scale.spread,
        outside=weights.outside / spread,
        outside_bias=weights.outside_bias - shift @ weights.outside,
        outside_offset=weights.outside_offset + shift @ weights.direct,
    )


def _random_weights(features: int, random: Generator) -> Weights:
    layer, units = (features, _HIDDEN), (_HIDDEN,)
    shapes = layer, layer, units, units, (features,), layer, units, (_HIDDEN, 2), (2,)
    return Weights(*(random.normal(0, 0.1, shape).astype(np.float32) for shape in shapes))


def _gradient(weights: Weights, sample: _Sample) -> Weights:
    """The gradient of the mean cross-entropy."""
    rows, highest, offsets, outcomes = sample
    hidden, outside_hidden, errors = forward(weights, rows, highest, offsets)
    errors[np.arange(len(rows)), outcomes] -= 1
    errors /= len(rows)
    inside, outside = errors[:, :NEW].reshape(-1), errors[:, NEW:]
    flat, flat_hidden = rows.reshape(len(inside), -1), hidden.reshape(len(inside), -1)
    back = (flat_hidden > 0) * inside[:, None]
    by_phrase = back.reshape(hidden.shape).sum(axis=1) * weights.score
    outside_back = (outside_hidden > 0) * (outside @ weights.outside_score.T)
    return Weights(
        own=flat.T @ back * weights.score,
        rivals=highest.T @ by_phrase,
        bias=by_phrase.sum(axis=0),
        score=inside @ flat_hidden,
        direct=inside @ flat,
        outside=highest.T @ outside_back,
        outside_bias=outside_back.sum(axis=0),
        outside_score=outside_hidden.T @ outside,
        outside_offset=outside.sum(axis=0),
    )
