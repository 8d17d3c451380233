"""Who participants are to their recruiter."""

from typing import NamedTuple

import sqlalchemy as sa

from app.db.columns import now
from app.db.transactions import Session
from app.jobs.queue import send_after_commit
from app.recruiters.models import Credit, Recruit, Recruiter, personal_links, recruits
from app.recruiters.platforms import PLATFORMS

CREDIT_TASK = "grant_credits"


class RecruitRow(NamedTuple):
    id: int
    recruiter: Recruiter
    external_id: str | None
    credit: Credit


_ID = sa.bindparam("external_id", type_=sa.String)
_RECRUITED = sa.select(recruits.c.participant_id).where(
    recruits.c.study_id == sa.bindparam("study_id"),
    recruits.c.recruiter == sa.bindparam("recruiter"),
)
_BY_ID = _RECRUITED.where(recruits.c.external_id == _ID)
_BY_ID_IN_ANY_CASE = _RECRUITED.where(
    sa.func.lower(recruits.c.external_id) == sa.func.lower(_ID)
).order_by(recruits.c.external_id != _ID)
_BY_PARTICIPANT = sa.select(*recruits.c[*RecruitRow._fields]).where(
    recruits.c.participant_id == sa.bindparam("id")
)


def participant_with(
    session: Session, study_id: int, recruiter: Recruiter, external_id: str
) -> int | None:
    identity = {"study_id": study_id, "recruiter": recruiter, "external_id": external_id}
    query = _BY_ID_IN_ANY_CASE if PLATFORMS[recruiter].ignores_case else _BY_ID
    return session.run(query, identity).scalar()


def recruit_of(session: Session, participant_id: int) -> RecruitRow | None:
    """The participant's row, or None if their recruiter gives no ids."""
    row = session.run(_BY_PARTICIPANT, {"id": participant_id}).first()
    return RecruitRow(*row) if row else None


def is_unused_link(session: Session, link_token: str, code: str | None) -> bool:
    unused = sa.select(personal_links).filter_by(link_token=link_token, code=code, used=False)
    return session.run(unused).first() is not None


def register(session: Session, recruit: Recruit) -> None:
    if recruit.recruiter == Recruiter.PANEL or PLATFORMS[recruit.recruiter].id_parameter:
        session.add(recruit)
    if recruit.recruiter == Recruiter.PERSONAL:
        session.run(personal_links.update().filter_by(code=recruit.external_id).values(used=True))


def reward(session: Session, participant_id: int) -> None:
    """Call when a participant finishes."""
    recruit = recruit_of(session, participant_id)
    if recruit and recruit.recruiter == Recruiter.SONA and recruit.credit == Credit.NOT_DUE:
        request_credit(session, recruit.id)


def request_credit(session: Session, recruit_id: int) -> None:
    due = {"credit": Credit.DUE, "attempts": 0, "next_attempt_at": now(), "error": ""}
    session.run(recruits.update().filter_by(id=recruit_id).values(due))
    send_after_commit(session, CREDIT_TASK)
