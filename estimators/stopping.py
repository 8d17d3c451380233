"""When a sample has enough lists. The server and the simulator both ask `judge`."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from estimators.assurance import coverage_bound, standard_errors
from estimators.counts import Counts, count
from estimators.coverage import coverage, reaches, t_star
from estimators.estimate import DEFAULT_TARGET
from estimators.reasons import Reason

# A sample is held for the researcher when most of this many first participants skip it.
EARLY_LISTINGS = 10
# With a larger share of its responses unreviewed, a sample's coverage is not projected.
MAX_BACKLOG_SHARE = 0.5
_MAX_PROJECTION_ERROR = 0.02
MAX_LISTS = 5000


class RuleKind(StrEnum):
    ESTIMATE = "estimate"
    ASSURED = "assured"
    TWO_STAGE = "two-stage"
    FIXED = "fixed"


class State(StrEnum):
    COLLECTING = "collecting"
    WAITING = "waiting"
    COMPLETE = "complete"
    CAPPED = "capped"
    CLOSED = "closed"


@dataclass(frozen=True)
class Rule:
    """A stopping rule. The defaults are a new study's."""

    kind: RuleKind = RuleKind.ESTIMATE
    target: float = DEFAULT_TARGET
    assurance: float = 0.95
    min_lists: int = 15
    max_lists: int = 100

    def __post_init__(self) -> None:
        if not 0 < self.target < 1:
            raise ValueError(f"The target coverage must lie between 0 and 1, not {self.target}.")
        if not 0 < self.assurance < 1:
            raise ValueError(f"The assurance must lie between 0 and 1, not {self.assurance}.")

    @property
    def fewest_lists(self) -> int:
        """The minimum, and at least the two lists without which nothing can be estimated."""
        return max(self.min_lists, 2)


@dataclass(frozen=True)
class Evidence:
    """What is known of one sample."""

    # The confirmed reading: each unreviewed response is a frequency of 1.
    frequencies: Sequence[int]
    lists: int
    # Submitted and skipped listings, which is what the maximum limits.
    used: int
    # Responses not marked invalid, and how many of them are unreviewed.
    responses: int = 0
    unreviewed: int = 0
    # The frequencies expected once the backlog is coded, where that can be projected.
    projected: Sequence[int] | None = None
    # The first `min_lists` lists, from which the two-stage rule takes its t*.
    first_stage: Counts | None = None
    first_stage_unreviewed: int = 0
    # Skips among the first EARLY_LISTINGS listings; 0 once the researcher has let it go on.
    early_skips: int = 0
    # Whether the sample has been complete since it last collected.
    was_complete: bool = False

    @cached_property
    def confirmed(self) -> Counts:
        return count(self.frequencies, self.lists)

    @cached_property
    def best_reading(self) -> Counts:
        return self.confirmed if self.projected is None else count(self.projected, self.lists)


class Verdict(NamedTuple):
    """A sample's state, the reason for it, and the lists it still needs."""

    state: State
    reason: Reason
    need: int = 0


_COMPLETE = {
    RuleKind.ESTIMATE: Reason.TARGET_REACHED,
    RuleKind.ASSURED: Reason.TARGET_ASSURED,
    RuleKind.TWO_STAGE: Reason.STAGES_COLLECTED,
    RuleKind.FIXED: Reason.FIXED_NUMBER_COLLECTED,
}


def judge(rule: Rule, evidence: Evidence) -> Verdict:
    """Apply the rule to a sample. Only the confirmed reading completes it."""
    if has_enough(rule, evidence.confirmed, evidence.used, evidence.first_stage):
        return Verdict(State.COMPLETE, _COMPLETE[rule.kind])
    room = rule.max_lists - evidence.used
    if room <= 0:
        if _coding_might_complete(rule, evidence):
            return Verdict(State.WAITING, Reason.BACKLOG_AT_MAXIMUM)
        return Verdict(State.CAPPED, Reason.MAXIMUM_REACHED)
    if 2 * evidence.early_skips > EARLY_LISTINGS:
        return Verdict(State.WAITING, Reason.MOSTLY_SKIPPED)
    if rule.kind == RuleKind.FIXED:
        return Verdict(State.COLLECTING, Reason.BELOW_FIXED_NUMBER, room)
    if evidence.lists < rule.fewest_lists:
        need = min(rule.fewest_lists - evidence.lists, room)
        return Verdict(State.COLLECTING, Reason.BELOW_MINIMUM, need)
    if reason := _reason_to_wait(rule, evidence):
        return Verdict(State.WAITING, reason)
    reason, need = _shortfall(rule, evidence)
    return Verdict(State.COLLECTING, reason, min(max(need, 1), room))


