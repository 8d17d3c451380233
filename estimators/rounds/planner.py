"""The next round of a study: how many people, how many concepts each, and which lists.

Samples are named by their position in the `standings`, which hold all of a study's samples,
finished ones too. The same arguments always give the same answer.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from estimators.model.futures import Futures, Standing, group_members, study_futures
from estimators.ranges import NOTHING, Range
from estimators.rounds.choosing import best_wish
from estimators.rounds.courses import RoundCourses
from estimators.rounds.lookahead import Leaning, Lookahead
from estimators.rounds.sittings import Limits, Seated, Sitting, Wish, seat
from estimators.stopping import RuleKind, State

# The share of a study's samples that are its "last few".
_LAST_FEW = 0.1


class Terms(NamedTuple):
    """How a study's rounds are run. `budget` is the most participants in the whole study."""

    sitting: Sitting = Sitting()
    leaning: Leaning = Leaning.BALANCED
    budget: int | None = None


class Spent(NamedTuple):
    """The rounds opened so far, with their paid participants and minutes."""

    rounds: int = 0
    participants: int = 0
    minutes: float = 0


class GroupRound(NamedTuple):
    """One group's part of a round. No sample has more `lists` than there are participants."""

    group: int
    participants: int
    concepts_each: int
    minutes_each: float
    lists: dict[int, int]


class WholeStudy(NamedTuple):
    """From the study's start to its end, what is spent included."""

    rounds: Range
    participants: Range
    minutes: Range
    lists: Range


class LastFew(NamedTuple):
    """The slowest samples, and the minutes that leaving them as they are would save."""

    samples: list[int]
    minutes: Range


class RoundPlan(NamedTuple):
    """`groups` is empty if no round can be opened now.

    `finishes` counts the samples that the round completes or brings to their maximum, and
    `responses` what it should bring the coders. `unlikely` maps each sample that will probably end
    short of its target to its chance of reaching it. `cut_short` counts the samples that are still
    unfinished when the budget runs out.
    """

    groups: list[GroupRound]
    finishes: Range
    responses: float
    whole_study: WholeStudy
    last_few: LastFew | None
    unlikely: dict[int, float]
    cut_short: Range = NOTHING

    @property
    def participants(self) -> int:
        return sum(group.participants for group in self.groups)

    @property
    def lists(self) -> int:
        return sum(sum(group.lists.values()) for group in self.groups)

    @property
    def minutes(self) -> float:
        return sum(group.participants * group.minutes_each for group in self.groups)


def plan_round(
    standings: Sequence[Standing],
    terms: Terms | None = None,
    spent: Spent | None = None,
    seed: int = 0,
) -> RoundPlan:
    """Propose the next round, and forecast the whole study.

    Only collecting samples get lists. While any has lists reserved, a round is still under way,
    so none is proposed and the forecast takes those lists as paid for.
    """
    terms, spent = terms or Terms(), spent or Spent()
    if terms.sitting.longest < 1 or min(terms.sitting) < 0 or not terms.sitting.list_price:
        raise ValueError("A sitting needs at least one concept, and must take some time.")
    finished_lists = sum(each.lists for each in standings if not each.is_unfinished)
    if not any(each.is_unfinished for each in standings):
        whole = WholeStudy(*(NOTHING.plus(value) for value in (*spent, finished_lists)))
        return RoundPlan([], NOTHING, 0, whole, None, {})
    futures, simulated = study_futures(standings, seed)
    ahead = Lookahead(futures, terms.sitting, terms.leaning, finished_lists)
    left = None if terms.budget is None else max(terms.budget - spent.participants, 0)
    courses, groups = RoundCourses(ahead, left), []
    before = courses.unfinished
    if _can_open(standings) and left != 0:
        limits = _limits(futures.standings, left is not None)._replace(weights=futures.weights)
        wish = best_wish(ahead, limits)
        courses.play(seat(wish, limits, terms.sitting.longest, left))
        groups = _for_the_real_samples(wish, standings, simulated, terms.sitting, left)
    finishes = Range.of((futures.weights @ (before & ~courses.unfinished)).round())
    lengths = futures.counts.drawn.list_lengths.mean(axis=1)
    responses = sum(n * lengths[simulated[at]] for g in groups for at, n in g.lists.items())
    whole = _whole_study(courses.finish(), futures, spent, finished_lists)
    last_few = _last_few(standings, simulated, ahead, courses, left)
    cut_short = Range.of((futures.weights @ courses.cut_short).round())
    return RoundPlan(
        groups, finishes, float(responses), whole, last_few, futures.unlikely(simulated), cut_short
    )


