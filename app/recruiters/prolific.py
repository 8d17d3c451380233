"""Pauses a Prolific study while nothing can be assigned. It never changes its places."""

from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from app.db.columns import now
from app.db.transactions import Session, db
from app.recruiters.calls import LEASE, CallFailed, call
from app.recruiters.models import connections
from app.settings import Settings
from app.studies.groups import groups_of
from app.studies.models import Study
from app.studies.places import refusal
from app.studies.services import log_change

# Places come and go by the second, and the study on Prolific should not flicker with them.
REST = timedelta(seconds=30)
_ACTIVE, _PAUSED = "ACTIVE", "PAUSED"
_ENDED = ("AWAITING REVIEW", "COMPLETED")


def _due() -> sa.Select[Any]:
    rested = connections.c.next_call_at.is_(None) | (connections.c.next_call_at <= now())
    return sa.select(connections).where(connections.c.auto_pause, rested)


def _has_room(session: Session, study_id: int) -> bool:
    study = session.get_one(Study, study_id)
    return any(not refusal(session, study, group.id) for group in groups_of(session, study_id))


def in_need_of_a_call(session: Session) -> list[Any]:
    due = session.run(_due()).all()
    return [each for each in due if each.paused_by_us or not _has_room(session, each.study_id)]


def steer_studies() -> None:
    with db.read() as session:
        needy = in_need_of_a_call(session)
    for found in needy:
        with db.write(found.study_id) as session:
            connection = session.run(_due().filter_by(id=found.id)).first()
            if connection is None:
                continue
            has_room = _has_room(session, connection.study_id)
            session.run(
                connections.update().filter_by(id=found.id).values(next_call_at=now() + LEASE)
            )
        try:
            (_resume if has_room else _pause)(connection)
        except CallFailed as failure:
            failures = connection.failures + 1
            later = failure.next_attempt(failures)
            _note(connection, failures=failures, error=str(failure), next_call_at=later)
        else:
            _note(connection, failures=0, error="", next_call_at=now() + REST)


def _pause(connection: Any) -> None:
    if _status(connection) == _ACTIVE:
        # First, since the pause may take effect although its reply is lost.
        _note(connection, paused_by_us=True)
        _transition(connection, "PAUSE", "Paused recruiting on Prolific: nothing can be assigned.")


def _resume(connection: Any) -> None:
    if not connection.paused_by_us:
        return
    status = _status(connection)
    if status == _PAUSED:
        _transition(connection, "START", "Resumed recruiting on Prolific.")
    elif status != _ACTIVE and status not in _ENDED:
        raise CallFailed("Prolific is still changing the study’s state.")
    _note(connection, paused_by_us=False)


def _note(connection: Any, **values: Any) -> None:
    """The researcher may have connected another Prolific study in the meantime."""
    same = connections.update().filter_by(id=connection.id, remote_id=connection.remote_id)
    with db.write(connection.study_id) as session:
        session.run(same.values(values))


def _call(connection: Any, method: str, path: str = "", **options: Any) -> Any:
    url = f"{Settings().prolific_api_url.rstrip('/')}/studies/{connection.remote_id}/{path}"
    headers = {"Authorization": f"Token {connection.token}"}
    return call("Prolific", method, url, headers=headers, **options)


def _status(connection: Any) -> str:
    try:
        return _call(connection, "GET").json()["status"]
    except (ValueError, LookupError, TypeError):
        raise CallFailed("Prolific’s reply could not be read.") from None


def _transition(connection: Any, action: str, description: str) -> None:
    _call(connection, "POST", "transition/", json={"action": action})
    with db.write(connection.study_id) as session:
        log_change(session, connection.study_id, description, None)
