"""Who is behind a personal URL.

The entry link redirects to a fresh token with a signed ticket, and stores nothing. Consent makes
that token the participant's. A ticket whose recruiter's id already belongs to someone resumes
their task, but not as its owner.
"""

from dataclasses import dataclass
from datetime import timedelta
from types import SimpleNamespace
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.db.transactions import Session
from app.protocol.models import Allocation
from app.protocol.services import Protocol, protocol_of
from app.protocol.wording import Wording
from app.recruiters.services import participant_with
from app.studies.groups import groups_of
from app.studies.models import groups, studies
from app.survey.models import Source, Stage, participants

PREVIEW_LIFETIME = timedelta(days=1)

_STUDY = studies.c[
    "id",
    "status",
    "link_token",
    "language",
    "protocol_version",
    "participant_budget",
    "concepts_per_participant",
    "separate_categories",
    "reservation_minutes",
]
_PARTICIPANT = participants.c[
    "id",
    "study_id",
    "group_id",
    "pseudonym",
    "token",
    "source",
    "progress",
    "stage",
    "finished_at",
    "holds_until",
]
_STUDY_NAMES, _PARTICIPANT_NAMES = _STUDY.keys(), _PARTICIPANT.keys()
_VISIT = sa.select(groups.c.language, *_PARTICIPANT, *_STUDY).select_from(
    participants.join(studies).join(groups, groups.c.id == participants.c.group_id)
)
_TOKEN = sa.bindparam("token", type_=sa.String)
_BY_TOKEN = _VISIT.where(
    (participants.c.token == _TOKEN) | (participants.c.station_token == _TOKEN)
)
_BY_ID = _VISIT.where(participants.c.id == sa.bindparam("id"))
_STUDY_BY_LINK = sa.select(*_STUDY).where(
    (studies.c.link_token == _TOKEN)
    | studies.c.id.in_(sa.select(groups.c.study_id).where(groups.c.link_token == _TOKEN))
)


class Ticket(NamedTuple):
    link: str
    external_id: str | None = None
    submission_id: str | None = None
    preview: bool = False


@dataclass
class Arrival:
    """Someone who has not consented yet."""

    token: str
    ticket: Ticket
    study: Any
    protocol: Protocol
    # The groups that their link can lead to.
    groups: list[Any]

    @property
    def preview(self) -> bool:
        return self.ticket.preview

    @property
    def say(self) -> Wording:
        if len(self.groups) > 1:
            return self.protocol.wording()
        return self.protocol.wording(self.groups[0].id, self.groups[0].language)


@dataclass
class Visit:
    token: str
    participant: Any
    study: Any
    protocol: Protocol
    group_language: str | None
    # False for someone known only by a recruiter's id, which can be guessed.
    is_owner: bool

    @property
    def preview(self) -> bool:
        return self.participant.source == Source.PREVIEW

    @property
    def say(self) -> Wording:
        if self.participant.stage == Stage.SORTING:
            return self.protocol.wording()
        return self.protocol.wording(self.participant.group_id, self.group_language)


def study_behind(session: Session, link: str) -> Any:
    return session.run(_STUDY_BY_LINK, {"token": link}).first()


def identify(session: Session, token: str, ticket: Ticket | None) -> Visit | Arrival | None:
    if row := session.run(_BY_TOKEN, {"token": token}).first():
        return _visit(session, token, row, is_owner=True)
    if ticket is None or (study := study_behind(session, ticket.link)) is None:
        return None
    protocol = protocol_of(session, study)
    if ticket.external_id:
        recruiter = protocol.recruiting.recruiter
        if known := participant_with(session, study.id, recruiter, ticket.external_id):
            return _visit(session, token, session.run(_BY_ID, {"id": known}).one(), is_owner=False)
    every = groups_of(session, study.id)
    linked = [group for group in every if group.link_token == ticket.link]
    by_link = protocol.options.allocation == Allocation.LINK
    return Arrival(token, ticket, study, protocol, linked or (every[:1] if by_link else every))


def _visit(session: Session, token: str, row: Any, is_owner: bool) -> Visit:
    language, *values = row
    participant = SimpleNamespace(**dict(zip(_PARTICIPANT_NAMES, values, strict=False)))
    study = SimpleNamespace(**dict(zip(_STUDY_NAMES, values[-len(_STUDY_NAMES) :], strict=True)))
    return Visit(token, participant, study, protocol_of(session, study), language, is_owner)
