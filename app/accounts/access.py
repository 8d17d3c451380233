"""Who may call each route. A route that states no rule is refused to everyone."""

import secrets
from collections.abc import Callable
from enum import StrEnum
from typing import Any, TypeVar

import sqlalchemy as sa
from flask import abort, current_app, g, request
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, UserMixin, current_user
from sqlmodel import SQLModel, select

from app.accounts.models import Account, Membership, Role
from app.accounts.services import hash_token
from app.db.transactions import Session, db
from app.retractions.models import RetractionKind, retractions
from app.studies.models import Study

View = TypeVar("View", bound=Callable[..., Any])
Model = TypeVar("Model", bound=SQLModel)

login_manager = LoginManager()
login_manager.login_view = "accounts.sign_in"
login_manager.login_message = None

_SIGNED_OUT = sa.select(retractions.c.subject).filter_by(
    kind=RetractionKind.SIGN_IN, study="", subject=sa.bindparam("subject")
)


class Audience(StrEnum):
    """The rules for routes outside a study."""

    PUBLIC = "public"
    SIGNED_IN = "signed-in"
    STUDY_CREATORS = "study-creators"
    SERVER_OWNER = "server-owner"


class SignedIn(UserMixin):
    """An account as Flask-Login sees it."""

    def __init__(self, account: Account, sign_in: str | None = None) -> None:
        self.account, self.id = account, account.id
        # Tells this browser's cookie from the account's others, so that it can be revoked alone.
        self.sign_in = secrets.token_urlsafe(12) if sign_in is None else sign_in

    def get_id(self) -> str:
        return f"{self.account.session_token} {self.sign_in}"

    def revocation(self) -> str:
        """The subject of the ledger's entry, once this browser has signed out."""
        return hash_token(self.get_id())


def requires(rule: Role | Audience, *, max_bytes: int | None = None) -> Callable[[View], View]:
    """State a route's rule. With a role, its URL has a `study_id`, and `g.study` is set.

    `max_bytes` replaces the usual limit on the request's size.
    """

    def mark(view: View) -> View:
        view.__dict__.update(access_rule=rule, max_bytes=max_bytes)
        return view

    return mark


public = requires(Audience.PUBLIC)
signed_in = requires(Audience.SIGNED_IN)


@login_manager.user_loader
def _load_account(cookie_id: str) -> SignedIn | None:
    session_token, _, sign_in = cookie_id.partition(" ")
    with db.read() as session:
        account = session.exec(select(Account).filter_by(session_token=session_token)).first()
        if account is None:
            return None
        user = SignedIn(account, sign_in)
        return None if session.run(_SIGNED_OUT, {"subject": user.revocation()}).first() else user


def enforce_access() -> ResponseReturnValue | None:
    if request.endpoint is None or request.endpoint.rpartition(".")[2] == "static":
        return None
    view = current_app.view_functions[request.endpoint]
    rule = getattr(view, "access_rule", None) or abort(403)
    if rule != Audience.PUBLIC:
        if not current_user.is_authenticated:
            if request.accept_mimetypes.best == "application/json":
                abort(401, "You are signed out. Reload the page to sign in again.")
            return login_manager.unauthorized()
        _check(rule, current_user.account)
    if max_bytes := getattr(view, "max_bytes", None):
        request.max_content_length = max_bytes
    return None


def _check(rule: Role | Audience, account: Account) -> None:
    if isinstance(rule, Role):
        enter_study((request.view_args or {})["study_id"], rule)
    elif rule == Audience.SERVER_OWNER and not account.is_server_owner:
        abort(403, "Only the server’s owner can do this.")
    elif rule == Audience.STUDY_CREATORS and not account.may_create_studies:
        abort(403, "Ask the server’s owner to let you create studies.")


def enter_study(study_id: int, needed: Role) -> None:
    """Set `g.study` and `g.role`. To someone who is not a member, the study does not exist."""
    with db.read() as session:
        g.study, g.role = session.exec(
            select(Study, Membership.role)
            .join(Membership)
            .where(Study.id == study_id, Membership.account_id == current_user.id)
        ).first() or abort(404, "There is no such study, or you are not on its team.")
    if not g.role.includes(needed):
        abort(403, f"This page is for the study’s {needed}s.")


def of_study(session: Session, model: type[Model], row_id: int) -> Model:
    """A row that the URL or the form names, provided that it belongs to `g.study`."""
    row: Any = session.get(model, row_id)
    if row is None or row.study_id != g.study.id:
        abort(404, "The study has nothing at this address. Someone may have just removed it.")
    return row
