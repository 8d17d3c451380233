"""Links with which someone who has forgotten their password chooses a new one."""

from flask import current_app
from itsdangerous import BadData, URLSafeTimedSerializer

from app.accounts.models import Account
from app.accounts.services import hash_token
from app.db.transactions import Session

HOURS = 24


def _serializer() -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(current_app.config["SECRET_KEY"], salt="password link")


def _seal(account: Account) -> str:
    # A new password replaces the session token, which ends every earlier link.
    return hash_token(account.session_token)[:32]


def token_for(account: Account) -> str:
    return _serializer().dumps([account.id, _seal(account)])


def account_of(session: Session, token: str) -> Account | None:
    """None if the link is not ours, has expired or has been used."""
    try:
        account_id, seal = _serializer().loads(token, max_age=HOURS * 3600)
    except BadData:
        return None
    account = session.get(Account, account_id)
    return account if account and _seal(account) == seal else None
