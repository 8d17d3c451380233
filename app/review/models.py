from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Index, UniqueConstraint
from sqlmodel import SQLModel

from app.db.columns import (
    IDS_NEVER_REUSED,
    belongs_to,
    created,
    json_value,
    may_belong_to,
    one_of,
    points_at,
    primary_key,
    refers_to,
    table_of,
)


class DecisionOutcome(StrEnum):
    CODED = "coded"
    INVALID = "invalid"
    # Takes a decision back: a phrase returns to the queue, a response to its phrase's decision.
    CLEARED = "cleared"


class Method(StrEnum):
    """How a decision was made."""

    PERSON = "person"
    BULK = "bulk"
    AUTOMATIC = "automatic"
    BAG_OF_WORDS = "bag-of-words"
    IMPORTED = "imported"
    MODEL = "model-labelled"


BY_CODERS = (Method.PERSON, Method.BULK)
BY_PEOPLE = (*BY_CODERS, Method.IMPORTED)
# The first codings that a second coder can check.
RECODABLE = (*BY_PEOPLE, Method.MODEL)


class Kind(StrEnum):
    """What an action did. An import logs an action too, with a kind that is not listed here."""

    DECIDE = "decide"
    ADJUDICATE = "adjudicate"
    RECODE = "recode"
    AUTOMATIC = "machine"
    RETURN = "return"
    OUTSIDE = "outside-codes"
    PROPOSE = "propose"
    ADD_CODE = "add-code"
    EDIT_CODE = "edit-code"
    REMOVE_CODE = "remove-code"
    MERGE = "merge"
    SPLIT_CODE = "split-code"
    UNDO = "undo"
    REDO = "redo"


class Code(SQLModel, table=True):
    __table_args__ = (
        UniqueConstraint("study_id", "key"),
        Index("ix_code_revision", "study_id", "revision"),
        IDS_NEVER_REUSED,
    )

    id: int = primary_key()
    study_id: int = belongs_to("study", index=False)
    label: str
    # None once retired, which frees the label.
    key: str | None
    definition: str = ""
    # Not in the codebook: merged away, removed, or made up by a second coder.
    retired: bool = False
    merged_into_id: int | None = points_at("code")
    # Each change sets it above the study's highest, so that suggesters can find what has changed.
    revision: int = 0


class Phrase(SQLModel, table=True):
    __table_args__ = (
        UniqueConstraint("concept_id", "text"),
        Index("ix_phrase_text", "text"),
        IDS_NEVER_REUSED,
    )

    id: int = primary_key()
    concept_id: int = belongs_to("concept", index=False)
    text: str
    # The decision in force, which later responses take; None while undecided.
    decision_id: int | None = points_at("decision")


class Action(SQLModel, table=True):
    """One step in the log, however many decisions it made: the unit that is undone."""

    __table_args__ = IDS_NEVER_REUSED

    id: int = primary_key()
    study_id: int = belongs_to("study")
    account_id: int | None = refers_to("account")
    at: datetime = created()
    kind: str
    details: dict[str, Any] = json_value()
    undoes_id: int | None = may_belong_to("action")


class Decision(SQLModel, table=True):
    """Never changed. A response takes its own latest decision, or else its phrase's latest."""

    __table_args__ = IDS_NEVER_REUSED

    id: int = primary_key()
    action_id: int = belongs_to("action")
    phrase_id: int = belongs_to("phrase")
    response_id: int | None = may_belong_to("response")
    outcome: DecisionOutcome = one_of(DecisionOutcome)
    invalid_reason: str | None = None
    method: Method = one_of(Method)
    account_id: int | None = refers_to("account")


class DecisionPart(SQLModel, table=True):
    """A code that a decision gives. A split has several, each with its piece of the text."""

    __table_args__ = IDS_NEVER_REUSED

    id: int = primary_key()
    decision_id: int = belongs_to("decision")
    code_id: int = belongs_to("code")
    text: str | None = None


class Primer(SQLModel, table=True):
    """A decision from another study: it informs suggestions, and counts in no estimate."""

    id: int = primary_key()
    study_id: int = belongs_to("study")
    concept: str
    phrase: str
    code_id: int = belongs_to("code")
    responses: int = 1
    data_import_id: int | None = may_belong_to("data_import")


