"""Recomputes stale samples: estimate, apply the rule, store the state."""

import time
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.db.transactions import Session, db
from app.monitor.evidence import coded_listings, evidence_from
from app.monitor.projection import with_projection
from app.studies.models import Study, concepts, rule_for, samples, state_changes
from app.studies.samples import UPDATE_SAMPLE, any_stale, availability
from estimators.assignment import Urgency, urgency
from estimators.coverage import coverage
from estimators.reasons import Reason
from estimators.richness import richness
from estimators.stopping import State, Verdict, judge

CLOSED = Verdict(State.CLOSED, Reason.CLOSED)
# Samples stored in one commit: few enough that a waiting submission barely notices.
_BATCH = 25
# Projections take longer, and results that are ready must not wait for them.
_BATCH_SECONDS = 0.1


class _Stale(NamedTuple):
    id: int
    concept_id: int
    data_version: int
    skips_accepted: bool
    was_complete: bool
    target: float | None
    max_lists: int | None


class _Stored(NamedTuple):
    id: int
    state: State
    closed: bool
    used: int
    reserved: int
    was_complete: bool
    data_version: int
    estimated_version: int
    stale_since: datetime | None


_STALE = (
    sa.select(
        *samples.c["id", "concept_id", "data_version", "skips_accepted", "was_complete"],
        concepts.c.target,
        sa.func.coalesce(samples.c.max_lists, concepts.c.max_lists).label("max_lists"),
    )
    .select_from(samples.join(concepts))
    .where(samples.c.study_id == sa.bindparam("study_id"), samples.c.stale_since.is_not(None))
    .order_by(samples.c.stale_since)
    .limit(_BATCH)
)
_CURRENT = sa.select(*samples.c[_Stored._fields]).where(
    samples.c.id.in_(sa.bindparam("ids", expanding=True))
)
_LOG_CHANGE = state_changes.insert()


class Assessment(NamedTuple):
    sample_id: int
    version: int
    verdict: Verdict
    assurance: float
    goal: int
    urgency: Urgency
    projected_counts: list[int]
    figures: dict[str, Any]


def recompute(study_id: int) -> None:
    """Work through the study's stale samples until none is left. Safe to repeat or overlap."""
    more = True
    while more and (assessments := assess_stale(study_id)):
        with db.write(study_id) as session:
            store(session, assessments)
            more = any_stale(session, study_id)


def assess_stale(study_id: int) -> list[Assessment]:
    with db.read() as session:
        stale = session.run(_STALE, {"study_id": study_id}).all()
        if not stale:
            return []
        study = session.get_one(Study, study_id)
        assessments, due = [], time.monotonic() + _BATCH_SECONDS
        for sample in map(_Stale._make, stale):
            assessments.append(_assess(session, study, sample))
            if time.monotonic() > due:
                break
        return assessments


def _assess(session: Session, study: Study, sample: _Stale) -> Assessment:
    rule = rule_for(study, sample.target, sample.max_lists)
    found = coded_listings(session, sample.id)
    evidence = evidence_from(
        found, rule, skips_accepted=sample.skips_accepted, was_complete=sample.was_complete
    )
    evidence = with_projection(
        session, study.id, sample.id, sample.concept_id, rule, found, evidence
    )
    verdict, counts = judge(rule, evidence), evidence.confirmed
    projected = evidence.best_reading if evidence.projected else None
    return Assessment(
        sample.id,
        sample.data_version,
        verdict,
        rule.assurance,
        goal=evidence.used + verdict.need,
        urgency=urgency(rule, evidence, verdict, budgeted=study.participant_budget is not None),
        projected_counts=list(projected or ()),
        figures=counts._asdict()
        | {
            "target": rule.target,
            "S_hat": rich.S_hat if (rich := richness(counts)) else None,
            "coverage": coverage(counts),
            "projected_coverage": projected and coverage(projected),
            "backlog": evidence.unreviewed,
        },
    )


def store(session: Session, assessments: list[Assessment]) -> None:
    """Store each assessment unless a newer one is there, and log each change of state."""
    by_id = {assessment.sample_id: assessment for assessment in assessments}
    updates, changes = [], []
    for sample in map(_Stored._make, session.run(_CURRENT, {"ids": list(by_id)}).all()):
        assessment = by_id[sample.id]
        if assessment.version <= sample.estimated_version:
            continue
        verdict = CLOSED if sample.closed else assessment.verdict
        outcome = assessment.figures | {
            "sample_id": sample.id,
            "state": verdict.state,
            "reason": verdict.reason,
        }
        if verdict.state != sample.state:
            changes.append(outcome | {"reason": verdict.reason.sentence(assessment.assurance)})
        updates.append(outcome | _bookkeeping(sample, assessment, verdict))
    session.run(UPDATE_SAMPLE, updates)
    session.run(_LOG_CHANGE, changes)


def _bookkeeping(sample: _Stored, assessment: Assessment, verdict: Verdict) -> dict[str, Any]:
    state = verdict.state
    return availability(
        sample.id, state, assessment.goal, assessment.urgency, sample.used, sample.reserved
    ) | {
        "need": verdict.need,
        "projected_counts": assessment.projected_counts,
        "goal": assessment.goal,
        "urgency_level": assessment.urgency.level,
        "urgency_step": assessment.urgency.step,
        "was_complete": state == State.COMPLETE or (sample.was_complete and state == State.WAITING),
        "estimated_version": assessment.version,
        "stale_since": None if assessment.version == sample.data_version else sample.stale_since,
    }
