"""The evidence for each candidate code, as named numbers near 0 to 1."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import JaroWinkler

from coding.bag_of_words import bag_of_words
from coding.candidates import Columns, Pool, lookup, scaled, shortlist
from coding.embeddings import Meaning
from coding.guards import difference
from coding.index import Floats, Integers, Query, largest
from coding.meaning_features import meaning_columns
from coding.memory import Concept, Memory, Reading

# Opposites look alike, and a study has too few for the ranker to learn to distrust them.
_OPPOSED = 0.55
_LOOKS_ALIKE = 0.3


class CandidateFeatures(NamedTuple):
    """For each candidate: its code, the example that it rests on, and a row of features.

    `outdone` lists the opposed candidates whose contrast with the phrase has a code of its own.
    """

    codes: Integers
    rests_on: Integers
    names: tuple[str, ...]
    rows: Floats
    outdone: Sequence[int] = ()


def gather(
    memory: Memory, name: Hashable, text: str, meaning: Meaning | None
) -> CandidateFeatures | None:
    """The evidence on a concept's folded phrase, or None if there is no code to consider."""
    reading, concept = memory.read(text), memory.concepts[name]
    query = memory.index.query(reading.grams)
    pool = shortlist(memory, concept, query, meaning)
    if pool is None:
        return None
    is_phrase = memory.examples["count"][pool.examples] > 0
    # Spelling counts most, so that the guards see the phrase that differs only by a "not".
    rests_on = pool.nearest(pool.overlap.cosine + pool.meaning / 4 + 1e-3 * is_phrase)
    columns = dict(_circumstances(memory, concept, reading, query))
    columns.update(_nearest_example(memory, reading, rests_on))
    context = len(columns)
    columns.update(_frequencies(memory, concept, text, pool.codes))
    columns.update(_wordings(memory, concept, pool.codes))
    columns.update(_phrase_likeness(memory, reading, pool))
    columns.update(_gram_votes(memory, query, pool))
    columns.update(_term_votes(memory, reading, pool.codes))
    columns.update(_label_likeness(memory, reading, query, pool))
    if meaning is not None:
        columns.update(meaning_columns(memory, concept, pool, meaning))
    rows = np.empty((len(columns), len(pool.codes)), np.float32)
    for row, values in zip(rows, columns.values(), strict=True):
        row[:] = values
    opposed, is_outdone = _opposed(memory, text, pool, rests_on)
    rows[context:, opposed] *= _OPPOSED
    return CandidateFeatures(
        pool.codes, rests_on, tuple(columns), rows.T.copy(), opposed if is_outdone else ()
    )


def _frequencies(memory: Memory, concept: Concept, text: str, codes: Integers) -> Columns:
    """How often each code, and this very phrase with it, occurs in the concept and the study."""
    listed, totals = codes.tolist(), memory.codes[codes]
    here = lookup(concept.codes, listed)
    yield "in_concept", here > 0
    yield "concept_count", scaled(here)
    yield "concept_share", np.sqrt(here / (concept.codes.total() + 5))
    # A code that waits unused in the codebook is treated as one used once.
    yield "study_count", scaled(np.maximum(totals["count"], 1))
    yield "study_concepts", scaled(np.maximum(totals["concepts"], 1))
    yield "variety", (totals["phrases"] + 1) / (totals["count"] + 2)
    same_here, same, spread = np.zeros((3, len(codes)))
    for code, example in memory.examples_of.get(text, {}).items():
        if code in listed:
            same_here[listed.index(code)] = concept.examples[example]
            same[listed.index(code)] = memory.examples["count"][example]
            spread[listed.index(code)] = memory.examples["concepts"][example]
    for place, counts in ("here", same_here), ("elsewhere", same - same_here):
        yield f"same_{place}", counts > 0
        yield f"same_{place}_count", scaled(counts)
        yield f"same_{place}_share", counts / (counts.sum() + 0.5)
    yield "same_concepts", scaled(spread) * 1.5
    yield "same_concepts_share", spread / (spread.sum() + 0.5)


def _wordings(memory: Memory, concept: Concept, codes: Integers) -> Columns:
    """In how many ways each code was put. A new phrase goes by this more than by its responses."""
    listed = codes.tolist()
    once = lookup(concept.once, listed)
    yield "concept_wordings", scaled(lookup(concept.wordings, listed)) * 1.5
    yield "concept_once", scaled(once) * 1.5
    yield "concept_once_share", np.sqrt(once / (concept.once.total() + 3))
    yield "study_once", scaled(memory.codes["once"][codes])


