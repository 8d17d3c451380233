"""The evidence in each candidate code's label."""

from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import Indel, JaroWinkler

from coding.candidates import CANDIDATES, Columns, Phrases, Pool, overlap, scaled, shares
from coding.index import Floats, Integers, padded, renumbered, unit, within
from coding.memory import Memory
from coding.spelling_features import MOST_WORDS, Terms, fuzzy, same_start


class Labels(NamedTuple):
    """The candidates' labels, word by word.

    `words` is phrases × the distinct words of their candidates' labels, as places in `spelt`.
    `has` says which candidates hold each. `rows` is places in a label × phrases × candidates,
    and points into `words` flattened; past a label's end, where `filled` is false, it repeats
    the first word.
    """

    spelt: list[str]
    words: Integers
    rarity: Floats
    has: Floats
    rows: Integers
    filled: NDArray[np.bool_]


def label_columns(
    memory: Memory, phrases: Phrases, pool: Pool, lemmas: Terms, gram_counts: Floats
) -> Columns:
    labels = _read_labels(memory, pool)
    yield from _whole_labels(memory, phrases, pool)
    yield from _akin(pool, labels)
    yield from _words_in_phrase(phrases, labels, lemmas.weights)
    yield from _words_by_habit("parts", pool, labels, np.sqrt(gram_counts), phrases.weights)
    yield from _words_by_habit("lemma_parts", pool, labels, np.sqrt(lemmas.counts), lemmas.weights)


