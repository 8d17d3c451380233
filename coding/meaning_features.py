"""The evidence that sentence embeddings add for each candidate code."""

from typing import Any

import numpy as np

from coding.candidates import CANDIDATES, Columns, Phrases, Pool, ranks, shares
from coding.embeddings import Meaning, View
from coding.index import Floats, Integers, padded, renumbered, unit, within
from coding.memory import Memory

# A kernel regression takes this many of the examples that are closest to the phrase.
_NEIGHBOURS = 56


def meaning_columns(memory: Memory, phrases: Phrases, pool: Pool, meaning: Meaning) -> Columns:
    yield from _likeness(memory, pool, meaning.broad)
    yield from _centroids(memory, phrases, pool, meaning)
    yield from _regressions(memory, pool, meaning)


def _likeness(memory: Memory, pool: Pool, view: View) -> Columns:
    alike = np.maximum(view.likeness[pool.phrase, pool.examples], 0)
    for place, counts in pool.places(memory):
        yield f"meaning_{place}", pool.best(alike * (counts > 0))
        yield f"meaning_{place}_mean", pool.total(alike * counts) / (pool.total(counts) + 0.5)
        yield from pool.votes(f"meaning_{place}", alike**2, np.sqrt(counts))


def _members(groups: Integers, examples: Integers, shape: tuple[int, int], weights: Any = 1) -> Any:
    """Groups × all the study's examples, sparse. Times the examples' vectors, it sums them."""
    from scipy.sparse import csr_array

    return csr_array((np.full(len(examples), weights, np.float32), (groups, examples)), shape)


def _centroids(memory: Memory, phrases: Phrases, pool: Pool, meaning: Meaning) -> Columns:
    """Where all of a code's examples lie, seen from the phrase and from the concept's phrases."""
    size, asked = len(memory.texts), np.arange(len(pool.codes))
    codes, place = renumbered(pool.codes, len(memory.code_ids))
    given, labels = memory.examples["code"][:size], memory.codes["label"][pool.codes]
    examples = memory.index.in_use(np.flatnonzero(np.isin(given, codes, kind="table")))
    by_code = _members(np.searchsorted(codes, given[examples]), examples, (len(codes), size))
    own = [concept.arrays()[0] for concept in phrases.concepts]
    by_concept = _members(asked.repeat(list(map(len, own))), np.concatenate(own), (len(own), size))
    local = pool.here > 0
    cells, cell = renumbered(pool.cell[local], pool.codes.size)
    by_cell = _members(cell, pool.examples[local], (len(cells), size), np.sqrt(pool.here[local]))
    votes = shares(pool.total(pool.overlap.cosine**4 + np.maximum(pool.meaning, 0) ** 4), 0.02)
    sizes = np.maximum(np.diff(by_code.indptr), 1)
    for name, view in meaning._asdict().items():
        sums, topic = by_code @ view.matrix, unit(by_concept @ view.matrix + view.company)
        tightness = (np.sqrt(np.vecdot(sums, sums)) / sizes)[place]
        centres, on_topic = unit(sums)[place], np.vecdot(topic, view.vectors)[:, None]
        centroid, here = np.matvec(centres, view.vectors), np.zeros(pool.codes.shape, np.float32)
        here.put(cells, np.vecdot(unit(by_cell @ view.matrix), view.vectors[cells // CANDIDATES]))
        akin = np.maximum(centres @ centres.swapaxes(1, 2), 0) ** 2 - np.eye(CANDIDATES)
        named = view.matrix[labels]
        yield f"{name}_label", view.likeness[asked[:, None], labels]
        yield f"{name}_centroid", centroid
        yield f"{name}_centroid_concept", here
        yield f"{name}_centroid_mean", centroid * tightness
        yield f"{name}_centroid_tightness", tightness
        yield f"{name}_topic_code", np.matvec(centres, topic)
        yield f"{name}_topic_label", np.matvec(named, topic)
        yield f"{name}_company_code", np.matvec(centres, view.company)
        yield f"{name}_company_label", np.matvec(named, view.company)
        yield f"{name}_topic_phrase", on_topic
        yield f"{name}_off_topic", np.matvec(centres, unit(view.vectors - on_topic * topic))
        yield f"{name}_centroid_akin", 2 * np.matvec(akin, votes)


def _regressions(memory: Memory, pool: Pool, meaning: Meaning) -> Columns:
    """Kernel regressions of the code on the examples, which discount those that say the same."""
    closeness = pool.overlap.cosine / 2 + pool.meaning + 0.15 * (pool.here > 0)
    chosen = np.flatnonzero(ranks(pool.phrase, closeness) < _NEIGHBOURS)
    filled = within(np.bincount(pool.phrase[chosen], minlength=len(pool.codes)))
    pairs = padded(chosen, filled, np.intp)
    examples, here = pool.examples[pairs], pool.here[pairs]
    distinct, place = renumbered(examples, len(memory.texts))
    spelt = _with_phrase(memory.index.sketches(distinct)[place], pool.overlap.cosine[pairs])
    both_own = _with_phrase(np.sign(here)[:, :, None], np.sign(here))
    broad, fine = (
        np.exp(
            2 * _with_phrase(view.matrix[examples], np.take_along_axis(view.likeness, examples, 1))
            - 2
        )
        for view in meaning
    )
    # The places that hold no example get so much noise that they have no say.
    noise = np.where(filled, 0.3 + 0.5 / (1 + here), 1e9)[:, None] * np.eye(
        filled.shape[1], dtype=np.float32
    )
    for name, kernel in {
        "meaning": broad,
        "sum": (broad + spelt) * (1 + both_own),
        "fine_product": fine * (0.5 + spelt) + 0.1 * both_own,
    }.items():
        influence = np.linalg.solve(kernel[:, :-1] + noise, kernel[:, -1, :, None])[:, :, 0]
        by_example = np.zeros(len(pool.examples))
        by_example[chosen] = influence[filled]
        yield f"regression_{name}", 2 * pool.total(by_example)
        yield f"regression_{name}_explained", np.vecdot(influence, kernel[:, -1])[:, None] / 2


def _with_phrase(vectors: Floats, to_phrase: Floats) -> Floats:
    """The products of every two examples' vectors, and a last row for the phrase."""
    return np.concatenate([vectors @ vectors.swapaxes(1, 2), to_phrase[:, None]], axis=1)
