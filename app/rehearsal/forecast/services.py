"""What lies ahead of a running study: participants, places and coding."""

from collections import defaultdict
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

import sqlalchemy as sa
from sqlmodel import col

from app.db.columns import now
from app.db.transactions import Session, db
from app.jobs.queue import send
from app.rehearsal.forecast.models import StoredForecast
from app.rehearsal.stored_study import SampleRow, sample_rows, standing, unlikely_samples
from app.review.models import Kind, actions, decisions
from app.studies.models import Status, Study, StudyChange, concepts, samples
from app.studies.places import paid_participants
from app.survey.models import listings, participants, responses
from estimators.assignment import full_sittings
from estimators.forecast import forecast
from estimators.reasons import Reason
from estimators.stopping import State

FORECAST_TASK = "forecast"
_FORMAT = 2
# However fast a study changes, it is forecast no more often than this.
_RESTING = timedelta(seconds=15)
_TRUSTED_FOR = timedelta(minutes=1)
# In a longer round the uncoded lists make samples wait, and its last participants find no place.
_MOST_IN_TURN = 10
_SET_ASIDE = samples.c.reason == Reason.MOSTLY_SKIPPED
_UNFINISHED_BY_PLACES = (
    sa.select(*samples.c["group_id", "places"], sa.func.count())
    .where(samples.c.study_id == sa.bindparam("study_id"))
    .where(
        (samples.c.state == State.COLLECTING) | ((samples.c.state == State.WAITING) & ~_SET_ASIDE)
    )
    .group_by(*samples.c["group_id", "state", "places"])
)
# A longer pause between a coder's decisions is a break, and not their pace.
_BREAK = timedelta(minutes=3)
_RECENT_ACTIONS, _FEWEST_TIMED_ACTIONS = 1000, 10


def places_now(session: Session, study: Study) -> dict[int, int]:
    """For each group with any, the participants who could all start now without wasting a list.

    A place is a full sitting or, once fewer samples than that are unfinished, all of those.
    Together they stay within the budget.
    """
    if study.status != Status.LIVE:
        return {}
    free: dict[int, list[int]] = defaultdict(list)
    for group_id, places, alike in session.run(_UNFINISHED_BY_PLACES, {"study_id": study.id}):
        free[group_id] += [places] * alike
    found = {
        group_id: full_sittings(places, min(study.concepts_per_participant, len(places)))
        for group_id, places in free.items()
    }
    if (left := budget_left(session, study)) is not None:
        found = _shared_out(found, left)
    return {group_id: places for group_id, places in found.items() if places}


def budget_left(session: Session, study: Study) -> int | None:
    budget = study.participant_budget
    return None if budget is None else max(budget - paid_participants(session, study.id), 0)


def places_in_turn(session: Session, study: Study, at_once: int, fewest_needed: int) -> int | None:
    """More places, for participants who come one after another. None if that saves little.

    Near the end few can start together, since each holds the last places of several samples.
    """
    in_turn = min(fewest_needed, _MOST_IN_TURN)
    if not 0 < 2 * at_once < in_turn:
        return None
    # The forecast may be older than the latest lists, so the limits are read afresh.
    limits = in_turn, budget_left(session, study), _sittings_to_the_maximum(session, study)
    in_turn = min(limit for limit in limits if limit is not None)
    return in_turn if 2 * at_once < in_turn else None


def _sittings_to_the_maximum(session: Session, study: Study) -> int:
    """The full sittings that are left if every collecting sample runs to its maximum."""
    maximum = sa.func.coalesce(samples.c.max_lists, concepts.c.max_lists, study.max_lists)
    query = (
        sa.select(samples.c.group_id, maximum - samples.c.used - samples.c.reserved)
        .select_from(samples.join(concepts))
        .where(samples.c.study_id == study.id, samples.c.state == State.COLLECTING)
    )
    rooms: dict[int, list[int]] = defaultdict(list)
    for group_id, room in session.run(query):
        rooms[group_id].append(max(room, 0))
    longest = study.concepts_per_participant
    return sum(full_sittings(each, min(longest, len(each))) for each in rooms.values())


