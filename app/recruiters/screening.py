"""Prolific requires payment for people whom a study's own questions screen out."""

from sqlmodel import select

from app.db.transactions import Session
from app.protocol.models import Allocation, Purpose, Question, TaskOptions
from app.recruiters.models import Recruiter, Recruiting
from app.studies.models import Status, Study
from satura.errors import InputError

NO_PAID_WAY_OUT = (
    "Prolific requires payment for people whom your questions screen out, or whose answer leads to "
    "a full group. Under Set-up › Recruiting, enter a code for those screened out."
)


def screens_people(session: Session, study_id: int) -> bool:
    asked = select(Question.id).filter_by(study_id=study_id, retired=False)
    by_answer = select(TaskOptions.id).filter_by(study_id=study_id, allocation=Allocation.ANSWER)
    ways = (asked.filter_by(purpose=Purpose.SCREENING), by_answer)
    return any(session.exec(way).first() for way in ways)


def lacks_paid_way_out(session: Session, study_id: int) -> bool:
    no_code = select(Recruiting.id).filter_by(
        study_id=study_id, recruiter=Recruiter.PROLIFIC, screened_out_code=""
    )
    return bool(session.exec(no_code).first()) and screens_people(session, study_id)


def check_paid_way_out(session: Session, study_id: int) -> None:
    """Call after a change that launches a study or adds screening, in its transaction."""
    is_live = session.get_one(Study, study_id).status == Status.LIVE
    if is_live and lacks_paid_way_out(session, study_id):
        raise InputError(NO_PAID_WAY_OUT)
