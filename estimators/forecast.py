"""How many more lists and participants a study with rolling admission will take.

`estimators.rounds.planner` forecasts a study that runs by rounds, from the same model.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from estimators.model.curves import Integers
from estimators.model.futures import Futures, Standing, study_futures
from estimators.ranges import NOTHING, Range
from estimators.stopping import RuleKind

# How much of its end a rule leaves unknown until late, which is what causes short sittings.
_SURPRISE = {
    RuleKind.ESTIMATE: 1,
    RuleKind.ASSURED: 0.7,
    RuleKind.TWO_STAGE: 0.4,
    RuleKind.FIXED: 0,
}


class Forecast(NamedTuple):
    """What is still to come, beyond the participants at work and the lists that they hold.

    `unlikely` maps the position of each sample that will probably end short of its target to its
    chance of reaching it.
    """

    participants: Range
    lists: Range
    unlikely: dict[int, float]


def forecast(
    standings: Sequence[Standing], per_participant: int = 10, concurrency: int = 1, seed: int = 0
) -> Forecast:
    """Forecast the rest of a study from all of its samples, finished ones too."""
    if not any(standing.is_unfinished for standing in standings):
        return Forecast(NOTHING, NOTHING, {})
    futures, simulated = study_futures(standings, seed)
    people = rolling_participants(futures, per_participant, concurrency, seed)
    lists = (futures.weights @ (futures.ends - futures.promised).clip(0)).round().astype(int)
    return Forecast(Range.of(people), Range.of(lists), futures.unlikely(simulated))


def rolling_participants(
    futures: Futures, per_participant: int, concurrency: int, seed: int
) -> Integers:
    """The paid participants who supply the lists still to come, in each draw.

    Nobody lists for a concept twice, so a group takes at least its longest sample, and at least an
    even share of all its lists. Short sittings add to that: most when those two are close, when
    many work at once, and when few samples run to their maximum. Their number is an approximation
    to what `Rehearsal` gives, which takes too long to run for every draw.
    """
    rng, people = np.random.default_rng([seed, 2]), np.zeros(futures.draws, dtype=int)
    for group in futures.groups:
        weights, standings = futures.weights[group], [futures.standings[at] for at in group]
        lists = (futures.ends - futures.promised)[group].clip(0)
        even, longest = weights @ lists / per_participant, lists.max(axis=0)
        fewest = np.maximum(even, longest)
        uneven = (even**4 + longest.astype(float) ** 4) ** 0.25 - fewest + 0.015 * longest
        crowded = np.minimum(1.5 * np.sqrt(concurrency - 1), longest)
        short = uneven * (weights.sum() > per_participant) + crowded
        short *= _SURPRISE[standings[0].rule.kind] * futures.chances[group].mean()
        room = np.array([standing.last for standing in standings]) - futures.promised[group, 0]
        most = np.minimum(max(weights @ room / per_participant, room.max()), weights @ lists)
        # Most studies have few, and some have many, when a slow sample shows itself late.
        paid = np.minimum(fewest + (short * rng.gamma(0.4, 2, len(short))).round(), most)
        people += np.ceil(paid - 1e-9).astype(int)
    return people
