"""What the signed-in coder may see and undo, and how a button takes a step for them."""

from collections.abc import Callable

import sqlalchemy as sa
from flask import abort, flash, g
from flask_login import current_user

from app.accounts.access import of_study
from app.accounts.models import Role
from app.db.transactions import Session, db
from app.review.models import Action
from app.review.reliability.second_coding import visible_to
from satura.errors import InputError


def visible(session: Session) -> sa.ColumnElement[bool]:
    return visible_to(session, g.study.id, current_user.id)


def may_undo(account_id: int | None) -> bool:
    return account_id == current_user.id or g.role.includes(Role.RESEARCHER)


def undoable_action(session: Session, action_id: int) -> Action:
    action = of_study(session, Action, action_id)
    if not may_undo(action.account_id):
        abort(403, "Only a researcher can undo someone else’s step.")
    return action


def attempt(step: Callable[[Session], Action | None]) -> int | None:
    """Take a step and return its action's id. If it is refused, the next page says why."""
    try:
        with db.write(g.study.id) as session:
            action = step(session)
    except InputError as error:
        flash(str(error), "danger")
        return None
    return action.id if action else None
