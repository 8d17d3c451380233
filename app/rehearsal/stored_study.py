"""A stored study as the planner and the forecast see it."""

from typing import Any

import sqlalchemy as sa

from app.db.transactions import Session
from app.monitor.services import is_nearly_coded
from app.studies.models import concepts, groups, rule_for, samples
from estimators.counts import Counts
from estimators.forecast import Standing
from estimators.planning import Design
from estimators.reasons import Reason
from estimators.stopping import State


def sample_rows(session: Session, study_id: int) -> list[Any]:
    query = (
        sa.select(
            *samples.c[*Counts._fields, "backlog", "projected_counts"],
            *samples.c["id", "group_id", "state", "closed", "reason", "need", "used", "reserved"],
            *concepts.c["label", "category", "target"],
            sa.func.coalesce(samples.c.max_lists, concepts.c.max_lists).label("max_lists"),
            groups.c.name.label("group"),
        )
        .select_from(samples.join(concepts).join(groups))
        .where(samples.c.study_id == study_id)
        .order_by(samples.c.id)
    )
    return list(session.run(query))


def confirmed_reading(sample: Any) -> Counts | None:
    """None where a backlog hides what the sample holds."""
    return Counts(*sample[: len(Counts._fields)]) if is_nearly_coded(sample) else None


def best_reading(sample: Any) -> Counts | None:
    projected = sample.projected_counts
    return Counts(*projected) if projected else confirmed_reading(sample)


def standing(study: Any, sample: Any) -> Standing:
    lists = sample[0]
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


def design_of(session: Session, study: Any) -> Design:
    sizes = (
        session.run(sa.select(sa.func.count()).where(table.c.study_id == study.id)).scalar_one()
        for table in (concepts, groups)
    )
    concept_count, group_count = sizes
    return Design(max(concept_count, 1), max(group_count, 1), study.concepts_per_participant)
