"""The weights under which a set of cases is likeliest, by gradient descent."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from coding.candidates import CANDIDATES
from coding.features import CandidateFeatures
from coding.index import Floats, Integers
from coding.ranker import NEW, Ranker, Weights, aligned, forward

Progress = Callable[[float], None]

_HIDDEN = 64
_BATCH = 128
_EPOCHS = 20
_RATE = 0.007
_PULL = 5
_DROPPED = 0.07


class TrainingCase(NamedTuple):
    """The evidence on a coded response with that response left out, and the right outcome."""

    evidence: CandidateFeatures
    outcome: int
    weight: float


class _Scale(NamedTuple):
    """Features on a common scale are learnt in fewer steps."""

    mean: Any = 0
    spread: Any = 1


def adjust(prior: Ranker, taught: Sequence[TrainingCase], seed: int, progress: Progress) -> Ranker:
    """The prior, moved as far as the cases warrant."""
    features, steps = _features(taught), max(100, 2 * _EPOCHS * len(taught) // _BATCH)
    home, random = aligned(prior, features), np.random.default_rng(seed)
    weights = _descend(taught, home, home, _Scale(), steps, random, _counter(steps, progress))
    return Ranker(features, weights)


def fit(taught: Sequence[TrainingCase], networks: int, seed: int, progress: Progress) -> Ranker:
    """The average of several networks, each fitted from a random start."""
    features, steps = _features(taught), max(600, _EPOCHS * len(taught) // _BATCH)
    random, stepped = np.random.default_rng(seed), _counter(networks * steps, progress)
    rows, present = _padded(taught[:: len(taught) // 500 + 1], len(features))
    scale = _Scale(rows[present].mean(axis=0), rows[present].std(axis=0) + 0.05)
    starts = [_random_weights(len(features), random) for _ in range(networks)]
    zeros = Weights(*map(np.zeros_like, starts[0]))
    fitted = [_descend(taught, start, zeros, scale, steps, random, stepped) for start in starts]
    return Ranker(features, _for_unscaled(_averaged(fitted), scale))


def _features(taught: Sequence[TrainingCase]) -> tuple[str, ...]:
    """Those of embeddings come last, so cases with and without them can be pooled."""
    return max((case.evidence.names for case in taught), key=len)


def _counter(steps: int, progress: Progress) -> Callable[[], None]:
    done = count(1)
    return lambda: progress(next(done) / steps)


def _descend(
    taught: Sequence[TrainingCase],
    start: Weights,
    home: Weights,
    scale: _Scale,
    steps: int,
    random: Generator,
    stepped: Callable[[], None],
) -> Weights:
    """Maximise the likelihood of the outcomes by Adam, with a pull towards `home`."""
    outcomes = np.array([case.outcome for case in taught])
    shares = np.array([case.weight for case in taught])
    weights = Weights(*(values.copy() for values in start))
    means, squares = ([np.zeros_like(values) for values in start] for _ in range(2))
    pull = _PULL / len(taught)
    batches = random.choice(len(taught), (steps, _BATCH), p=shares / shares.sum())
    for step, batch in enumerate(batches, 1):
        rows, present = _padded([taught[at] for at in batch], len(start.own))
        rows -= scale.mean
        # Some features are hidden at random, so that the network leans on none alone.
        kept = random.random((_BATCH, 1, len(start.own))) > _DROPPED
        rows *= (kept / (1 - _DROPPED) / scale.spread).astype(np.float32)
        slopes = _gradient(weights, rows, present, outcomes[batch])
        size = _RATE * (1 - step / steps) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for values, slope, anchor, mean, square in zip(
            weights, slopes, home, means, squares, strict=True
        ):
            slope += pull * (values - anchor)
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            values -= size * mean / (np.sqrt(square) + 1e-6)
        stepped()
    return weights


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


def _padded(taught: Sequence[TrainingCase], features: int) -> tuple[Floats, Any]:
    rows = np.zeros((len(taught), CANDIDATES, features), np.float32)
    present = np.zeros(rows.shape[:2], bool)
    for at, (evidence, _, _) in enumerate(taught):
        candidates, known = evidence.rows.shape
        rows[at, :candidates, :known] = evidence.rows
        present[at, :candidates] = True
    return rows, present


def _random_weights(features: int, random: Generator) -> Weights:
    layer, units = (features, _HIDDEN), (_HIDDEN,)
    shapes = layer, layer, units, units, (features,), layer, units, (_HIDDEN, 2), (2,)
    return Weights(*(random.normal(0, 0.1, shape).astype(np.float32) for shape in shapes))


def _gradient(weights: Weights, rows: Floats, present: Any, outcomes: Integers) -> Weights:
    """The gradient of the mean cross-entropy."""
    highest, hidden, outside_hidden, errors = forward(weights, rows, present)
    errors[np.arange(len(rows)), outcomes] -= 1
    errors /= len(rows)
    inside, outside = errors[:, :NEW].reshape(-1), errors[:, NEW:]
    flat, flat_hidden = rows.reshape(len(inside), -1), hidden.reshape(len(inside), -1)
    back = (flat_hidden > 0) * inside[:, None] * weights.score
    by_phrase = back.reshape(hidden.shape).sum(axis=1)
    outside_back = (outside_hidden > 0) * (outside @ weights.outside_score.T)
    return Weights(
        own=flat.T @ back,
        rivals=highest.T @ by_phrase,
        bias=by_phrase.sum(axis=0),
        score=inside @ flat_hidden,
        direct=inside @ flat,
        outside=highest.T @ outside_back,
        outside_bias=outside_back.sum(axis=0),
        outside_score=outside_hidden.T @ outside,
        outside_offset=outside.sum(axis=0),
    )
