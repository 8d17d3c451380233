from datetime import datetime
from enum import StrEnum

from sqlmodel import Field, SQLModel

from app.db.columns import (
    IDS_NEVER_REUSED,
    belongs_to,
    created,
    may_belong_to,
    one_of,
    points_at,
    primary_key,
    refers_to,
    table_of,
)

# In the log of decisions.
ACTION_KIND = "import"


class ImportKind(StrEnum):
    RESPONSES = "responses"
    CODEBOOK = "codebook"
    ARCHIVE = "archive"


class ImportState(StrEnum):
    # Being written in many short transactions. None of it counts yet.
    STAGING = "staging"
    DONE = "done"
    REMOVING = "removing"


class Import(SQLModel, table=True):
    """What one file brought in, so that all of it can be taken out again."""

    __tablename__ = "data_import"
    __table_args__ = IDS_NEVER_REUSED

    id: int = primary_key()
    study_id: int = belongs_to("study")
    action_id: int | None = refers_to("action")
    kind: ImportKind = one_of(ImportKind)
    state: ImportState = one_of(ImportState, ImportState.STAGING)
    source: str
    # The study on this server that primed it, whose participants may yet withdraw.
    source_study_id: int | None = None
    summary: str = ""
    # Of the lists and not the bytes, so that saving the file again does not change it.
    fingerprint: str = ""
    # The earliest import whose participants it gave further or corrected lists. They go together.
    builds_on_id: int | None = points_at("data_import")
    # False if it gave lists to participants who took part on this server.
    removable: bool = True
    at: datetime = created()
    alive_at: datetime = created()


class ImportAddition(SQLModel, table=True):
    """A concept, group or code that an import added or filled in."""

    id: int = primary_key()
    data_import_id: int = belongs_to("data_import")
    concept_id: int | None = may_belong_to("concept")
    study_group_id: int | None = may_belong_to("study_group")
    code_id: int | None = may_belong_to("code")
    # Set if the study had it, and the import only gave it this category, name or definition.
    filled_in: str | None = None


class ImportedParticipant(SQLModel, table=True):
    id: int = primary_key()
    data_import_id: int = belongs_to("data_import")
    participant_id: int = belongs_to("participant")
    # As the file had it, which may be a recruiter's id or a real name.
    name: str | None = Field(default=None, repr=False)


class ReadToken(SQLModel, table=True):
    """Lets a script fetch a study's tables. Deleting the row revokes it."""

    __table_args__ = IDS_NEVER_REUSED

    id: int = primary_key()
    study_id: int = belongs_to("study")
    # The link works only while its maker is one of the study's researchers.
    account_id: int = belongs_to("account")
    label: str
    token_hash: str = Field(unique=True, repr=False)
    created_at: datetime = created()


imports, additions, imported_participants = map(
    table_of, (Import, ImportAddition, ImportedParticipant)
)
