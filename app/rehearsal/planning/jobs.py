"""The jobs that plan and rehearse a stored study. They read it and write nothing to it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from app.db.transactions import db
from app.jobs.kinds import performs
from app.jobs.models import JobKind
from app.jobs.runner import RunningJob
from app.jobs.services import read_file, save_file
from app.rehearsal.stored_study import (
    SampleRow,
    best_reading,
    design_of,
    planning_basis,
    sample_rows,
)
from app.studies.models import Study, rule_for
from estimators.counts import Counts, count
from estimators.model.learning import is_readable, learn
from estimators.planning import plan
from estimators.rehearsal import Rehearsal, Role
from estimators.rounds.lookahead import Leaning
from estimators.rounds.planner import RoundPlan
from estimators.stopping import RuleKind
from satura.errors import InputError
from satura.output.tables import Table, csv_file
from satura.planning import plans
from satura.planning.rehearsals import MAX_REHEARSED_LISTS
from satura.reading.options import ReadOptions
from satura.reading.populations import pilot_samples, read_coded_pilot

PILOT, OWN_DATA = "pilot", "own"
ROLLING = "rolling"
SHOWN_SAMPLES = 50
_CHART_POINTS = 200


@performs(JobKind.PLAN)
def plan_study(
    job: RunningJob,
    source: str,
    concurrency: int,
    admission: str = ROLLING,
    layout: dict[str, Any] | None = None,
    **amounts: float,
) -> dict[str, Any]:
    notes: list[str] = []
    with db.read() as session:
        study = session.get_one(Study, job.study_id)
        design = design_of(session, study)._replace(
            concurrency=concurrency, leaning=_leaning(admission)
        )
        made_for = planning_basis(session, study, with_data=source == OWN_DATA)
        rows = sample_rows(session, study.id) if source == OWN_DATA else []
    basis: str | list[Counts] = source
    if source == PILOT:
        dataset = read_coded_pilot(b"".join(read_file(job.id, PILOT)), ReadOptions(**layout or {}))
        notes += dataset.notes
        basis = [count(*found) for found in pilot_samples(dataset, notes.append).values()]
    elif source == OWN_DATA:
        basis = [reading for row in rows if (reading := best_reading(row)) and reading.T >= 2]
        if not basis:
            raise InputError("No concept has two coded lists yet. Plan for typical concepts.")
    rules = plans.every_rule(rule_for(study), [*plans.TARGETS, study.target], RuleKind)
    model, prices = plans.model_of(basis), plans.Prices(**amounts)
    table = plans.plan_table(model, rules, design, prices, progress=job.report)
    [own] = plan(model, [rule_for(study)], design)
    save_file(job, "plan.csv", csv_file(table))
    return {
        "plan": table.records(),
        "own": plans.priced(own, design, prices),
        "made_for": made_for,
        "design": design._asdict(),
        "notes": notes,
        "download": "plan.csv",
    }


def _leaning(admission: str) -> Leaning | None:
    return None if admission == ROLLING else Leaning(admission)


@performs(JobKind.REHEARSAL)
def rehearse_study(
    job: RunningJob, kind: str, concurrency: int, seed: int, admission: str = ROLLING
) -> dict[str, Any]:
    """Play the study from its start, with its own concepts, groups, rules and budget."""
    with db.read() as session:
        study = session.get_one(Study, job.study_id)
        rows = [row for row in sample_rows(session, study.id) if not row.closed]
        made_for, sitting = (
            planning_basis(session, study, with_data=True),
            design_of(session, study).sitting,
        )
    _check_size(study, rows)
    readings = [best_reading(row) for row in rows]
    roles = [
        Role(
            population,
            rule_for(study, row.target, row.max_lists),
            row.group_id,
            row.category if study.separate_categories else None,
        )
        for row, population in zip(
            rows, learn(readings, kind, seed).populations(readings, seed), strict=True
        )
    ]
    per_participant, budget = study.concepts_per_participant, study.participant_budget
    rehearsal = Rehearsal(roles, per_participant, concurrency, budget, seed)
    leaning = _leaning(admission)
    steps = rehearsal.play_rounds(leaning, sitting) if leaning else rehearsal.play()
    open_samples, rounds = _follow(steps, rehearsal, job)
    table = _sample_table(rows, rehearsal)
    save_file(job, "rehearsal.csv", csv_file(table))
    records = sorted(table.records(), key=lambda record: -record["lists"])
    return {
        "participants": len(rehearsal.sittings),
        "rounds": [_round_record(each) for each in rounds],
        "made_for": made_for,
        "short_sittings": sum(listed < per_participant for listed in rehearsal.sittings),
        "lists": sum(rehearsal.lists),
        "states": Counter(record["state"] for record in records),
        "at_target": sum(record["true_coverage"] >= record["target"] for record in records),
        "from_own_data": sum(map(is_readable, readings)),
        "groups": len({row.group_id for row in rows}),
        "open_samples": open_samples,
        "samples": records[:SHOWN_SAMPLES],
        "download": "rehearsal.csv",
    }


def _check_size(study: Study, rows: list[SampleRow]) -> None:
    if not rows:
        raise InputError("There is no open concept to rehearse. Add some under Set-up.")
    if sum(row.max_lists or study.max_lists for row in rows) > MAX_REHEARSED_LISTS:
        raise InputError(
            f"The samples’ maximums add up to more than {MAX_REHEARSED_LISTS:,} lists, which is "
            "too many to rehearse. A plan works at any size."
        )


def _follow(
    steps: Iterator[RoundPlan | int], rehearsal: Rehearsal, job: RunningJob
) -> tuple[list[tuple[int, int]], list[RoundPlan]]:
    """Run to the end. Gives the samples still open as participants finished, and any rounds."""
    course, rounds = [(0, len(rehearsal.roles))], []
    for step in steps:
        course.append((len(rehearsal.sittings), int(np.count_nonzero(rehearsal.needs))))
        job.report(max(job.progress, 1 - course[-1][1] / len(rehearsal.roles)))
        if isinstance(step, RoundPlan):
            rounds.append(step)
    return [*course[: -1 : len(course) // _CHART_POINTS + 1], course[-1]], rounds


def _round_record(planned: RoundPlan) -> dict[str, Any]:
    return {
        "participants": planned.participants,
        "concepts_each": sorted({group.concepts_each for group in planned.groups}),
        "lists": planned.lists,
        "minutes": planned.minutes,
    }


def _sample_table(rows: list[SampleRow], rehearsal: Rehearsal) -> Table:
    ends = zip(rows, rehearsal.roles, rehearsal.stopped_samples(), strict=True)
    return Table(
        ["group", "concept", "target", "lists", "state", "coverage", "true_coverage"],
        [
            (
                row.group,
                row.label,
                role.rule.target,
                end.lists,
                str(end.state),
                end.coverage,
                end.true_coverage,
            )
            for row, role, end in ends
        ],
    )
