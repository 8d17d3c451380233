"""What a study shows and asks its participants."""

import secrets
from datetime import datetime
from enum import StrEnum

from sqlalchemy import UniqueConstraint
from sqlmodel import Field, SQLModel

from app.db.columns import (
    IDS_NEVER_REUSED,
    belongs_to,
    created,
    json_value,
    may_belong_to,
    one_of,
    primary_key,
    table_of,
)


class Preset(StrEnum):
    PROPERTIES = "properties"
    CLUES = "clues"


class Allocation(StrEnum):
    """How someone who follows the study's link gets their group."""

    LINK = "link"
    RANDOM = "random"
    ANSWER = "answer"


class AnswerKind(StrEnum):
    CHOICE = "choice"
    NUMBER = "number"
    TEXT = "text"


class Purpose(StrEnum):
    BACKGROUND = "background"
    SCREENING = "screening"
    ATTENTION = "attention"
    GROUP = "group"


class TaskOptions(SQLModel, table=True):
    """A study with no row has these defaults."""

    __table_args__ = (UniqueConstraint("study_id"),)

    id: int = primary_key()
    study_id: int = belongs_to("study", index=False)
    preset: Preset = one_of(Preset, Preset.PROPERTIES)
    allocation: Allocation = one_of(Allocation, Allocation.LINK)
    min_properties: int = 1
    max_properties: int | None = None
    time_limit_seconds: int | None = None
    word_with_picture: bool = True


class OwnText(SQLModel, table=True):
    """The researcher's wording of one text of the catalogue, for the study or for one group."""

    id: int = primary_key()
    study_id: int = belongs_to("study")
    group_id: int | None = may_belong_to("study_group")
    key: str
    text: str


class TextVersion(SQLModel, table=True):
    """A consent or instruction text exactly as at least one participant saw it."""

    __table_args__ = (UniqueConstraint("study_id", "version"),)

    id: int = primary_key()
    study_id: int = belongs_to("study", index=False)
    version: str
    key: str
    language: str
    text: str
    first_seen_at: datetime = created()


class Question(SQLModel, table=True):
    __table_args__ = IDS_NEVER_REUSED

    id: int = primary_key()
    study_id: int = belongs_to("study")
    # None asks every group.
    group_id: int | None = may_belong_to("study_group")
    position: int = 0
    prompt: str
    kind: AnswerKind = one_of(AnswerKind, AnswerKind.CHOICE)
    purpose: Purpose = one_of(Purpose, Purpose.BACKGROUND)
    after_task: bool = False
    required: bool = True
    # No longer asked. It stays because it has answers.
    retired: bool = False
    options: list[str] = json_value(list)
    # What passes a screening question or an attention check: these answers, or a number in range.
    accepted: list[str] = json_value(list)
    lowest: float | None = None
    highest: float | None = None


class Answer(SQLModel, table=True):
    __table_args__ = (UniqueConstraint("participant_id", "question_id"),)

    id: int = primary_key()
    participant_id: int = belongs_to("participant", index=False)
    question_id: int = belongs_to("question")
    text: str
    # None where the question tests nothing.
    passed: bool | None = None


class Picture(SQLModel, table=True):
    __table_args__ = (UniqueConstraint("concept_id"),)

    id: int = primary_key()
    concept_id: int = belongs_to("concept", index=False)
    # Its name in URLs, which must not give the concept away.
    slug: str = Field(default_factory=lambda: secrets.token_urlsafe(12), index=True)
    alt: str
    media_type: str
    content: bytes


text_versions, questions, answers, pictures = map(
    table_of, (TextVersion, Question, Answer, Picture)
)
