"""Choosing the next round's lists among a few candidates, by playing each to the study's end."""

from collections.abc import Iterator

import numpy as np

from estimators.model.curves import Floats
from estimators.model.future_counts import step_of
from estimators.rounds.courses import RoundCourses
from estimators.rounds.lookahead import MOST_ROUNDS_AHEAD, NEVER, Lookahead
from estimators.rounds.sittings import Limits, Wish, cheapest_lists, seat


def best_wish(ahead: Lookahead, limits: Limits) -> Wish:
    """The round that costs least in the end, in minutes and in the price of its rounds."""

    def priced(wish: Wish) -> tuple[float, Wish]:
        played = RoundCourses(ahead).play(seat(wish, limits, ahead.sitting.longest, None)).finish()
        return played.minutes.mean() + ahead.round_price * played.rounds.mean(), wish

    # Later rounds are played by the tables. Unless their own choice competes, a round that only
    # puts the work off could come out best time after time.
    by_tables = RoundCourses(ahead).wish(limits.most > limits.have, limits.most)
    tried = [
        priced(Wish(*(np.median(each, axis=1, keepdims=True).astype(int) for each in by_tables)))
    ]
    for later_costs in _candidates(ahead):
        tried.append(priced(_wish(ahead, limits, later_costs)))
        # Past the first few, each candidate takes more rounds, and once dearer they stay so.
        if len(tried) > 5 and tried[-1][0] > tried[-2][0] + ahead.round_price / 4:
            break
    return min(tried, key=lambda candidate: candidate[0])[1]


def _candidates(ahead: Lookahead) -> Iterator[Floats]:
    """What leaving a sample unfinished will cost, from finishing now to taking many rounds."""
    one_more = ahead.cost_after(1)
    yield 2 * (one_more + ahead.cost_after(0))
    # A sample brings on a further round only if no other would have, so it bears part of the price.
    for part in 1, 0.3:
        yield one_more + part * ahead.cost_after(0)
    yield from map(ahead.cost_after, range(1, MOST_ROUNDS_AHEAD))


def _wish(ahead: Lookahead, limits: Limits, later_costs: Floats) -> Wish:
    steps, room = ahead.futures.steps, limits.most - limits.have
    least = (ahead.futures.fewest - limits.have).clip(0, room)
    sizes = np.unique(np.r_[steps - steps[0], least[:, 0], room[:, 0]])
    sizes = sizes[sizes <= room.max()]
    costs = np.take_along_axis(later_costs, step_of(steps, limits.have + sizes), axis=1)
    costs = np.where((sizes >= least) & (sizes <= room), costs, NEVER)
    lists, lengths = np.zeros_like(room), []
    for group in limits.groups:
        weights = limits.weights[group]
        lists[group, 0], length = cheapest_lists(costs[group], sizes, weights, ahead.sitting)
        lengths.append([length])
    return Wish(lists, np.array(lengths))