def _can_open(standings: Sequence[Standing]) -> bool:
    unfinished = [standing for standing in standings if standing.is_unfinished]
    collecting = any(standing.state == State.COLLECTING for standing in unfinished)
    return collecting and not any(standing.reserved for standing in unfinished)


def _limits(standings: Sequence[Standing], budgeted: bool) -> Limits:
    def most(standing: Standing) -> int:
        if standing.state != State.COLLECTING:
            return standing.lists
        # A first stage is judged before more is collected, and a budget buys every minimum first.
        kind = standing.rule.kind
        pauses = kind == RuleKind.TWO_STAGE or (budgeted and kind != RuleKind.FIXED)
        return standing.minimum if pauses and standing.lists < standing.minimum else standing.last

    rows = np.array([(each.lists, each.minimum, most(each)) for each in standings])
    have, minimum, ceiling = np.hsplit(rows, 3)
    return Limits(have, minimum, ceiling, np.ones(len(standings)), group_members(standings))


def _for_the_real_samples(
    wish: Wish,
    standings: Sequence[Standing],
    simulated: dict[int, int],
    sitting: Sitting,
    left: int | None,
) -> list[GroupRound]:
    """Each sample asks for what the one simulated for it does."""
    positions = sorted(simulated)
    limits = _limits([standings[position] for position in positions], left is not None)
    lists = wish.lists[[simulated[position] for position in positions]]
    seated: Seated = seat(wish._replace(lists=lists), limits, sitting.longest, left)
    sizes = zip(
        limits.groups,
        seated.people[:, 0].tolist(),
        seated.concepts_each[:, 0].tolist(),
        strict=True,
    )
    return [
        GroupRound(
            standings[positions[members[0]]].group,
            people,
            concepts,
            sitting.minutes(concepts),
            {positions[at]: int(seated.lists[at, 0]) for at in members if seated.lists[at, 0]},
        )
        for members, people, concepts in sizes
        if people
    ]


def _whole_study(
    courses: RoundCourses, futures: Futures, spent: Spent, finished_lists: int
) -> WholeStudy:
    return WholeStudy(
        Range.of(spent.rounds + courses.rounds),
        Range.of(spent.participants + courses.people),
        Range.of(spent.minutes + courses.minutes),
        Range.of(finished_lists + (futures.weights @ courses.lists).round().astype(int)),
    )


def _last_few(
    standings: Sequence[Standing],
    simulated: dict[int, int],
    ahead: Lookahead,
    courses: RoundCourses,
    left: int | None,
) -> LastFew | None:
    """None while any sample is below its minimum, when the slow ones are not yet known."""
    futures = ahead.futures
    if any(each.lists < each.minimum for each in futures.standings):
        return None
    few = math.ceil(_LAST_FEW * len(standings))
    slowest = np.argsort((futures.promised - futures.ends).mean(axis=1), kind="stable")
    left_out = np.zeros(len(slowest), dtype=bool)
    left_out[slowest[: max(futures.weights[slowest].cumsum().searchsorted(few, "right"), 1)]] = True
    without = RoundCourses(ahead, left).finish(left_out)
    samples = [position for position in sorted(simulated) if left_out[simulated[position]]]
    return LastFew(samples, Range.of((courses.minutes - without.minutes).clip(0)))
