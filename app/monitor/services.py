"""How far a study is, and what is holding it up."""

import math
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from app.db.columns import now
from app.db.sorting import alphabetically
from app.db.transactions import Session
from app.rounds.coding import SLIGHT_BACKLOG
from app.studies.models import Sample, Study, concepts, groups, samples
from app.studies.services import concept_matches
from app.survey.models import LEFT_OUT, Progress, Source, participants
from estimators.counts import Counts
from estimators.estimate import Estimate, estimate
from estimators.reasons import Reason
from estimators.stopping import State

_STALE_AFTER = timedelta(seconds=10)


def is_nearly_coded(sample: Sample) -> bool:
    return sample.backlog <= SLIGHT_BACKLOG * sample.U


SORTS: dict[str, sa.ColumnElement[Any]] = {
    "concept": concepts.c.key,
    "group": groups.c.key,
    "state": samples.c.state,
    "lists": samples.c["T"],
    "coverage": samples.c.coverage,
    "richness": sa.case((samples.c.backlog <= SLIGHT_BACKLOG * samples.c.U, samples.c.S_hat)),
    "need": samples.c.need,
    "backlog": samples.c.backlog,
}


@dataclass
class Overview:
    states: Counter[State] = field(default_factory=Counter)
    lists_needed: int = 0
    participants_needed: int = 0
    backlog: int = 0
    # Groups with some concepts open, but fewer than one participant is meant to get.
    short_sittings: dict[str, int] = field(default_factory=dict)
    groups: int = 0
    mostly_skipped: int = 0
    finished: int = 0
    taking_part: int = 0
    imported: int = 0
    excluded: int = 0
    stale_since: datetime | None = None


def overview(session: Session, study: Study) -> Overview:
    names = dict(session.run(sa.select(*groups.c["id", "name"]).filter_by(study_id=study.id)).all())
    found = Overview(groups=len(names), stale_since=_overdue_since(session, study.id))
    for row in session.run(_by_group_and_state(study.id)):
        found.states[row.state] += row.samples
        found.backlog += row.backlog
        found.lists_needed += row.need
        # Nobody gets a concept twice, so the neediest one alone takes that many people.
        sittings = math.ceil(row.need / study.concepts_per_participant)
        found.participants_needed += max(sittings, row.largest_need)
        if row.state == State.COLLECTING and row.samples < study.concepts_per_participant:
            found.short_sittings[names[row.group_id]] = row.samples
    if found.states[State.WAITING]:
        skipped = {"study_id": study.id, "state": State.WAITING, "reason": Reason.MOSTLY_SKIPPED}
        found.mostly_skipped = _count(session, samples, **skipped)
    people = {"study_id": study.id, "source": Source.LIVE}
    found.finished = _count(session, participants, **people, progress=Progress.FINISHED)
    holding = participants.c.holds_until.is_not(None)
    found.taking_part = _count(session, participants, holding, **people, progress=Progress.ACTIVE)
    found.imported = _count(session, participants, **people | {"source": Source.IMPORTED})
    excluded = participants.c.exclusion_reason.is_not(None)
    found.excluded = _count(session, participants, LEFT_OUT, excluded, study_id=study.id)
    return found


def _by_group_and_state(study_id: int) -> sa.Select[Any]:
    return (
        sa.select(
            *samples.c["group_id", "state"],
            sa.func.count().label("samples"),
            sa.func.sum(samples.c.need).label("need"),
            sa.func.max(samples.c.need).label("largest_need"),
            sa.func.sum(samples.c.backlog).label("backlog"),
        )
        .where(samples.c.study_id == study_id)
        .group_by(samples.c.group_id, samples.c.state)
    )


def _count(session: Session, table: sa.Table, *conditions: Any, **equal: Any) -> int:
    query = sa.select(sa.func.count()).select_from(table).filter_by(**equal).where(*conditions)
    return session.run(query).scalar_one()


def _overdue_since(session: Session, study_id: int) -> datetime | None:
    overdue = samples.c.stale_since < now() - _STALE_AFTER
    oldest = sa.select(sa.func.min(samples.c.stale_since)).filter_by(study_id=study_id)
    return session.run(oldest.where(overdue)).scalar()


def sample_rows(
    study_id: int,
    search: str = "",
    state: str = "",
    sort: str = "concept",
    descending: bool = False,
) -> sa.Select[Any]:
    """The dashboard's table, for paging."""
    query = (
        sa.select(samples, concepts.c.label, groups.c.name.label("group"))
        .select_from(concepts.join(samples).join(groups))
        .where(concepts.c.study_id == study_id)
    )
    if search:
        query = query.where(concept_matches(search))
    if state in list(State):
        query = query.where(samples.c.state == state)
    column = SORTS.get(sort, concepts.c.key)
    if column is concepts.c.key or column is groups.c.key:
        by_name = (each.desc() if descending else each for each in alphabetically(column))
        return query.order_by(*by_name, samples.c.id)
    order = column.desc() if descending else column.asc()
    may_be_empty = getattr(column, "nullable", True)
    return query.order_by(order.nulls_last() if may_be_empty else order, samples.c.id)


def stored_estimate(sample: Sample) -> Estimate:
    """All the figures of a sample, from its stored counts."""
    return estimate(Counts(*(getattr(sample, name) for name in Counts._fields)), sample.target)