def _read_labels(memory: Memory, pool: Pool) -> Labels:
    numbers = (memory.codes["words"][pool.codes] * pool.present[:, :, None]).transpose(2, 0, 1)
    numbers = numbers[: max(1, numbers.any(axis=(1, 2)).sum())]
    filled, asked = numbers > 0, np.arange(len(pool.codes))[:, None]
    distinct, word = renumbered(np.where(filled, numbers, numbers[0]), len(memory.label_words))
    keys, key = renumbered(asked * len(distinct) + word, len(asked) * len(distinct))
    used = within(np.bincount(keys // len(distinct)))
    words, rows = padded(keys % len(distinct), used, np.intp), np.flatnonzero(used)[key]
    has = np.zeros((used.size, CANDIDATES), np.float32)
    has[rows, np.arange(CANDIDATES)] = filled[0]
    spelt = [memory.label_words[number] for number in distinct.tolist()]
    lemmas = map(memory.label_lemmas.__getitem__, distinct.tolist())
    totals = np.fromiter(map(memory.term_totals.get, lemmas, repeat(0)), np.float32)
    rarity = memory.index.rarity(totals)[words] ** 2 + 1e-3
    return Labels(spelt, words, rarity, has.reshape(*used.shape, CANDIDATES), rows, filled)


def _whole_labels(memory: Memory, phrases: Phrases, pool: Pool) -> Columns:
    labels = memory.codes["label"][pool.codes]
    cells = np.arange(labels.size)
    overlaps, _ = overlap(memory, phrases, cells // CANDIDATES, labels.ravel(), cells)
    for measure, values in overlaps._asdict().items():
        yield f"label_{measure}", values.reshape(labels.shape)
    yield "label_ratio", fuzzy(memory, phrases, labels, Indel)[0]
    marks = np.array([(reading.negations, reading.numbers) for reading in phrases.readings])
    yield "label_negation", memory.examples["negations"][labels] != marks[:, :1]
    yield "label_number", memory.examples["numbers"][labels] != marks[:, 1:]


def _akin(pool: Pool, labels: Labels) -> Columns:
    """The likeness of each label to those of the codes that are closest to the phrase."""
    vectors = unit((labels.has * np.sqrt(labels.rarity)[:, :, None]).swapaxes(1, 2))
    akin = vectors @ vectors.swapaxes(1, 2) * (1 - np.eye(CANDIDATES, dtype=np.float32))
    yield "label_akin", np.vecmat(shares(pool.total((pool.overlap.cosine**2) ** 2), 0.02), akin)


def _words_in_phrase(phrases: Phrases, labels: Labels, weights: Floats) -> Columns:
    """Which of each label's words the phrase holds, and where."""
    numbers: dict[str, int] = {}
    sizes = np.array([min(len(reading.words), MOST_WORDS) for reading in phrases.readings])
    forms = [
        [numbers.setdefault(form, len(numbers) + 1) for form in forms]
        for reading in phrases.readings
        for forms in zip(reading.words[:MOST_WORDS], reading.lemmas, strict=False)
    ]
    typed, lemmas = padded(forms, within(sizes), np.intp).T[:, :, :, None] * len(labels.spelt)
    table = same_start(process.cdist(["\0", *numbers], labels.spelt, scorer=JaroWinkler.similarity))
    # Places in the phrase × phrases × label words.
    alike = np.maximum(table.take(typed + labels.words), table.take(lemmas + labels.words))
    found, rarity = alike.max(axis=0), labels.rarity
    yield (
        "label_found",
        np.vecmat(found * rarity, labels.has) / (np.vecmat(rarity, labels.has) + 1e-6),
    )
    yield "label_all_found", found.take(labels.rows).min(axis=0)
    yield "label_missing", ((1 - found) * np.sqrt(rarity)).take(labels.rows).max(axis=0) / 6
    yield "label_words", scaled(labels.filled.sum(axis=0))
    by_word = alike.reshape(len(alike), -1).take(labels.rows, axis=1).max(axis=1)
    asked, first = np.arange(len(sizes)), (weights >= 0.6 * weights.max(axis=1)[:, None]).argmax(1)
    yield "label_explains", np.vecmat(weights, by_word.swapaxes(0, 1))
    yield "label_unexplained", ((1 - by_word) * weights.T[:, :, None]).max(axis=0)
    yield "label_opening", alike[0].take(labels.rows[0])
    yield (
        "label_ending",
        found.take(np.take_along_axis(labels.rows, labels.filled.sum(0)[None] - 1, 0)[0]),
    )
    yield "label_first_word", by_word[first, asked]
    yield "label_last_word", by_word[sizes - 1, asked]
    matched, position = by_word.max(axis=0) > 0.65, by_word.argmax(axis=0)
    yield "label_position", matched * scaled(position)
    earliest = np.where(matched, position, MOST_WORDS).min(axis=1, keepdims=True)
    yield "label_comes_first", matched & (position == earliest)


def _words_by_habit(
    name: str, pool: Pool, labels: Labels, counts: Floats, weights: Floats
) -> Columns:
    """How the phrase's n-grams go with each word of a label, in whichever codes that word occurs.

    So "long neck" and "has a beak" speak for a rare "has a long beak", and the labels may be in
    another language than the responses. `counts` is phrases × n-grams × candidates.
    """
    together = labels.has @ counts.swapaxes(1, 2)
    uses = np.matvec(labels.has, np.sqrt(pool.total(None)))
    bond = np.sqrt(together / (uses[:, :, None] + 0.5))
    bond *= together / (counts @ np.ones(CANDIDATES, np.float32) + 0.5)[:, None]
    support, rarity = bond.swapaxes(1, 2).copy().max(axis=1), labels.rarity
    yield (
        f"{name}_mean",
        np.vecmat(rarity * support, labels.has) / (np.vecmat(rarity, labels.has) + 1e-6),
    )
    yield f"{name}_weakest", support.take(labels.rows).min(axis=0)
    yield f"{name}_best", support.take(labels.rows).max(axis=0)
    by_label = bond.reshape(-1, bond.shape[2]).take(labels.rows, axis=0).max(axis=0)
    yield f"{name}_explain", np.matvec(by_label, weights)
    yield f"{name}_total", np.vecmat(np.matvec(bond, weights), labels.has)
