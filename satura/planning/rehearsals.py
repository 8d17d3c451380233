"""Whole studies played by rounds on known populations, with the server's own planner."""

from collections.abc import Iterator, Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from estimators.populations import Population
from estimators.rehearsal import Rehearsal, Role
from estimators.rounds.lookahead import Leaning
from estimators.rounds.planner import RoundPlan
from estimators.stopping import Rule
from satura.dataset import SampleKey
from satura.errors import InputError
from satura.output.tables import Table
from satura.planning.rules import rule_from
from satura.progress import Progress, no_progress

MAX_REHEARSED_LISTS = 5_000_000
MAX_RUNS = 10_000


class RehearsalOptions(NamedTuple):
    """`concepts` is by default all of the file's."""

    concepts: int | None = None
    runs: int = 10
    per_participant: int = 10
    leaning: Leaning = Leaning.BALANCED
    budget: int | None = None
    seed: int = 0


class RehearsedStudy(NamedTuple):
    """`at_target` is the share of samples whose true coverage reached the target."""

    rounds: list[RoundPlan]
    at_target: float

    @property
    def minutes(self) -> float:
        return sum(each.minutes for each in self.rounds)


def checked_options(**given: Any) -> tuple[Rule, RehearsalOptions]:
    """The rule and the other options, from keywords named as the command's options are."""
    of_the_rule = "rule", "target", "assurance", "min_lists", "max_lists"
    known = *RehearsalOptions._fields, *of_the_rule
    given = {name: value for name, value in given.items() if value is not None}
    if unknown := given.keys() - known:
        raise InputError(f"There is no option “{min(unknown)}”. Choose from: {', '.join(known)}.")
    rule = rule_from(**{name: given.pop(name) for name in of_the_rule if name in given})
    if (leaning := given.pop("leaning", Leaning.BALANCED)) not in list(Leaning):
        raise InputError(f"There is no leaning “{leaning}”. Choose from: {', '.join(Leaning)}.")
    for name, value in given.items():
        if not isinstance(value, Integral) or int(value) < int(name != "seed"):
            raise InputError(
                f"{name} is a whole number of at least {int(name != 'seed')}, not {value!r}."
            )
    return rule, RehearsalOptions(leaning=Leaning(leaning), **given)


def rehearse(
    populations: Mapping[SampleKey, Population],
    rule: Rule,
    options: RehearsalOptions,
    progress: Progress = no_progress,
) -> Iterator[RehearsedStudy]:
    """Each run draws its concepts afresh, and repeats one only after all have been drawn."""
    groups = _groups(populations)
    roles: dict[str, list[Role]] = {}
    for key, population in populations.items():
        role = Role(population, rule, groups.index(key.group))
        roles.setdefault(key.concept, []).append(role)
    concepts, wanted = list(roles.values()), options.concepts or len(roles)
    if options.runs > MAX_RUNS:
        raise InputError(f"There can be at most {MAX_RUNS:,} runs.")
    if wanted * len(groups) * rule.max_lists > MAX_REHEARSED_LISTS:
        raise InputError(
            f"Concepts times groups times the maximum can be at most {MAX_REHEARSED_LISTS:,}."
        )
    rng = np.random.default_rng(options.seed)
    for run in range(options.runs):
        drawn = np.resize(rng.permutation(len(concepts)), wanted)
        cast = [role for concept in drawn for role in concepts[concept]]
        seed = int(rng.integers(2**31))
        study = Rehearsal(cast, options.per_participant, budget=options.budget, seed=seed)
        rounds = list(study.play_rounds(options.leaning))
        reached = [end.true_coverage >= rule.target for end in study.stopped_samples()]
        progress((run + 1) / options.runs)
        yield RehearsedStudy(rounds, float(np.mean(reached)))


def rounds_table(
    studies: list[RehearsedStudy], populations: Mapping[SampleKey, Population]
) -> Table:
    """A row for each round, or for each group in each round where the file has groups."""
    groups = _groups(populations)
    named = 1 if any(groups) else 0
    rows = [
        (
            *(run, number, groups[part.group])[: 2 + named],
            part.participants,
            part.concepts_each,
            sum(part.lists.values()),
            round(planned.whole_study.minutes.low),
            round(planned.whole_study.minutes.high),
        )
        for run, study in enumerate(studies, start=1)
        for number, planned in enumerate(study.rounds, start=1)
        for part in planned.groups
    ]
    figures = "participants", "concepts_each", "lists", "total_minutes_low", "total_minutes_high"
    return Table([*("run", "round", "group")[: 2 + named], *figures], rows)


def _groups(populations: Mapping[SampleKey, Population]) -> list[str]:
    return list(dict.fromkeys(key.group for key in populations))
