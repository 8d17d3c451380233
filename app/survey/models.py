from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Index, UniqueConstraint, text
from sqlmodel import Field, SQLModel

from app.db.columns import (
    IDS_NEVER_REUSED,
    belongs_to,
    created,
    json_value,
    one_of,
    partial_index,
    points_at,
    primary_key,
    table_of,
)
from app.recruiters.models import Recruiter


class Source(StrEnum):
    LIVE = "live"
    IMPORTED = "imported"
    PREVIEW = "preview"


class Progress(StrEnum):
    ACTIVE = "active"
    FINISHED = "finished"
    SCREENED_OUT = "screened-out"
    WITHDRAWN = "withdrawn"


class Stage(StrEnum):
    """Where an active participant is, in order."""

    # Where an answer decides the group: asked, then waiting for a place in it.
    SORTING = "sorting"
    PLACING = "placing"
    QUESTIONS = "questions"
    INSTRUCTIONS = "instructions"
    PRACTICE = "practice"
    # Their places went before they saw a concept, so they wait as a newcomer does.
    QUEUED = "queued"
    CONCEPTS = "concepts"
    LAST_QUESTIONS = "last-questions"


class ListingState(StrEnum):
    RESERVED = "reserved"
    SUBMITTED = "submitted"
    SKIPPED = "skipped"
    EXPIRED = "expired"


class Participant(SQLModel, table=True):
    __table_args__ = (
        UniqueConstraint("study_id", "pseudonym"),
        Index("ix_participant_summary", "study_id", "source", "progress", "included"),
        partial_index("ix_participant_holding", "holds_until", where="holds_until IS NOT NULL"),
        partial_index("ix_participant_left_out", "study_id", where="NOT included"),
        partial_index("ix_participant_preview", "started_at", where="source = 'preview'"),
        IDS_NEVER_REUSED,
    )

    id: int = primary_key()
    study_id: int = belongs_to("study", index=False)
    group_id: int = belongs_to("study_group")
    pseudonym: str
    # The secret in the personal URL.
    token: str | None = Field(default=None, unique=True, repr=False)
    # Stands in for it on a shared computer, until the next participant sits down.
    station_token: str | None = Field(default=None, unique=True, repr=False)
    # Lets a browser without cookies open the next page, once.
    one_time_key: str | None = Field(default=None, repr=False)
    # Unsent answers to questions, or the practice list. See `app.survey.drafts`.
    draft: list[Any] = json_value(list)
    stage: Stage = one_of(Stage, Stage.CONCEPTS)
    consent_version: str | None = None
    instructions_version: str | None = None
    source: Source = one_of(Source, Source.LIVE)
    # How they came, which the study's setting may no longer say. None where it is not known.
    recruiter: Recruiter | None = one_of(Recruiter, None)
    # The round in which they came, and its concepts for each person. None under rolling admission.
    round_id: int | None = points_at("study_round")
    sitting_length: int | None = None
    progress: Progress = one_of(Progress, Progress.ACTIVE)
    # The one test of whether their listings count. False for previews, the excluded, the
    # withdrawn and an import that has not finished.
    included: bool = True
    exclusion_reason: str | None = None
    # Their recruiter pays them nothing: each of their submissions was returned or rejected.
    is_unpaid: bool = False
    started_at: datetime = created()
    finished_at: datetime | None = None
    # When their reservations expire, unless they act again first.
    holds_until: datetime | None = None


class Listing(SQLModel, table=True):
    __table_args__ = (UniqueConstraint("participant_id", "sample_id"),)

    id: int = primary_key()
    participant_id: int = belongs_to("participant", index=False)
    sample_id: int = belongs_to("sample")
    state: ListingState = one_of(ListingState, ListingState.RESERVED)
    # The concept's place in the participant's sitting, from 1. None until it is shown.
    position: int | None = None
    shown_at: datetime | None = None
    ended_at: datetime | None = None
    draft: list[Any] = json_value(list)
    # The list has been sent, but its draft holds words that the participant has yet to confirm.
    has_late_words: bool = False

    # Counts and times from the page, for the quality flags. None where it ran no script.
    duration_ms: int | None = None
    away_ms: int | None = None
    pasted_characters: int | None = None
    untyped_characters: int | None = None


class Response(SQLModel, table=True):
    __table_args__ = (
        Index("ix_response_listing", "listing_id", "position"),
        partial_index("ix_response_unreviewed", "phrase_id", where="decision_id IS NULL"),
    )

    id: int = primary_key()
    listing_id: int = belongs_to("listing", index=False)
    phrase_id: int = belongs_to("phrase")
    position: int
    text: str
    # From the concept's appearance to the first and the last input in this box.
    started_ms: int | None = None
    ended_ms: int | None = None
    # The decision in force; None while unreviewed. It is the phrase's, unless `pinned`.
    decision_id: int | None = points_at("decision")
    pinned: bool = False


participants, listings, responses = map(table_of, (Participant, Listing, Response))
# In the very words of its index, which SQLite would otherwise not use.
LEFT_OUT = text("NOT participant.included")
