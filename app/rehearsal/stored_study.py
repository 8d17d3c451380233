"""A stored study as the planner and the forecast see it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.db.transactions import Session
from app.monitor.services import SLIGHT_BACKLOG
from app.studies.models import Study, concepts, groups, rule_for, samples
from estimators.counts import Counts
from estimators.model.futures import Standing
from estimators.planning import Design
from estimators.reasons import Reason
from estimators.stopping import State

_NAMED_CONCEPTS = 12


class SampleRow(NamedTuple):
    id: int
    group_id: int
    state: State
    closed: bool
    reason: Reason
    need: int
    used: int
    reserved: int
    backlog: int
    projected_counts: list[int]
    label: str
    category: str
    target: float | None
    max_lists: int | None
    group: str
    counts: Counts


def sample_rows(session: Session, study_id: int) -> list[SampleRow]:
    query = (
        sa.select(
            *samples.c["id", "group_id", "state", "closed", "reason", "need", "used", "reserved"],
            *samples.c["backlog", "projected_counts"],
            *concepts.c["label", "category", "target"],
            sa.func.coalesce(samples.c.max_lists, concepts.c.max_lists).label("max_lists"),
            groups.c.name.label("group"),
            *samples.c[Counts._fields],
        )
        .select_from(samples.join(concepts).join(groups))
        .where(samples.c.study_id == study_id)
        .order_by(samples.c.id)
    )
    return [
        SampleRow._make([*row, Counts(T, S_obs, U, Q1, Q2)])
        for *row, T, S_obs, U, Q1, Q2 in session.run(query)
    ]


def best_reading(sample: SampleRow) -> Counts | None:
    """None where a backlog hides what the sample holds."""
    if sample.projected_counts:
        return Counts(*sample.projected_counts)
    return sample.counts if sample.backlog <= SLIGHT_BACKLOG * sample.counts.U else None


def standing(study: Study, sample: SampleRow) -> Standing:
    lists = sample.counts.T
    # One that waits for the researcher takes no participants unless they decide so.
    set_aside = sample.closed or sample.reason == Reason.MOSTLY_SKIPPED
    return Standing(
        rule_for(study, sample.target, sample.max_lists),
        State.CLOSED if set_aside else sample.state,
        lists,
        best_reading(sample),
        sample.need,
        skipped=max(sample.used - lists, 0),
        reserved=sample.reserved,
        group=sample.group_id,
    )


def unlikely_samples(rows: Sequence[SampleRow], chances: Mapping[int, float]) -> dict[str, Any]:
    """For the dashboard: how many will probably end short of their target, and the worst."""
    worst = sorted(chances, key=chances.__getitem__)[:_NAMED_CONCEPTS]
    named = [
        {
            "sample_id": rows[position].id,
            "concept": rows[position].label,
            "group": rows[position].group,
            "chance": chances[position],
        }
        for position in worst
    ]
    return {"unlikely_count": len(chances), "unlikely": named}


def design_of(session: Session, study: Study) -> Design:
    sizes = (
        session.run(sa.select(sa.func.count()).where(table.c.study_id == study.id)).scalar_one()
        for table in (concepts, groups)
    )
    concept_count, group_count = sizes
    return Design(
        max(concept_count, 1),
        max(group_count, 1),
        study.concepts_per_participant,
        budget=study.participant_budget,
        leaning=study.leaning if study.in_rounds else None,
        fixed_minutes=float(study.fixed_minutes),
        minutes_per_concept=float(study.minutes_per_concept),
    )


def planning_basis(session: Session, study: Study, with_data: bool) -> dict[str, str]:
    """What a plan or a rehearsal rests on, under the names that its page gives when one changes."""
    design, own = design_of(session, study), concepts.c.study_id == study.id
    limits = sa.select(*map(sa.func.sum, concepts.c["target", "max_lists"])).where(own)
    versions = sa.select(sa.func.sum(samples.c.data_version)).where(samples.c.study_id == study.id)
    basis = {
        "the stopping rule": (rule_for(study), *session.run(limits).one()),
        "the budget": design.budget,
        "the number of concepts": design.concepts,
        "the number of groups": design.groups,
        "the concepts for each participant": design.per_participant,
        "how participants come": design.leaning,
        "the minutes that a sitting takes": (design.fixed_minutes, design.minutes_per_concept),
        "the lists or their coding": session.run(versions).scalar() if with_data else None,
    }
    return {name: str(value) for name, value in basis.items()}
