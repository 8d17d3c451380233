from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlmodel import Field, SQLModel

from app.db.columns import created, json_value, one_of, table_of


class RetractionKind(StrEnum):
    WITHDRAWAL = "withdrawal"
    REDACTION = "redaction"
    STUDY = "study"
    RECRUITER_IDS = "recruiter-ids"
    ACCOUNT = "account"
    MEMBERSHIP = "membership"
    INVITATION = "invitation"
    SCRIPT_LINK = "script-link"
    SIGN_IN = "sign-in"


# These take back data, and the other kinds take back access.
ERASURES = (
    RetractionKind.WITHDRAWAL,
    RetractionKind.REDACTION,
    RetractionKind.STUDY,
    RetractionKind.RECRUITER_IDS,
)


class Retraction(SQLModel, table=True):
    """Data that was erased, or access that was taken back. A restore does it again.

    It has no foreign key, since it must outlive its subject and hold for any backup.
    """

    kind: RetractionKind = one_of(RetractionKind, primary_key=True)
    # The study's `identity`, or empty for what belongs to the whole server.
    study: str = Field(default="", primary_key=True)
    # A pseudonym, a response's place, a token's hash or an account's `identity`. Empty for a study.
    subject: str = Field(default="", primary_key=True)
    study_id: int | None = None
    # What else it takes to do it again, such as a member's new role.
    details: dict[str, Any] = json_value()
    at: datetime = created()
    # False while copies of the erased data may still be on disk.
    finished: bool = True

    @property
    def pseudonym(self) -> str:
        """Whose data an erasure concerns. Empty if it concerns the whole study."""
        return self.details.get("pseudonym", self.subject)


retractions = table_of(Retraction)
