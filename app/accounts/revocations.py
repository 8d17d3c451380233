"""Takes access back for good: restoring an earlier backup does not return it."""

from app.accounts.models import Account, Invitation, Membership, Role
from app.db.transactions import Session
from app.exchange.models import ReadToken
from app.retractions.ledger import identity, record
from app.retractions.models import RetractionKind

_ACCESS_FIELDS = {
    *("email", "password_hash", "session_token"),
    *("is_server_owner", "may_create_studies"),
}


def revoke(session: Session, *rows: Membership | Invitation | ReadToken) -> None:
    """Delete the rows."""
    for row in rows:
        if isinstance(row, Membership):
            _record_role(session, row, None)
        elif isinstance(row, Invitation):
            record(session, RetractionKind.INVITATION, subject=row.token_hash)
        else:
            record(session, RetractionKind.SCRIPT_LINK, subject=row.token_hash)
        session.delete(row)


def remember(session: Session, row: Account | Membership) -> None:
    """Call it after changing a password, an account's rights or a member's role."""
    if isinstance(row, Membership):
        _record_role(session, row, row.role)
    else:
        access = row.model_dump(include=_ACCESS_FIELDS)
        record(session, RetractionKind.ACCOUNT, None, identity(row.id, row.created_at), **access)


def _record_role(session: Session, member: Membership, role: Role | None) -> None:
    account = session.get_one(Account, member.account_id)
    subject = identity(account.id, account.created_at)
    record(session, RetractionKind.MEMBERSHIP, member.study_id, subject, role=role)
