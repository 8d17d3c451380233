"""Fitting the ranker to a study's own decisions."""

from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

import numpy as np

from coding.descent import Progress, TrainingCase, adjust, fit
from coding.embeddings import Meanings, meanings_of
from coding.features import gather
from coding.memory import Memory
from coding.ranker import NEW, OTHER, Ranker, built_in

MOST_CASES = 20_000
ENOUGH_CASES = 2000
FEWEST_RESPONSES = 100
_NETWORKS = 3
# Gathering then takes several times as long, so more networks add little to the wait.
_NETWORKS_WITH_EMBEDDINGS = 6
_REPORT_EVERY = 128
# Of a refit's time, the part that goes on gathering its cases.
_GATHERING = 0.5


def refit_due(responses_at_last_fit: int, responses: int) -> bool:
    """Whether the coded responses have grown, or shrunk, by enough to be worth a refit."""
    change = abs(responses - responses_at_last_fit)
    return responses >= FEWEST_RESPONSES and change >= max(100, responses_at_last_fit / 2)


@contextmanager
def _left_out(memory: Memory, concept: Hashable, text: str, code: int) -> Iterator[bool]:
    """Hide one response, and its code too if nothing else has it. Yields whether it did that."""
    label, alone = memory.labels.get(code), bool(memory.codes["count"][code] == 1)
    memory.change(concept, text, code, -1)
    if alone:
        memory.set_label(code, None)
    try:
        yield alone
    finally:
        memory.change(concept, text, code, 1)
        if alone:
            memory.set_label(code, label)


def training_cases(
    memory: Memory,
    meanings: Meanings | None,
    seed: int,
    progress: Progress,
    most: int,
) -> list[TrainingCase]:
    """Ask for each of a sample of the decisions what would have been suggested without it."""
    decisions, written, taught = memory.decisions(), Counter[tuple[Hashable, str]](), []
    for concept, text, _, count in decisions:
        written[concept, text] += count
    chosen = [
        decisions[at] for at in np.random.default_rng(seed).permutation(len(decisions))[:most]
    ]
    meant = meanings_of(meanings, [text for _, text, _, _ in chosen], memory.texts)
    for done, ((concept, text, code, count), meaning) in enumerate(zip(chosen, meant, strict=True)):
        if done % _REPORT_EVERY == 0:
            progress(done / len(chosen))
        with _left_out(memory, concept, text, code) as alone:
            evidence = gather(memory, concept, text, meaning)
        if evidence:
            codes = evidence.codes.tolist()
            outcome = NEW if alone else codes.index(code) if code in codes else OTHER
            compact = evidence._replace(rows=evidence.rows.astype(np.float16))
            # Common phrases are easy, so they count for less; their codes keep their proportions.
            taught.append(TrainingCase(compact, outcome, count / written[concept, text] ** 0.7))
    return taught


def refit(memory: Memory, meanings: Meanings | None, seed: int, progress: Progress) -> Ranker:
    """A study's ranker: the built-in one adjusted while cases are few, and then its own."""

    def descending(share: float) -> None:
        progress(_GATHERING + (1 - _GATHERING) * share)

    taught = training_cases(
        memory, meanings, seed, lambda at: progress(_GATHERING * at), MOST_CASES
    )
    if len(taught) >= ENOUGH_CASES:
        networks = _NETWORKS_WITH_EMBEDDINGS if meanings else _NETWORKS
        return fit(taught, networks, seed, descending)
    return adjust(built_in(), taught, seed, descending) if taught else built_in()
