from datetime import datetime
from typing import Any

from sqlalchemy import UniqueConstraint
from sqlmodel import Field, SQLModel

from app.db.columns import (
    IDS_NEVER_REUSED,
    belongs_to,
    created,
    json_value,
    may_belong_to,
    primary_key,
    table_of,
)


class Round(SQLModel, table=True):
    """Sittings that are offered together. Only a study's latest round can be open."""

    __tablename__ = "study_round"
    __table_args__ = (UniqueConstraint("study_id", "number"), IDS_NEVER_REUSED)

    id: int = primary_key()
    study_id: int = belongs_to("study", index=False)
    number: int
    currency: str
    opened_at: datetime = created()
    ended_at: datetime | None = None


class Offer(SQLModel, table=True):
    """One group's part of a round."""

    __tablename__ = "round_offer"
    __table_args__ = (UniqueConstraint("round_id", "group_id"), IDS_NEVER_REUSED)

    id: int = primary_key()
    round_id: int = belongs_to("study_round", index=False)
    group_id: int = belongs_to("study_group")
    participants: int
    concepts_each: int
    minutes: int
    fee_cents: int


class Quota(SQLModel, table=True):
    """The lists that a round is to bring one sample."""

    __tablename__ = "round_quota"
    __table_args__ = (UniqueConstraint("round_id", "sample_id"),)

    id: int = primary_key()
    round_id: int = belongs_to("study_round", index=False)
    sample_id: int = belongs_to("sample")
    lists: int
    # The value of the sample's `used` at which they are all in.
    goal: int


class Place(SQLModel, table=True):
    """One person's claim on a round, from the consent page on."""

    __tablename__ = "round_place"
    __table_args__ = (UniqueConstraint("round_id", "visitor"),)

    id: int = primary_key()
    round_id: int = belongs_to("study_round", index=False)
    # None while a link that serves several groups has not yet led to one.
    group_id: int | None = may_belong_to("study_group")
    # Until consent, a digest of the recruiter's id. From then on, the participant.
    visitor: str | None = Field(default=None, repr=False)
    participant_id: int | None = may_belong_to("participant")
    seen_at: datetime = created()
    # Their page reports that it is in front of them, which is believed until then.
    present_until: datetime | None = None


class RoundProposal(SQLModel, table=True):
    """A round that Progress has shown. Recent ones are kept, so that what was seen is opened."""

    __tablename__ = "round_proposal"
    __table_args__ = IDS_NEVER_REUSED

    id: int = primary_key()
    study_id: int = belongs_to("study")
    at: datetime = created()
    # Digests of the settings and lists that it was made for, and of their coding.
    terms: str = ""
    coding: str = ""
    content: dict[str, Any] = json_value()


rounds, offers, quotas, places = map(table_of, (Round, Offer, Quota, Place))
proposals = table_of(RoundProposal)
