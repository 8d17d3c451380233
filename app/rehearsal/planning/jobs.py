"""The jobs that plan and rehearse a stored study. They read it and write nothing to it."""

from collections import Counter
from typing import Any

import numpy as np

from app.db.transactions import db
from app.jobs.kinds import performs
from app.jobs.models import JobKind
from app.jobs.runner import RunningJob
from app.jobs.services import read_file, save_file
from app.monitor.evidence import coded_listings
from app.rehearsal.stored_study import best_reading, confirmed_reading, design_of, sample_rows
from app.studies.models import Study, rule_for
from estimators.counts import Counts, count, tally
from estimators.populations import Population, estimated_population, typical_populations
from estimators.rehearsal import Rehearsal, Role
from estimators.stopping import RuleKind
from satura.errors import InputError
from satura.output.tables import Table, csv_file
from satura.planning import plans
from satura.reading.populations import pilot_samples, read_coded_pilot

PILOT, OWN_DATA = "pilot", "own"
SHOWN_SAMPLES = 50
MAX_REHEARSED_LISTS = 5_000_000
# A sample with fewer coded lists is rehearsed as a typical concept.
_TELLING_LISTS = 8
_CHART_POINTS = 200


@performs(JobKind.PLAN)
def plan_study(job: RunningJob, source: str, concurrency: int, **prices: float) -> dict[str, Any]:
    notes: list[str] = []
    with db.read() as session:
        study = session.get_one(Study, job.study_id)
        design = design_of(session, study)._replace(concurrency=concurrency)
        rows = sample_rows(session, study.id) if source == OWN_DATA else []
    basis: str | list[Counts] = source
    if source == PILOT:
        dataset = read_coded_pilot(b"".join(read_file(job.id, PILOT)))
        notes += dataset.notes
        basis = [count(*found) for found in pilot_samples(dataset, notes.append).values()]
    elif source == OWN_DATA:
        basis = [reading for row in rows if (reading := best_reading(row)) and reading.T >= 2]
        if not basis:
            raise InputError("No concept has two coded lists yet. Plan for typical concepts.")
    rules = plans.every_rule(rule_for(study), [*plans.TARGETS, study.target], RuleKind)
    table = plans.plan_table(basis, rules, design, plans.Prices(**prices), progress=job.report)
    save_file(job, "plan.csv", csv_file(table))
    return {
        "plan": table.records(),
        "design": design._asdict(),
        "notes": notes,
        "download": "plan.csv",
    }


@performs(JobKind.REHEARSAL)
def rehearse_study(job: RunningJob, kind: str, concurrency: int, seed: int) -> dict[str, Any]:
    """Play the study from its start, with its own concepts, groups, rules and budget."""
    with db.read() as session:
        study = session.get_one(Study, job.study_id)
        rows = [row for row in sample_rows(session, study.id) if not row.closed]
    _check_size(study, rows)
    own = [_own_population(row, seed) for row in rows]
    roles = [
        Role(
            typical if population is None else population,
            rule_for(study, row.target, row.max_lists),
            row.group_id,
            row.category if study.separate_categories else None,
        )
        for row, population, typical in zip(
            rows, own, typical_populations(kind, len(rows), seed), strict=True
        )
    ]
    per_participant, budget = study.concepts_per_participant, study.participant_budget
    rehearsal = Rehearsal(roles, per_participant, concurrency, budget, seed)
    open_samples = _play(rehearsal, job)
    table = _outcome_table(rows, rehearsal)
    save_file(job, "rehearsal.csv", csv_file(table))
    records = sorted(table.records(), key=lambda record: -record["lists"])
    return {
        "participants": len(rehearsal.sittings),
        "short_sittings": sum(listed < per_participant for listed in rehearsal.sittings),
        "lists": sum(rehearsal.lists),
        "states": Counter(record["state"] for record in records),
        "at_target": sum(record["true_coverage"] >= record["target"] for record in records),
        "from_own_data": sum(population is not None for population in own),
        "groups": len({row.group_id for row in rows}),
        "open_samples": open_samples,
        "samples": records[:SHOWN_SAMPLES],
        "download": "rehearsal.csv",
    }


def _check_size(study: Study, rows: list[Any]) -> None:
    if not rows:
        raise InputError("There is no open concept to rehearse. Add some under Set-up.")
    if sum(row.max_lists or study.max_lists for row in rows) > MAX_REHEARSED_LISTS:
        raise InputError(
            f"The samples’ maximums add up to more than {MAX_REHEARSED_LISTS:,} lists, which is "
            "too many to rehearse. A plan works at any size."
        )


def _own_population(sample: Any, seed: int) -> Population | None:
    reading = confirmed_reading(sample)
    if reading is None or reading.T < _TELLING_LISTS:
        return None
    with db.read() as session:
        frequencies, lists = tally(each.codes for each in coded_listings(session, sample.id))
    return estimated_population(frequencies, lists, seed + sample.id) if lists >= 2 else None


def _play(rehearsal: Rehearsal, job: RunningJob) -> list[tuple[int, int]]:
    """Run to the end, noting how many samples were open as participants finished."""
    course, done = [(0, len(rehearsal.roles))], 0
    for finished in rehearsal.play():
        course.append((finished, int(np.count_nonzero(rehearsal.needs))))
        done += rehearsal.sittings[-1]
        job.report(max(job.progress, done / (done + int(rehearsal.needs.sum()))))
    return [*course[: -1 : len(course) // _CHART_POINTS + 1], course[-1]]


def _outcome_table(rows: list[Any], rehearsal: Rehearsal) -> Table:
    ends = zip(rows, rehearsal.roles, rehearsal.outcomes(), strict=True)
    return Table(
        ["group", "concept", "target", "lists", "state", "coverage", "true_coverage"],
        [
            (row.group, row.label, role.rule.target, end.lists, str(end.state), *end[2:4])
            for row, role, end in ends
        ],
    )
