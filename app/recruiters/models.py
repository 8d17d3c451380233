from datetime import datetime
from enum import StrEnum

from sqlalchemy import UniqueConstraint
from sqlmodel import Field, SQLModel

from app.db.columns import belongs_to, json_value, one_of, partial_index, primary_key, table_of


class Recruiter(StrEnum):
    OPEN = "open"
    PROLIFIC = "prolific"
    SONA = "sona"
    CONNECT = "connect"
    PANEL = "panel"
    PERSONAL = "personal"
    LAB = "lab"


# They pay a set number of people, and send a replacement for each one who leaves.
PAID_RECRUITERS = (Recruiter.PROLIFIC, Recruiter.CONNECT, Recruiter.PANEL)


class Credit(StrEnum):
    NOT_DUE = "not-due"
    DUE = "due"
    GRANTED = "granted"
    FAILED = "failed"


class Recruiting(SQLModel, table=True):
    """Where a study's participants come from and go back to. With no row, it has an open link."""

    __table_args__ = (UniqueConstraint("study_id"),)

    id: int = primary_key()
    study_id: int = belongs_to("study", index=False)
    recruiter: Recruiter = one_of(Recruiter, Recruiter.OPEN)
    id_parameter: str = ""
    id_placeholder: str = ""
    completion_code: str = ""
    declined_code: str = ""
    screened_out_code: str = ""
    completion_url: str = ""
    declined_url: str = ""
    screened_out_url: str = ""
    full_url: str = ""


class Connection(SQLModel, table=True):
    """Access to a recruiter's API. This table is never exported."""

    __tablename__ = "recruiter_connection"
    __table_args__ = (UniqueConstraint("study_id", "recruiter"),)

    id: int = primary_key()
    study_id: int = belongs_to("study", index=False)
    recruiter: Recruiter = one_of(Recruiter)
    token: str = Field(default="", repr=False)
    # The ids of Prolific studies that were made by hand, one on each line. Or SONA's
    # experiment id, and the school's name in its address.
    remote_id: str = ""
    school: str = ""

    auto_pause: bool = False
    # Prolific's ids of the studies that Satura has paused. It resumes no others.
    paused_studies: list[str] = json_value(list)
    # The token was refused, so nothing is tried until a researcher asks for it.
    is_halted: bool = False
    failures: int = 0
    next_call_at: datetime | None = None
    error: str = ""


class Recruit(SQLModel, table=True):
    """Who a participant is to their recruiter, and whether SONA has credited them."""

    __table_args__ = (
        UniqueConstraint("participant_id"),
        UniqueConstraint("study_id", "recruiter", "external_id"),
        partial_index("ix_recruit_due", "next_attempt_at", where="next_attempt_at IS NOT NULL"),
    )

    id: int = primary_key()
    study_id: int = belongs_to("study", index=False)
    participant_id: int = belongs_to("participant", index=False)
    recruiter: Recruiter = one_of(Recruiter)
    # None if they came without one, or it has been erased.
    external_id: str | None = Field(default=None, repr=False)
    submission_id: str | None = Field(default=None, repr=False)

    credit: Credit = one_of(Credit, Credit.NOT_DUE)
    attempts: int = 0
    next_attempt_at: datetime | None = None
    error: str = ""


class PersonalLink(SQLModel, table=True):
    """Admits one person. This table is never exported."""

    id: int = primary_key()
    study_id: int = belongs_to("study")
    code: str = Field(unique=True, repr=False)
    # The study's or a group's.
    link_token: str
    used: bool = False


connections, recruits, personal_links = map(table_of, (Connection, Recruit, PersonalLink))
