from datetime import datetime
from typing import Any

from sqlalchemy import Index
from sqlmodel import Field, SQLModel

from app.db.columns import belongs_to, created, json_value, primary_key, table_of


class Flag(SQLModel, table=True):
    """A reason to look at a participant. It is derived, and never excludes anyone by itself."""

    __table_args__ = (Index("ix_flag_by_participant", "study_id", "participant_id"),)

    id: int = primary_key()
    study_id: int = belongs_to("study", index=False)
    participant_id: int = belongs_to("participant")
    kind: str
    # Counts and times only, so that a withdrawal leaves no text behind here.
    evidence: str


class Screening(SQLModel, table=True):
    """When a study's flags were last worked out, and what leaving the flagged out would do."""

    study_id: int = Field(primary_key=True, foreign_key="study.id", ondelete="CASCADE")
    data_version: int
    at: datetime = created()
    not_again_before: datetime = created()
    impact: dict[str, Any] = json_value()


flags, screenings = map(table_of, (Flag, Screening))
