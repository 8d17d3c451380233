"""Plans in a researcher's terms: participants, money and coders' hours."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from estimators.counts import Counts
from estimators.model.learning import PopulationModel, learn
from estimators.planning import Design, Plan, plan
from estimators.ranges import Range
from estimators.stopping import Rule, RuleKind
from satura.output.tables import Table
from satura.progress import Progress, no_progress

TARGETS = (0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9)
# One decision covers a phrase. This is the share of CPN-120's responses that bring a new one.
DECISIONS_PER_RESPONSE = 0.66


class Prices(NamedTuple):
    """The fee for a full sitting, in any currency, and a coder's seconds for one decision."""

    fee: float = 2.5
    seconds_per_decision: float = 6


def model_of(source: str | Sequence[Counts], seed: int = 0) -> PopulationModel:
    """`source` is a kind of typical concept, or a pilot's samples."""
    return learn(kind=source, seed=seed) if isinstance(source, str) else learn(source, seed=seed)


def plan_table(
    model: PopulationModel,
    rules: Sequence[Rule],
    design: Design,
    prices: Prices,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Table:
    """A row for each rule. A fixed rule is sized to keep the assured rule's promise."""
    records = []
    for found in plan(model, rules, design, size_fixed=True, seed=seed):
        records.append(priced(found, design, prices))
        progress(len(records) / len(rules))
    return Table(list(records[0]), [list(record.values()) for record in records])


def every_rule(rule: Rule, targets: Iterable[float], kinds: Iterable[RuleKind]) -> list[Rule]:
    ordered = sorted(set(targets))
    return [replace(rule, kind=kind, target=target) for kind in kinds for target in ordered]


@lru_cache(maxsize=64)
def cost_of_each_rule(rule: Rule, design: Design) -> list[Plan]:
    """One target of the plan for typical concepts. It draws the same ones, so the two agree."""
    return list(plan(learn(), every_rule(rule, [rule.target], RuleKind), design))


def priced(found: Plan, design: Design, prices: Prices) -> dict[str, Any]:
    """A row of the plan. A shorter sitting in a round is paid in proportion to its minutes."""
    fee_a_minute = prices.fee / design.sitting.minutes(design.sitting.longest)
    hours_a_response = DECISIONS_PER_RESPONSE * prices.seconds_per_decision / 3600
    return {
        "rule": str(found.rule.kind),
        "target": found.rule.target,
        "max_lists": found.rule.max_lists,
        **_columns("participants", found.participants),
        **_columns("lists", found.lists),
        **_columns("cost", found.minutes.times(fee_a_minute)),
        **_columns("coder_hours", found.responses.times(hours_a_response)),
        "at_target": found.at_target,
        "at_maximum": found.at_maximum,
        **(_columns("rounds", found.rounds) if found.rounds else {}),
        **({"out_of_budget": found.out_of_budget} if design.budget else {}),
        "fixed_lists": found.fixed.lists_each,
        "fixed_cost": round(found.fixed.minutes * fee_a_minute, 2),
        "saving": found.saving,
    }


def _columns(name: str, figure: Range) -> dict[str, float]:
    values = {name: figure.middle, f"{name}_low": figure.low, f"{name}_high": figure.high}
    return {column: round(value, 2) for column, value in values.items()}