def _fuzzy(reading: Reading, texts: list[str], scorer: Any) -> Floats:
    return process.cdist([" ".join(reading.words)], texts, scorer=scorer)[0] / 100


def _same_start(these: list[str], those: list[str]) -> Floats:
    """Jaro-Winkler similarity, with what unrelated words reach by chance set to 0."""
    return np.maximum(2.5 * process.cdist(these, those, scorer=JaroWinkler.similarity) - 1.5, 0)


def _phrase_likeness(memory: Memory, reading: Reading, pool: Pool) -> Columns:
    """Likeness to the phrases that have each code, anywhere and in this concept."""
    texts = [memory.plain[example] for example in pool.examples.tolist()]
    measures = pool.overlap._asdict() | {
        "ratio": _fuzzy(reading, texts, fuzz.ratio),
        "token_set": _fuzzy(reading, texts, fuzz.token_set_ratio),
        "start": _same_start([" ".join(reading.words)], texts)[0],
    }
    for place, counts in pool.places(memory):
        present = counts > 0
        for measure, values in measures.items():
            yield f"{place}_{measure}", pool.best(values * present)
        yield from pool.votes(place, pool.overlap.cosine, np.sqrt(counts))
    phrases = np.maximum(memory.codes["phrases"][pool.codes], 1)
    yield "mean_cosine", pool.total(pool.overlap.cosine) / (phrases + 1)


def _gram_votes(memory: Memory, query: Query, pool: Pool) -> Columns:
    """How a code's examples, taken together, account for the phrase's n-grams."""
    held, weights = memory.index.holding(query, pool.examples), query.weights / query.total
    member = pool.members()
    yield from _label_parts(memory, pool, np.sqrt(member @ held), weights)
    for place, voters in ("study", member), ("concept", member * np.sqrt(pool.here)):
        counts = voters @ held
        shares = counts / (counts.sum(axis=0) + 0.5)
        yield f"{place}_grams_best", shares.max(axis=1, initial=0)
        yield f"{place}_grams_mean", shares @ weights
        yield f"{place}_grams_seen", (counts > 0) @ weights
        yield f"{place}_grams_typical", np.sqrt(counts / (voters.sum(1)[:, None] + 1)) @ weights


def _label_parts(memory: Memory, pool: Pool, counts: Floats, weights: Floats) -> Columns:
    """How the phrase's n-grams go with each word of a label, in whichever codes that word occurs.

    So "long neck" and "has a beak" speak for a rare "has a long beak", and the labels may be in
    another language than the responses. `counts` is codes × n-grams.
    """
    labels = [memory.plain[label].split() for label in memory.codes["label"][pool.codes].tolist()]
    parts: dict[str, int] = {}
    flat = np.array([parts.setdefault(word, len(parts)) for label in labels for word in label])
    sizes = list(map(len, labels))
    starts, has = np.cumsum(sizes) - sizes, np.zeros((len(parts), len(labels)), np.float32)
    has[flat, np.repeat(np.arange(len(labels)), sizes)] = 1
    together, uses = has @ counts, has @ np.sqrt(np.bincount(pool.slot))
    bond = together / (counts.sum(axis=0) + 0.5) * np.sqrt(together / (uses[:, None] + 0.5))
    support, rarity = bond.max(axis=1, initial=0), _term_weights(memory, list(parts))
    yield "parts_mean", (rarity * support) @ has / (rarity @ has)
    yield "parts_weakest", np.minimum.reduceat(support[flat], starts)
    yield "parts_best", np.maximum.reduceat(support[flat], starts)
    yield "parts_explain", np.maximum.reduceat(bond[flat], starts) @ weights
    yield "parts_total", bond @ weights @ has


def _term_weights(memory: Memory, terms: list[str]) -> Floats:
    rarity = memory.index.rarity(np.array([memory.term_totals[term] for term in terms])) ** 2
    return rarity / rarity.sum()


def _term_votes(memory: Memory, reading: Reading, codes: Integers) -> Columns:
    """The codes that the phrase's words have led to before."""
    listed, nothing = codes.tolist(), Counter[int]()
    sizes = memory.codes["phrases"][codes] + 2
    for view, terms in zip(("lemma", "stem", "pair"), reading.terms, strict=True):
        counts = np.array([lookup(memory.term_codes.get(term, nothing), listed) for term in terms])
        shares = counts / np.array([[memory.term_totals[term] + 1] for term in terms])
        weights = _term_weights(memory, terms)
        yield f"{view}_best", shares.max(axis=0)
        yield f"{view}_mean", weights @ shares
        yield f"{view}_seen", weights @ (counts > 0)
        yield f"{view}_typical", weights @ np.sqrt(counts / sizes)
        yield f"{view}_mutual", np.sqrt(shares * counts / sizes).max(axis=0)


