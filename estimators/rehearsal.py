"""A whole study played in memory: participants arrive, are assigned samples and list for them."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from random import Random
from typing import NamedTuple

import numpy as np

from estimators.assignment import Candidate, Urgency, choose, urgency, worth_a_sitting
from estimators.model.futures import Standing
from estimators.populations import Population
from estimators.rounds.lookahead import Leaning
from estimators.rounds.planner import RoundPlan, Spent, Terms, plan_round
from estimators.rounds.sittings import Sitting
from estimators.simulation import Course, StoppedSample
from estimators.stopping import Evidence, Rule, Verdict, judge

# As in the server, the policy sees only this many more candidates than it is to choose.
_SHORTLIST = 40
# Repeated rehearsals of one design all begin with the same round.
_plan_round = lru_cache(maxsize=8)(plan_round)


class Role(NamedTuple):
    """A sample in a rehearsal."""

    population: Population
    rule: Rule
    group: int = 0
    category: str | None = None


@dataclass
class _Participant:
    group: int
    had: list[int] = field(default_factory=list)
    ahead: deque[int] = field(default_factory=deque)
    listed: int = 0


class Rehearsal:
    """A study in which each list is coded at once and `concurrency` participants work together.

    `sittings` holds the number of lists from each participant who has finished.
    """

    def __init__(
        self,
        roles: Sequence[Role],
        per_participant: int = 10,
        concurrency: int = 1,
        budget: int | None = None,
        seed: int = 0,
    ) -> None:
        if not roles or per_participant < 1 or concurrency < 1:
            raise ValueError("A study needs a participant at a time, and a concept for each.")
        self.roles, self.sittings, self.started = roles, list[int](), 0
        self._per_participant, self._concurrency = per_participant, concurrency
        self._budget, self._random = budget, Random(seed)
        rng = np.random.default_rng(seed)
        self.courses = [Course(role.population, role.rule.max_lists, rng) for role in roles]
        self.lists, self.reserved = [0] * len(roles), [0] * len(roles)
        self.needs = np.zeros(len(roles), dtype=int)
        self._groups = np.array([role.group for role in roles])
        # The priority of each sample that has a free place, and minus infinity for the others.
        self._priorities = np.full(len(roles), -np.inf)
        self._verdicts = [self._judge(sample) for sample in range(len(roles))]
        for sample in range(len(roles)):
            self._rank(sample)

    def play(self) -> Iterator[int]:
        """Run to the end, yielding the number of finished participants as each one leaves."""
        present: deque[_Participant] = deque()
        while True:
            while len(present) < self._concurrency and (arrival := self._admit()):
                present.append(arrival)
            if not present:
                return
            sitting = present.popleft()
            self._list_next(sitting)
            if sitting.ahead:
                present.append(sitting)
            else:
                self.sittings.append(sitting.listed)
                yield len(self.sittings)

    def play_rounds(
        self, leaning: Leaning = Leaning.BALANCED, sitting: Sitting | None = None
    ) -> Iterator[RoundPlan]:
        """Run to the end by rounds, yielding each one's plan once its lists are in and coded.

        The planner sees only the lists so far. `sitting` is by default of `per_participant`.
        """
        terms = Terms(sitting or Sitting(self._per_participant), leaning, self._budget)
        spent = Spent()
        while (planned := _plan_round(tuple(self.standings()), terms, spent)).groups:
            for group in planned.groups:
                self._collect(group.lists, group.participants)
            spent = Spent(spent.rounds + 1, self.started, spent.minutes + planned.minutes)
            yield planned

    def _collect(self, lists: dict[int, int], participants: int) -> None:
        for sample, further in lists.items():
            self.lists[sample] += further
            self._verdicts[sample] = self._judge(sample)
            self._rank(sample)
        each, with_one_more = divmod(sum(lists.values()), participants)
        self.sittings += [each + (number < with_one_more) for number in range(participants)]
        self.started += participants

    def stopped_samples(self) -> list[StoppedSample]:
        ends = zip(self.courses, self.lists, self._verdicts, strict=True)
        return [course.stopped(lists, verdict.state) for course, lists, (verdict, _) in ends]

    def standings(self) -> list[Standing]:
        """Where each sample is now, as the forecast takes it."""
        return [self._standing(sample) for sample in range(len(self.roles))]

    def _standing(self, sample: int) -> Standing:
        role, lists, (verdict, _) = self.roles[sample], self.lists[sample], self._verdicts[sample]
        reading, reserved = self.courses[sample].counts(lists), self.reserved[sample]
        return Standing(
            role.rule, verdict.state, lists, reading, verdict.need, 0, reserved, role.group
        )

    def _admit(self) -> _Participant | None:
        """A participant for the group that holds the most pressing sample."""
        if self.started == self._budget:
            return None
        priorities = self._priorities.copy()
        while priorities.max() > -np.inf:
            group = self.roles[int(priorities.argmax())].group
            members = self._groups == group
            free = np.count_nonzero(priorities[members] > -np.inf)
            collecting = np.count_nonzero(self.needs[members])
            if worth_a_sitting(int(free), int(collecting), self._per_participant):
                self.started += 1
                sitting = _Participant(group)
                self._top_up(sitting)
                return sitting
            priorities[members] = -np.inf
        return None

    def _list_next(self, sitting: _Participant) -> None:
        sample = sitting.ahead.popleft()
        self.reserved[sample] -= 1
        self.lists[sample] += 1
        sitting.listed += 1
        self._verdicts[sample] = self._judge(sample)
        self._rank(sample)
        self._top_up(sitting)

    def _top_up(self, sitting: _Participant) -> None:
        """Replace the samples that stopped before the participant reached them."""
        for sample in [sample for sample in sitting.ahead if not self.needs[sample]]:
            sitting.ahead.remove(sample)
            self.reserved[sample] -= 1
        wanted = self._per_participant - sitting.listed - len(sitting.ahead)
        if not wanted:
            return
        held = [self.roles[sample].category for sample in sitting.had]
        for sample in choose(self._shortlist(sitting, wanted), wanted, self._random, held):
            sitting.had.append(sample)
            sitting.ahead.append(sample)
            self.reserved[sample] += 1
            self._rank(sample)

    def _shortlist(self, sitting: _Participant, wanted: int) -> list[Candidate]:
        priorities = np.where(self._groups == sitting.group, self._priorities, -np.inf)
        priorities[sitting.had] = -np.inf
        size = min(wanted + _SHORTLIST, len(priorities))
        best = np.argpartition(-priorities, size - 1)[:size]
        return [
            Candidate(sample, priority, self.roles[sample].category)
            for sample, priority in zip(best.tolist(), priorities[best].tolist(), strict=True)
            if priority > -np.inf
        ]

    def _judge(self, sample: int) -> tuple[Verdict, Urgency]:
        rule, course, lists = self.roles[sample].rule, self.courses[sample], self.lists[sample]
        first_stage = course.first_stage(rule, lists)
        evidence = Evidence(course.frequencies(lists), lists, lists, first_stage=first_stage)
        verdict = judge(rule, evidence)
        return verdict, urgency(rule, evidence, verdict, budgeted=self._budget is not None)

    def _rank(self, sample: int) -> None:
        verdict, pressing = self._verdicts[sample]
        reserved = self.reserved[sample]
        self.needs[sample] = verdict.need
        free = verdict.need > reserved
        self._priorities[sample] = pressing.priority(reserved) if free else -np.inf
