"""Works out a study's flags in the background, and what leaving the flagged out would do."""

import time
from collections import defaultdict
from datetime import datetime, timedelta
from statistics import fmean
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.db.columns import now
from app.db.transactions import Session, db
from app.monitor.evidence import coded_listings
from app.protocol.answers import failed_checks
from app.quality.checks import Finding, ListFacts, findings, mark_twins
from app.quality.models import Screening, flags, screenings
from app.quality.services import coverage_without
from app.review.models import DecisionOutcome, decisions
from app.studies.models import Study, concepts, groups, samples, studies
from app.survey.models import listings, participants, responses
from estimators.coverage import reaches

# A study is screened again only after many times as long as its last screening took.
_REST_FACTOR = 50
_MIN_REST = timedelta(seconds=10)
_LARGEST_DROPS = 10


class _Response(NamedTuple):
    listing_id: int
    participant_id: int
    shown_at: datetime | None
    ended_at: datetime | None
    away_ms: int | None
    pasted_characters: int | None
    untyped_characters: int | None
    phrase_id: int
    characters: int
    outcome: DecisionOutcome | None


_RESPONSES = (
    sa.select(
        *listings.c["id", "participant_id", "shown_at", "ended_at"],
        *listings.c["away_ms", "pasted_characters", "untyped_characters"],
        responses.c.phrase_id,
        sa.func.length(responses.c.text).label("characters"),
        decisions.c.outcome,
    )
    .select_from(
        samples.join(listings)
        .join(responses)
        .outerjoin(decisions, decisions.c.id == responses.c.decision_id)
    )
    .where(samples.c.concept_id == sa.bindparam("concept_id"))
)


def _version(study_id: int | sa.ColumnElement[int]) -> sa.ColumnElement[int]:
    """Grows with every change to what the flags rest on."""
    changes = sa.select(sa.func.coalesce(sa.func.sum(samples.c.data_version), 0))
    failures = failed_checks(study_id).with_only_columns(sa.func.count()).order_by(None)
    return (
        changes.where(samples.c.study_id == study_id).scalar_subquery() + failures.scalar_subquery()
    )


def is_current(session: Session, study_id: int) -> bool:
    """Whether the stored flags rest on all of the study's data."""
    same = sa.select(screenings.c.at).filter_by(study_id=study_id, data_version=_version(study_id))
    return session.run(same).first() is not None


def claim_due_studies() -> list[int]:
    """The studies whose data has changed since they were screened, and that have rested."""
    changed = (screenings.c.not_again_before < now()) & (
        screenings.c.data_version != _version(studies.c.id)
    )
    due = sa.select(studies.c.id).outerjoin(screenings).where(screenings.c.at.is_(None) | changed)
    with db.read() as session:
        study_ids = list(session.run(due).scalars())
    for study_id in study_ids:
        with db.write(study_id) as session:
            # Keeps later sweeps off it while it runs, and lets them retry if the worker dies.
            if session.get(Study, study_id):
                claim = session.get(Screening, study_id)
                claim = claim or Screening(study_id=study_id, data_version=-1)
                claim.not_again_before = now() + timedelta(minutes=5)
                session.add(claim)
    return study_ids


def screen(study_id: int) -> None:
    started = time.monotonic()
    with db.read() as session:
        version = session.run(sa.select(_version(study_id))).scalar_one()
        found = _findings(session, study_id)
        impact = _impact(session, study_id, {participant_id for participant_id, _ in found})
    rest = max(_MIN_REST, timedelta(seconds=_REST_FACTOR * (time.monotonic() - started)))
    with db.write(study_id) as session:
        if session.get(Study, study_id):
            _replace_flags(session, study_id, found)
            state = {"data_version": version, "at": now(), "not_again_before": now() + rest}
            session.merge(Screening(study_id=study_id, impact=impact, **state))


def _findings(session: Session, study_id: int) -> list[tuple[int, Finding]]:
    by_participant: dict[int, list[ListFacts]] = defaultdict(list)
    concept_ids = session.run(sa.select(concepts.c.id).filter_by(study_id=study_id)).scalars()
    for concept_id in concept_ids.all():
        lists = _list_facts(session, concept_id)
        mark_twins(lists)
        for facts in lists:
            facts.phrase_ids = set()
            by_participant[facts.participant_id].append(facts)
    failed = [
        (check.participant_id, Finding("attention", f"Failed the check “{check.prompt}”"))
        for check in session.run(failed_checks(study_id))
    ]
    return failed + [
        (who, each) for who, lists in by_participant.items() for each in findings(lists)
    ]


def _list_facts(session: Session, concept_id: int) -> list[ListFacts]:
    by_listing: dict[int, ListFacts] = {}
    for row in map(_Response._make, session.run(_RESPONSES, {"concept_id": concept_id}).all()):
        if row.listing_id not in by_listing:
            by_listing[row.listing_id] = _new_facts(row)
        facts = by_listing[row.listing_id]
        facts.responses += 1
        facts.characters += row.characters
        facts.invalid += row.outcome == DecisionOutcome.INVALID
        facts.phrase_ids.add(row.phrase_id)
    return list(by_listing.values())


def _new_facts(row: _Response) -> ListFacts:
    # The server's own clock cannot be fooled, and needs no script.
    start, end = row.shown_at, row.ended_at
    duration = (end - start) // timedelta(milliseconds=1) if start and end else None
    return ListFacts(
        row.participant_id, duration, row.away_ms, row.pasted_characters, row.untyped_characters
    )


def _impact(session: Session, study_id: int, flagged: set[int]) -> dict[str, Any]:
    estimable = (
        sa.select(*samples.c["id", "target"], concepts.c.label, groups.c.name)
        .select_from(samples.join(concepts).join(groups))
        .where(samples.c.study_id == study_id)
    )
    rows: list[dict[str, Any]] = []
    for sample in session.run(estimable).all() if flagged else []:
        found = coded_listings(session, sample.id)
        pair = {"with": coverage_without(found, set()), "without": coverage_without(found, flagged)}
        if pair["with"] is not None:
            rows.append(sample._asdict() | pair)
    comparable = [row for row in rows if row["without"] is not None]
    drops = sorted(comparable, key=lambda row: row["without"] - row["with"])[:_LARGEST_DROPS]
    return {
        "at_target": {
            reading: sum(reaches(row[reading], row["target"]) for row in rows)
            for reading in ("with", "without")
        },
        "mean": {
            reading: fmean(row[reading] for row in comparable) if comparable else None
            for reading in ("with", "without")
        },
        "drops": [row for row in drops if row["without"] < row["with"]],
    }


def _replace_flags(session: Session, study_id: int, found: list[tuple[int, Finding]]) -> None:
    present = set(session.run(sa.select(participants.c.id).filter_by(study_id=study_id)).scalars())
    session.run(flags.delete().filter_by(study_id=study_id))
    rows = [
        finding._asdict() | {"study_id": study_id, "participant_id": participant_id}
        for participant_id, finding in found
        if participant_id in present
    ]
    session.run(flags.insert(), rows)
