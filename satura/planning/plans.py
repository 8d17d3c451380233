"""Plans in a researcher's terms: participants, money and coders' hours."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from estimators.counts import Counts
from estimators.likely_populations import likely_populations
from estimators.planning import Design, Plan, Range, plan
from estimators.populations import MIXED, typical_populations
from estimators.stopping import Rule, RuleKind
from satura.output.tables import Table
from satura.progress import Progress, no_progress

TARGETS = (0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9)
# One decision covers a phrase. This is the share of CPN-120's responses that bring a new one.
DECISIONS_PER_RESPONSE = 0.66
MEASURES = ("participants", "lists", "cost", "coder_hours")
# Somebody else's concepts say about as much of a study's as a pilot of this many of its own.
_TYPICAL_IS_WORTH = 12
_SIMULATED_LISTS = 60_000


class Prices(NamedTuple):
    """A participant's fee, in any currency, and a coder's seconds for one decision."""

    fee: float = 2.5
    seconds_per_decision: float = 6


def plan_table(
    source: str | Sequence[Counts],
    rules: Sequence[Rule],
    design: Design,
    prices: Prices,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Table:
    """A row for each rule. `source` is a kind of typical concept, or a pilot's samples."""
    size = _simulated_concepts(max(rule.max_lists for rule in rules))
    if isinstance(source, str):
        populations, known_from = typical_populations(source, size, seed), _TYPICAL_IS_WORTH
    else:
        populations = likely_populations(source, size, np.random.default_rng(seed))
        known_from = len(source)
    rows = []
    for found in plan(
        populations, rules, design, known_from=known_from, size_fixed=True, seed=seed
    ):
        rows.append(_row(found, prices))
        progress(len(rows) / len(rules))
    ranges = [f"{name}{end}" for name in MEASURES for end in ("", "_low", "_high")]
    return Table(["rule", "target", "max_lists", *ranges, "at_target", "at_maximum"], rows)


def every_rule(rule: Rule, targets: Iterable[float], kinds: Iterable[RuleKind]) -> list[Rule]:
    ordered = sorted(set(targets))
    return [replace(rule, kind=kind, target=target) for kind in kinds for target in ordered]


@lru_cache(maxsize=64)
def cost_of_each_rule(rule: Rule, design: Design) -> list[Plan]:
    """One target of the plan for typical concepts. It draws the same ones, so the two agree."""
    populations = typical_populations(MIXED, _simulated_concepts(rule.max_lists))
    rules = every_rule(rule, [rule.target], RuleKind)
    return list(plan(populations, rules, design, known_from=_TYPICAL_IS_WORTH))


def _simulated_concepts(max_lists: int) -> int:
    return min(max(_SIMULATED_LISTS // max_lists, 20), _SIMULATED_LISTS // 100)


def _row(found: Plan, prices: Prices) -> list[object]:
    hours = found.responses.times(DECISIONS_PER_RESPONSE * prices.seconds_per_decision / 3600)
    lists = Range(*map(round, found.lists))
    ranges = found.participants, lists, found.participants.times(prices.fee), hours
    figures = [round(value, 2) for low, middle, high in ranges for value in (middle, low, high)]
    rule = found.rule
    return [
        str(rule.kind),
        rule.target,
        rule.max_lists,
        *figures,
        found.at_target,
        found.at_maximum,
    ]