def has_enough(rule: Rule, counts: Counts, used: int, first_stage: Counts | None = None) -> bool:
    """The test that completes a sample."""
    if rule.fewest_lists > counts.T:
        return False
    if rule.kind == RuleKind.FIXED:
        return used >= rule.max_lists
    if rule.kind == RuleKind.TWO_STAGE:
        return _lists_in_two_stages(rule, first_stage or counts) <= counts.T
    return reaches(judged_coverage(rule, counts), rule.target)


def judged_coverage(rule: Rule, counts: Counts) -> float | None:
    """The figure that the rule holds against its target: the estimate, or its lower bound."""
    if rule.kind != RuleKind.ASSURED:
        return coverage(counts)
    z = standard_errors(rule.assurance, rule.target, counts.T / rule.max_lists)
    return coverage_bound(counts, z)


def worth_projecting(rule: Rule, evidence: Evidence) -> bool:
    """Whether a projection could change the verdict on this evidence."""
    return (
        rule.kind in (RuleKind.ESTIMATE, RuleKind.ASSURED)
        and evidence.unreviewed > 0
        and not _backlog_too_large(evidence)
        and rule.fewest_lists <= evidence.lists
        and not has_enough(rule, evidence.confirmed, evidence.used)
    )


def _backlog_too_large(evidence: Evidence) -> bool:
    return evidence.unreviewed > MAX_BACKLOG_SHARE * evidence.responses


def _lists_in_two_stages(rule: Rule, first_stage: Counts) -> int:
    return rule.fewest_lists + (t_star(first_stage, rule.target) or 0)


def _coding_might_complete(rule: Rule, evidence: Evidence) -> bool:
    if not evidence.unreviewed or evidence.lists < rule.fewest_lists:
        return False
    if rule.kind == RuleKind.TWO_STAGE:
        return evidence.first_stage_unreviewed > 0
    # At best, each unreviewed response pairs off with a singleton. A bound is never higher.
    counts = evidence.confirmed
    pairs = min(evidence.unreviewed, counts.Q1 // 2)
    best = counts._replace(Q1=max(counts.Q1 - 2 * evidence.unreviewed, 0), Q2=counts.Q2 + pairs)
    return reaches(coverage(best), rule.target)


def _reason_to_wait(rule: Rule, evidence: Evidence) -> Reason | None:
    if not evidence.unreviewed:
        return None
    if rule.kind == RuleKind.TWO_STAGE:
        uncoded = evidence.first_stage_unreviewed > 0
        return Reason.FIRST_STAGE_UNCODED if uncoded else None
    if _backlog_too_large(evidence):
        return Reason.BACKLOG_TOO_LARGE
    if evidence.projected is not None and _projected_to_suffice(rule, evidence):
        return Reason.PROJECTED_TO_SUFFICE
    if evidence.was_complete and has_enough(rule, _without_backlog(evidence), evidence.used):
        return Reason.HELD_DOWN_BY_BACKLOG
    return None


def _projected_to_suffice(rule: Rule, evidence: Evidence) -> bool:
    """Within the projection's error: a needless wait costs only time, a needless list money."""
    reading = evidence.best_reading
    error = min(0.6 * evidence.unreviewed**0.5 / max(reading.U, 1), _MAX_PROJECTION_ERROR)
    return reaches(judged_coverage(rule, reading), rule.target - error)


def _without_backlog(evidence: Evidence) -> Counts:
    T, S_obs, U, Q1, Q2 = evidence.confirmed
    backlog = min(evidence.unreviewed, Q1)
    return Counts(T, S_obs - backlog, U - backlog, Q1 - backlog, Q2)


def _shortfall(rule: Rule, evidence: Evidence) -> tuple[Reason, int]:
    counts = evidence.best_reading
    if rule.kind == RuleKind.TWO_STAGE:
        total = _lists_in_two_stages(rule, evidence.first_stage or counts)
        return Reason.SECOND_STAGE, total - counts.T
    if rule.kind == RuleKind.ESTIMATE:
        return Reason.BELOW_TARGET, t_star(counts, rule.target) or 0
    # The estimate has to clear the target by the bound's margin.
    margin = (coverage(counts) or 0) - (judged_coverage(rule, counts) or 0)
    aim = min(rule.target + margin, (1 + rule.target) / 2)
    return Reason.NOT_YET_ASSURED, t_star(counts, aim) or 0
