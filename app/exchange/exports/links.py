"""Read-only links, with which a script fetches a study's tables."""

import secrets

from sqlmodel import col, select

from app.accounts.models import Membership, Role
from app.accounts.services import hash_token
from app.db.transactions import Session
from app.exchange.models import ReadToken
from app.studies.models import Study


def create_token(session: Session, study_id: int, account_id: int, label: str) -> str:
    """The token itself is not stored, so it can be shown only now."""
    token = secrets.token_urlsafe(24)
    session.add(
        ReadToken(
            study_id=study_id, account_id=account_id, label=label, token_hash=hash_token(token)
        )
    )
    return token


def study_for_token(session: Session, token: str) -> Study | None:
    maker = (col(Membership.study_id) == Study.id) & (
        col(Membership.account_id) == ReadToken.account_id
    )
    query = select(Study, Membership.role).join(ReadToken).join(Membership, maker)
    found = session.exec(query.where(ReadToken.token_hash == hash_token(token))).first()
    if found is None:
        return None
    study, role = found
    return study if Role(role).includes(Role.RESEARCHER) else None
