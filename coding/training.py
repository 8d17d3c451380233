"""Fitting the ranker to a study's own decisions."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from numpy.random import Generator

from coding import descent
from coding.descent import Progress, TrainingCases
from coding.embeddings import Meanings
from coding.features import gather
from coding.memory import Decision, Memory
from coding.ranker import NEW, OTHER, Ranker, built_in

MOST_CASES = 12_000
# A small study is asked about all that is hidden, and a larger one about this share of its size.
_CASES_AT_LEAST = 6500
_CASES_BY_DECISION = 0.7
ENOUGH_DECISIONS = 2000
FEWEST_RESPONSES = 100
# The latest decisions, on which a new ranker must beat the present one.
_TRIAL_SHARE = 0.1
LARGEST_TRIAL = 400
# Each pass hides whole concepts, most of some others, and a little of the rest.
# Over all the passes, these shares of the concepts, and of the responses, get their turn.
_PASSES = 8
_NEW_CONCEPTS = 0.4
_PART_WAY = 0.12
_LATER_ROUND = 1.0
# A phrase may be asked about without its concept's other waiting phrases.
_ASKED_ALONE = 0.12
# Of a refit's time, the part that goes on gathering its cases.
_GATHERING = 0.7


def refit_due(responses_at_last_fit: int, responses: int) -> bool:
    """Whether the coded responses have grown, or shrunk, by enough to be worth a refit."""
    change = abs(responses - responses_at_last_fit)
    return responses >= FEWEST_RESPONSES and change >= max(100, responses_at_last_fit / 2)


def refit(
    present: Ranker,
    memory: Memory,
    meanings: Meanings | None,
    latest: Sequence[Decision],
    seed: int,
    progress: Progress,
) -> Ranker:
    """A ranker fitted without the latest decisions, if it beats the present one on them.

    `latest` holds all the decisions, with the latest last.
    """

    def descending(share: float) -> None:
        progress(_GATHERING + (1 - _GATHERING) * share)

    decisions = len(latest)
    recent = latest[-min(int(_TRIAL_SHARE * decisions) + 1, LARGEST_TRIAL) :]
    with _hidden(memory, recent):
        trial = _ask(memory, meanings, recent, recent)
        most = min(max(_CASES_AT_LEAST, int(_CASES_BY_DECISION * decisions)), MOST_CASES)
        cases = training_cases(memory, meanings, seed, lambda at: progress(_GATHERING * at), most)
    if not cases:
        return present
    if decisions >= ENOUGH_DECISIONS:
        fitted = descent.fit(cases, seed, descending)
    else:
        fitted = descent.adjust(built_in(), cases, seed, descending)
    return min(present, fitted, key=lambda ranker: descent.loss(ranker, trial))


def training_cases(
    memory: Memory, meanings: Meanings | None, seed: int, progress: Progress, most: int
) -> list[TrainingCases]:
    """Hide some decisions at a time, and ask what would have been suggested for them."""
    random, decisions, cases = np.random.default_rng(seed), memory.decisions(), []
    for done, chosen in enumerate(_situations(decisions, random)):
        progress(done / _PASSES)
        asked = [chosen[at] for at in random.permutation(len(chosen))[: -(-most // _PASSES)]]
        names = dict.fromkeys(each.concept for each in chosen)
        alone = {name for name in names if random.random() < _ASKED_ALONE}
        with _hidden(memory, chosen):
            cases += _ask(
                memory, meanings, asked, [each for each in chosen if each.concept not in alone]
            )
    return cases


def _situations(decisions: list[Decision], random: Generator) -> Iterator[list[Decision]]:
    """For each pass, the responses to hide.

    They make the situations that coders meet: a concept that nobody has coded, one that is
    part-way, and one whose later lists arrive.
    """
    names = list(dict.fromkeys(decision.concept for decision in decisions))
    places = dict(zip(names, random.permutation(len(names)), strict=True))
    owner = np.arange(len(decisions)).repeat([decision.responses for decision in decisions])
    place = np.array([places[decision.concept] for decision in decisions], np.intp)[owner]
    # Each concept has a turn, from 0 to 1, and each response a lot.
    turn, lot = place / max(len(names), 1), random.random(len(owner))
    kept = random.uniform(0.05, 0.5, len(names))[place]
    for number in range(_PASSES):
        since = (turn - number / _PASSES) % 1 * _PASSES
        part_way = (since >= 1) & (since < 1 + _PART_WAY) & (lot > kept)
        later = (lot * _PASSES - number) % _PASSES < _LATER_ROUND
        counts = np.bincount(owner[(since < _NEW_CONCEPTS) | part_way | later]).tolist()
        yield [decisions[at]._replace(responses=count) for at, count in enumerate(counts) if count]


@contextmanager
def _hidden(memory: Memory, decisions: Sequence[Decision]) -> Iterator[None]:
    """Hide decisions, and the codes that nothing else was given."""
    for concept, text, code, count in decisions:
        memory.change(concept, text, code, -count)
    unused = (each.code for each in decisions if not memory.codes["count"][each.code])
    labels = {code: memory.labels.get(code) for code in unused}
    for code in labels:
        memory.set_label(code, None)
    try:
        yield
    finally:
        for code, label in labels.items():
            memory.set_label(code, label)
        for decision in decisions:
            memory.change(*decision)


def _ask(
    memory: Memory,
    meanings: Meanings | None,
    hidden: Sequence[Decision],
    waiting: Sequence[Decision],
) -> list[TrainingCases]:
    """The evidence on hidden decisions, with the outcomes that the coders chose."""
    written, cases = Counter[tuple[Hashable, str]](), []
    for concept, text, _, count in hidden:
        written[concept, text] += count
    # Common phrases are easy, so they count for less; their codes keep their proportions.
    weights = np.array([each.responses / written[each[:2]] ** 0.7 for each in hidden])
    codes = np.array([each.code for each in hidden], np.intp)
    for batch, evidence in gather(
        memory, meanings, [each[:2] for each in hidden], (each[:2] for each in waiting)
    ):
        right = (evidence.codes == codes[batch, None]) & evidence.present
        missed = np.where(memory.codes["count"][codes[batch]] > 0, OTHER, NEW)
        outcomes = np.where(right.any(axis=1), right.argmax(axis=1), missed)
        rows = evidence.rows
        cases.append(
            TrainingCases(evidence.names, rows, evidence.present, outcomes, weights[batch])
        )
    return cases
