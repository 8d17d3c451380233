"""Fitting the lists that samples want into paid sittings of one length."""

from typing import NamedTuple

import numpy as np

from estimators.model.curves import Floats, Integers

# Multiples of what a list costs in a full sitting.
_PRICES = np.r_[np.linspace(0.6, 1.5, 19), 0.05, 0.2, 0.4, 1.7, 2, 2.5, 3, 5]


class Sitting(NamedTuple):
    """The most concepts that a participant may get, and the minutes for which they are paid."""

    longest: int = 10
    fixed_minutes: float = 2
    minutes_per_concept: float = 1

    def minutes(self, concepts: int) -> float:
        return self.fixed_minutes + self.minutes_per_concept * concepts

    @property
    def list_price(self) -> float:
        """The minutes that a list costs in a full sitting."""
        return self.minutes(self.longest) / self.longest


class Limits(NamedTuple):
    """By sample and draw: the lists so far, the rule's minimum, and the most after this round."""

    have: Integers
    minimum: Integers
    most: Integers
    weights: Floats
    groups: list[Integers]


class Wish(NamedTuple):
    """What a round should hold: lists by sample and draw, and concepts by group and draw."""

    lists: Integers
    concepts_each: Integers


class Seated(NamedTuple):
    """A round as it can be run: lists by sample and draw, and the others by group and draw."""

    lists: Integers
    people: Integers
    concepts_each: Integers


def cheapest_lists(
    later_costs: Floats, sizes: Integers, weights: Floats, sitting: Sitting
) -> tuple[Integers, int]:
    """The lists for each sample and the concepts for each person that cost least, now and later.

    `later_costs` has a row for each sample and a column for each of `sizes`, the lists that it
    could get now. Nobody lists for a concept twice, so the sample with the most lists sets the
    fewest people. Every limit on people is therefore tried with every price for a list.
    """
    prices = sitting.list_price * _PRICES[:, None, None]
    totals = (later_costs + prices * sizes).astype(np.float32)
    is_best_so_far = totals == np.minimum.accumulate(totals, axis=2)
    choices = np.maximum.accumulate(is_best_so_far * np.arange(len(sizes)), axis=2)
    later = weights @ later_costs[np.arange(len(weights))[:, None], choices]
    concepts = np.arange(1, min(sitting.longest, round(weights.sum())) + 1)[:, None, None]
    people = np.maximum(np.ceil(weights @ sizes[choices] / concepts), sizes)
    costs = later + people * (sitting.fixed_minutes + sitting.minutes_per_concept * concepts)
    length, price, limit = np.unravel_index(costs.argmin(), costs.shape)
    return sizes[choices[price, :, limit]], int(length) + 1


def seat(wish: Wish, limits: Limits, longest: int, budget: Integers | int | None) -> Seated:
    """Find the people for a wish, within the `budget` left, and use every place that they bring."""
    have, minimum, most, weights, groups = limits
    room = (most - have).clip(0) * (wish.lists > 0)
    wanted = wish.lists.clip(minimum - have).clip(0, room)
    totals = np.array([weights[group] @ wanted[group] for group in groups])
    largest = np.array([wanted[group].max(axis=0) for group in groups])
    lengths = wish.concepts_each.copy()
    people = np.maximum(np.ceil(totals / lengths - 1e-6), largest).astype(int)
    if budget is not None:
        # A budget counts people, so each of the last ones gets the longest sitting.
        over = people.sum(axis=0) > budget
        lengths = np.where(over, longest, lengths)
        running = people.cumsum(axis=0) * budget // people.sum(axis=0).clip(1)
        people = np.where(over, np.diff(running, axis=0, prepend=0), people)
    lists = np.zeros_like(wanted)
    for number, group in enumerate(groups):
        ceiling = have[group] + np.minimum(room[group], people[number])
        own = Limits(have[group], minimum[group], ceiling, weights[group], [])
        lists[group] = fill_places(own, (have + wanted)[group], people[number] * lengths[number])
        needed = np.ceil(weights[group] @ lists[group] / people[number].clip(1) - 1e-6)
        lengths[number] = needed.clip(0, lengths[number])
    return Seated(lists, people, lengths)


def fill_places(limits: Limits, aims: Integers, places: Integers) -> Integers:
    """The further lists for each sample (rows) that use up each draw's `places`.

    Minimums come first. Beyond them, all `aims` are stretched or shrunk by one factor, which keeps
    coverage level: spare places go to the likeliest to need them, too few to the least covered.
    """
    have, weights = limits.have.astype(np.float32), limits.weights.astype(np.float32)
    most = (limits.most - have).astype(np.float32)
    least = np.minimum((limits.minimum - have).clip(0), most, dtype=np.float32)
    # Weights need not be whole, and rounding must not make an exact fit look too large.
    room = places * (1 + 1e-6)
    scarce = weights @ least > room
    aim = np.where(scarce, limits.minimum, aims).astype(np.float32)
    least, most = least * ~scarce, np.where(scarce, least, most)

    def lists_at(log_factor: Floats) -> Floats:
        return np.minimum(np.maximum(np.rint(aim * np.exp(log_factor)) - have, least), most)

    # The first halving tries a factor of 1, so that aims which fit are never cut.
    low, high = np.full((2, len(places)), [[-10], [10]], dtype=np.float32)
    for _ in range(11):
        middle = (low + high) / 2
        fits = weights @ lists_at(middle) <= room
        low, high = np.where(fits, middle, low), np.where(fits, high, middle)
    lists = lists_at(low)
    claims = (lists_at(high) - lists).astype(float)
    share = ((places - weights @ lists) / (weights @ claims).clip(1)).clip(0, 1)
    # Rounding the running total shares out the last few places without losing any.
    extra = np.diff(np.floor(claims.cumsum(axis=0) * share + 1e-6), axis=0, prepend=0)
    return (lists + extra).astype(int)