def _label_likeness(memory: Memory, reading: Reading, query: Query, pool: Pool) -> Columns:
    """Likeness to each label, and of each label to those of the closest codes."""
    labels = memory.codes["label"][pool.codes]
    texts = [memory.plain[label] for label in labels.tolist()]
    for measure, values in memory.index.overlap(query, labels)._asdict().items():
        yield f"label_{measure}", values
    yield "label_ratio", _fuzzy(reading, texts, fuzz.ratio)
    yield "label_negation", memory.examples["negations"][labels] != reading.negations
    yield "label_number", memory.examples["numbers"][labels] != reading.numbers
    yield from _label_words(memory, reading, [text.split() for text in texts])
    votes = pool.total(pool.overlap.cosine**4)
    closest = largest(votes, 4)
    akin = process.cdist([texts[at] for at in closest], texts, scorer=fuzz.token_set_ratio) / 100
    akin[np.arange(len(closest)), closest] = 0
    yield "label_akin", votes[closest] @ akin**3 / (votes.sum() + 0.02)


def _label_words(memory: Memory, reading: Reading, labels: list[list[str]]) -> Columns:
    """Which of each label's words the phrase holds, and where."""
    flat, sizes = [word for label in labels for word in label], np.array(list(map(len, labels)))
    starts, lengths = np.cumsum(sizes) - sizes, np.array(list(map(len, flat))) ** 2
    alike = _same_start(reading.words + reading.lemmas, flat).reshape(2, -1, len(flat)).max(axis=0)
    found = alike.max(axis=0)
    yield "label_found", np.add.reduceat(found * lengths, starts) / np.add.reduceat(lengths, starts)
    yield "label_all_found", np.minimum.reduceat(found, starts)
    yield "label_words", scaled(sizes)
    by_word, weights = np.maximum.reduceat(alike, starts, 1), _term_weights(memory, reading.lemmas)
    yield "label_explains", weights @ by_word
    yield "label_first_word", by_word[np.argmax(weights >= 0.6 * weights.max())]
    yield "label_last_word", by_word[-1]
    matched, position = by_word.max(axis=0) > 0.65, by_word.argmax(axis=0)
    yield "label_position", matched * scaled(position)
    yield "label_comes_first", matched & (position == position[matched].min(initial=len(by_word)))


def _opposed(memory: Memory, text: str, pool: Pool, rests_on: Integers) -> tuple[list[int], bool]:
    """The candidates that look like the phrase but differ in a negation or a number.

    Second comes whether another candidate's example says just what the phrase says.
    """
    alike = pool.best(pool.overlap.cosine)
    close = np.flatnonzero(alike > _LOOKS_ALIKE).tolist()
    opposed = [at for at in close if difference(text, memory.texts[rests_on[at]])]
    if not opposed or len(opposed) == len(close):
        return opposed, False
    agreeing = rests_on[max((at for at in close if at not in opposed), key=lambda at: alike[at])]
    said, known = (
        bag_of_words(each, "", memory.languages) for each in (text, memory.texts[agreeing])
    )
    return opposed, said == known


def _nearest_example(memory: Memory, reading: Reading, rests_on: Integers) -> Columns:
    """The example that each candidate rests on, and any difference in a negation or a number."""
    nearest = memory.examples[rests_on]
    yield "nearest_count", scaled(nearest["count"])
    yield "nearest_words", scaled(nearest["words"])
    yield "nearest_negation", nearest["negations"] != reading.negations
    yield "nearest_number", nearest["numbers"] != reading.numbers


def _circumstances(memory: Memory, concept: Concept, reading: Reading, query: Query) -> Columns:
    """What is the same for every candidate, and bears on whether a new code is needed."""
    responses, counts = concept.codes.total(), list(concept.codes.values())
    known = [lemma in memory.term_totals for lemma in reading.lemmas]
    yield "words", scaled(len(reading.words))
    yield "negated", reading.negations > 0
    yield "familiar", query.weights.sum() / query.total
    yield "known_words", _term_weights(memory, reading.lemmas) @ known
    yield "concept_size", scaled(responses) / 2
    yield "concept_novelty", (counts.count(1) + 1) / (responses + 2)
    yield "study_novelty", np.sqrt((memory.singletons + 1) / (memory.responses + 2))
