"""Tells researchers when Prolific needs them."""

from app.accounts.models import Role
from app.db.transactions import Session
from app.mail.outbox import notify
from app.prolific.models import Autopilot
from app.studies.services import log_change


def tell_researchers(session: Session, study_id: int, topic: str, subject: str, body: str) -> None:
    """By e-mail, once for each topic."""
    notify(session, study_id, f"prolific-{topic}", Role.RESEARCHER, subject, body)


def stop_opening_rounds(session: Session, study_id: int, cause: str) -> None:
    """When a round does not run its course, a person decides about the next one."""
    autopilot = session.get(Autopilot, study_id)
    if autopilot and autopilot.spending_limit is not None:
        autopilot.spending_limit = None
        autopilot.notice = f"{cause}, so rounds no longer open by themselves."
        log_change(session, study_id, autopilot.notice, None)