class CodeChange(SQLModel, table=True):
    """A code as it was before an action changed it. A code that it created is logged as retired."""

    id: int = primary_key()
    action_id: int = belongs_to("action")
    code_id: int = belongs_to("code")
    label: str
    definition: str
    retired: bool
    merged_into_id: int | None = points_at("code")


class Claim(SQLModel, table=True):
    """A phrase on a coder's screen, which nobody else is given for a while."""

    id: int = primary_key()
    study_id: int = belongs_to("study")
    phrase_id: int = belongs_to("phrase")
    account_id: int = belongs_to("account")
    until: datetime


class CodingSettings(SQLModel, table=True):
    """A study's choices about coding, and what the worker has measured. Absent until needed."""

    __table_args__ = (UniqueConstraint("study_id"),)

    id: int = primary_key()
    study_id: int = belongs_to("study", index=False)
    # Language codes, separated by spaces. The researcher's choice wins over the guess.
    languages: str = ""
    guessed_languages: str = ""
    precision: float = 0.95
    audit_share: float = 0.1
    recoding_suggestions: bool = False
    # The language model that finds synonyms, once it has been downloaded.
    embedding_model: str | None = None
    # Whether "has a long neck" is offered as also "has a neck".
    implied_parts: bool = False

    # The probability from which suggestions are accepted; None accepts nothing. It was measured
    # when people had coded `measured_at` responses.
    threshold: float | None = None
    threshold_precision: float | None = None
    threshold_decisions: int = 0
    measured_at: int | None = None
    # Automatic coding has looked at every phrase up to this one.
    examined_phrase_id: int | None = points_at("phrase")


class FittedRanker(SQLModel, table=True):
    """A study's latest ranker. A refit replaces the row, so its id tells fits apart."""

    __table_args__ = IDS_NEVER_REUSED

    id: int = primary_key()
    study_id: int = belongs_to("study")
    responses: int
    embedding_model: str | None = None
    ranker: dict[str, Any] = json_value()


class Audit(SQLModel, table=True):
    """A phrase that would have been given this code automatically, and went to a person instead."""

    id: int = primary_key()
    study_id: int = belongs_to("study")
    phrase_id: int = belongs_to("phrase")
    code_id: int = belongs_to("code")


class Proposal(SQLModel, table=True):
    """Codes from a table made elsewhere, for a coder to confirm. No labels means invalid."""

    id: int = primary_key()
    action_id: int = belongs_to("action")
    phrase_id: int = belongs_to("phrase")
    labels: list[str] = json_value(list)


class Recoding(SQLModel, table=True):
    """A phrase drawn for a second coder. It has no bearing on the estimates."""

    __table_args__ = (
        UniqueConstraint("phrase_id"),
        Index("ix_recoding_queue", "study_id", "account_id", "action_id", "id"),
    )

    id: int = primary_key()
    study_id: int = belongs_to("study", index=False)
    phrase_id: int = belongs_to("phrase", index=False)
    account_id: int | None = refers_to("account")
    # None until it is recoded. The first coding is the one that was in force at this action.
    action_id: int | None = refers_to("action")
    invalid_reason: str | None = None
    # Its coder may still undo it, because nobody has seen it beside the first coding.
    provisional: bool = False
    # The coder has not reached it in the draw's random order, so dropping it biases nothing.
    awaits_turn: bool = False


class RecodingPart(SQLModel, table=True):
    """A code that the second coder gave. A finished recoding without any means invalid."""

    id: int = primary_key()
    recoding_id: int = belongs_to("recoding")
    code_id: int = belongs_to("code")
    text: str | None = None


codes, phrases, actions, decisions, decision_parts = map(
    table_of, (Code, Phrase, Action, Decision, DecisionPart)
)
primers, code_changes, claims, audits = map(table_of, (Primer, CodeChange, Claim, Audit))
proposals, recodings, recoding_parts = map(table_of, (Proposal, Recoding, RecodingPart))
coding_settings, fitted_rankers = map(table_of, (CodingSettings, FittedRanker))