def _shared_out(wanted: dict[int, int], left: int) -> dict[int, int]:
    given = {}
    for number, group_id in enumerate(sorted(wanted, key=wanted.__getitem__)):
        given[group_id] = min(wanted[group_id], left // (len(wanted) - number))
        left -= given[group_id]
    return given


def decisions_per_hour(session: Session, study_id: int) -> float | None:
    """The phrases that a coder has lately decided in an hour at work; None without enough."""
    decided = sa.select(sa.func.count()).where(decisions.c.action_id == actions.c.id)
    recent = (
        sa.select(*actions.c["account_id", "at"], decided.scalar_subquery().label("decided"))
        .where(actions.c.study_id == study_id, actions.c.account_id.is_not(None))
        # A merge rewrites hundreds of decisions in one step, and is no measure of pace.
        .where(actions.c.kind == Kind.DECIDE)
        .order_by(actions.c.id.desc())
        .limit(_RECENT_ACTIONS)
    )
    steps = [
        (later.decided, (later.at - earlier.at).total_seconds())
        for earlier, later in pairwise(sorted(session.run(recent)))
        if earlier.account_id == later.account_id and later.at - earlier.at <= _BREAK
    ]
    phrases, seconds = sum(step[0] for step in steps), sum(step[1] for step in steps)
    enough = len(steps) >= _FEWEST_TIMED_ACTIONS and phrases and seconds
    return 3600 * phrases / seconds if enough else None


def _undecided_phrases(session: Session, study_id: int) -> int:
    query = (
        sa.select(sa.func.count(responses.c.phrase_id.distinct()))
        .select_from(responses.join(listings).join(participants))
        .where(responses.c.decision_id.is_(None), participants.c.study_id == study_id)
        .where(participants.c.included)
    )
    return session.run(query).scalar_one()


def _basis(session: Session, study: Study) -> str:
    totals = sa.select(
        sa.func.count(), *map(sa.func.sum, samples.c["estimated_version", "reserved"])
    ).where(samples.c.study_id == study.id)
    settings = study.in_rounds, study.concepts_per_participant
    return str((_FORMAT, *settings, *session.run(totals).one()))


def _is_due(stored: StoredForecast | None, basis: str) -> bool:
    return stored is None or (stored.basis != basis and now() - stored.at >= _RESTING)


def latest_forecast(session: Session, study: Study) -> dict[str, Any] | None:
    """The stored forecast. If it is old, a worker is asked to see whether it still holds."""
    stored = session.get(StoredForecast, study.id)
    if stored is None or now() - stored.at >= _RESTING:
        send(FORECAST_TASK, study.id)
    if stored is None or stored.figures["format"] != _FORMAT:
        return None
    if not study.in_rounds and "participants" not in stored.figures:
        return None
    # Only an open dashboard renews it, so it may date from long before the latest lists. A few
    # lists hardly move it, but a new rule, concept or import can at once make it far wrong.
    doubtful = now() - stored.at > _TRUSTED_FOR or _changed_since(session, study.id, stored.at)
    return None if doubtful and stored.basis != _basis(session, study) else stored.figures


def _changed_since(session: Session, study_id: int, moment: datetime) -> bool:
    logged = sa.select(col(StudyChange.id)).filter_by(study_id=study_id)
    return session.run(logged.where(col(StudyChange.at) > moment).limit(1)).first() is not None


def refresh_forecast(study_id: int) -> None:
    started = now()
    with db.read() as session:
        study = session.get(Study, study_id)
        if study is None:
            return
        basis = _basis(session, study)
        if not _is_due(session.get(StoredForecast, study_id), basis):
            return
        rows = sample_rows(session, study_id)
        holding = participants.c.study_id == study_id, participants.c.holds_until.is_not(None)
        at_work = session.run(sa.select(sa.func.count()).where(*holding)).scalar_one()
        figures = {
            "format": _FORMAT,
            "phrases": _undecided_phrases(session, study_id),
            "pace": decisions_per_hour(session, study_id),
        }
    # In rounds, the proposal for the next one holds what lies ahead.
    if not study.in_rounds:
        figures |= _participants_ahead(study, rows, at_work)
    with db.write(study_id) as session:
        stored = session.get(StoredForecast, study_id)
        if session.get(Study, study_id) and not (stored and stored.at > started):
            session.merge(
                StoredForecast(study_id=study_id, basis=basis, at=started, figures=figures)
            )


def _participants_ahead(study: Study, rows: list[SampleRow], at_work: int) -> dict[str, Any]:
    standings = [standing(study, row) for row in rows]
    found = forecast(standings, study.concepts_per_participant, max(at_work, 1))
    return {
        "participants": found.participants._asdict(),
        "lists": found.lists._asdict(),
        **unlikely_samples(rows, found.unlikely),
    }
