"""Likeness of meaning, from a sentence-embedding model."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from coding.company import Company
from coding.index import Floats, unit, with_room
from coding.language_models import model_folder
from coding.words import LONGEST

# Texts in; a vector of length 1 for each out.
Encoder = Callable[[list[str]], Floats]

_BATCH = 512
# The mean and the spread are measured again once the examples have grown by this factor.
_REBUILD_AT = 1.25
# A large study keeps only the main axes of its vectors, which bounds the time of a comparison.
_NUMBERS_KEPT = 2_000_000
_FEWEST_AXES = 256


def load_encoder(model: str, progress: Callable[[float], None] = lambda share: None) -> Encoder:
    """A sentence-transformers model, by its name on the Hugging Face hub or from a folder.

    `progress` follows the download, which happens only the first time.
    """
    from coding.transformer import Transformer

    try:
        return Transformer(model_folder(model, progress))
    # The hub's client and the two file readers raise errors of many unrelated classes.
    except Exception as error:
        raise ValueError(f"The embedding model {model} could not be loaded: {error}") from error


class View(NamedTuple):
    """Phrases' vectors, their likeness to every example, and the examples' vectors.

    `company` is the direction of the other waiting phrases of each phrase's concept.
    """

    vectors: Floats
    likeness: Floats
    matrix: Floats
    company: Floats


class Meaning(NamedTuple):
    """Phrases as the model places them, and with the directions that dominate the study damped."""

    broad: View
    fine: View


class _Space:
    """Vectors taken from the examples' mean, so that unrelated texts have a cosine near 0."""

    def __init__(self, rows: Floats, mean: Floats, axes: Floats) -> None:
        self.mean, self._axes = mean, axes
        self._matrix, self._size = self._placed(rows), len(rows)

    def add(self, rows: Floats) -> None:
        start, self._size = self._size, self._size + len(rows)
        self._matrix = with_room(self._matrix, self._size)
        self._matrix[start : self._size] = self._placed(rows)

    def view(self, rows: Floats, company: Floats) -> View:
        matrix, vectors = self._matrix[: self._size], self._placed(rows)
        return View(vectors, vectors @ matrix.T, matrix, unit(company @ self._axes))

    def _placed(self, rows: Floats) -> Floats:
        return unit((rows - self.mean) @ self._axes)


def _spaces(rows: Floats) -> list[_Space]:
    """The examples along their principal axes, as they are and whitened."""
    (count, dimensions), mean = rows.shape, rows.sum(axis=0) / (len(rows) + 1)
    centred = rows - mean
    spreads, axes = np.linalg.eigh(centred.T @ centred)
    # Few examples say little about the spread, so the directions then stay nearly equal.
    floor = spreads.mean() * (0.3 + 4 * dimensions / count) + 1e-6
    kept = slice(-max(_FEWEST_AXES, _NUMBERS_KEPT // count), None)
    return [
        _Space(rows, mean, each[:, kept].copy()) for each in (axes, axes / np.sqrt(spreads + floor))
    ]


class Meanings:
    """The vectors of a study's examples, encoded once each and only when first needed."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._vectors: dict[str, Floats] = {}
        self._spaces: list[_Space] = []
        self._size = self._built_at = 0

    def of(
        self, phrases: Sequence[str], examples: Sequence[str], company: Sequence[Company]
    ) -> Meaning:
        """The meaning of the phrases. Between calls, `examples` may only grow."""
        added = examples[self._size :]
        self.encode([*added, *phrases])
        if len(examples) > _REBUILD_AT * self._built_at:
            self._spaces, self._built_at = _spaces(self._rows(examples)), len(examples)
        elif added:
            for space in self._spaces:
                space.add(self._rows(added))
        self._size, asked = len(examples), self._rows(phrases)
        others, mean = np.zeros_like(asked), self._spaces[0].mean
        for row, text, own, each in zip(others, phrases, asked, company, strict=True):
            if each.vector is not None:
                row[:] = each.vector - len(each.texts) * mean - (text in each.texts) * (own - mean)
        return Meaning(*(space.view(asked, others) for space in self._spaces))

    def total(self, texts: Sequence[str]) -> Floats:
        self.encode(texts)
        return self._rows(texts).sum(axis=0)

    def encode(
        self, texts: Sequence[str], progress: Callable[[float], None] = lambda share: None
    ) -> None:
        """Encode those of the texts that are new."""
        missing = sorted({text: None for text in texts if text not in self._vectors}, key=len)
        for start in range(0, len(missing), _BATCH):
            progress(start / len(missing))
            batch = missing[start : start + _BATCH]
            vectors = np.asarray(self._encoder([text[:LONGEST] for text in batch]), np.float32)
            self._vectors.update(zip(batch, vectors, strict=True))

    def _rows(self, texts: Sequence[str]) -> Floats:
        return np.array([self._vectors[text] for text in texts])
