"""Follows Prolific's submissions, and acts on returns and time-outs."""

from collections import Counter
from collections.abc import Sequence

import sqlalchemy as sa
from sqlmodel import select

from app.db.transactions import Session, db
from app.prolific.api import RemoteSubmission
from app.prolific.models import (
    APPROVABLE,
    LEFT,
    RETURN_REASON,
    TAKES_A_PLACE,
    UNPAID,
    UNSETTLED,
    Outcome,
    Posting,
    Submission,
)
from app.quality.services import set_excluded
from app.recruiters.models import Recruiter, recruits
from app.rounds.services import free_place
from app.survey.models import Participant, Progress

_LONGEST_CODE = 100


def participants_by_prolific_id(session: Session, study_id: int) -> dict[str, int]:
    known = sa.select(sa.func.lower(recruits.c.external_id), recruits.c.participant_id)
    known = known.filter_by(study_id=study_id, recruiter=Recruiter.PROLIFIC)
    return dict(session.run(known.where(recruits.c.external_id.is_not(None))).all())


def record_submissions(posting: Posting, reported: Sequence[RemoteSubmission]) -> None:
    """Only a change of status is acted on, so that a researcher can overrule what followed."""
    study_id, counts = posting.study_id, dict(Counter(each.status for each in reported))
    with db.write(study_id) as session:
        current = session.exec(select(Posting).filter_by(id=posting.id, key=posting.key)).first()
        if current is None:
            return
        people = participants_by_prolific_id(session, study_id)
        own = session.exec(select(Submission).filter_by(posting_id=posting.id))
        stored = {each.remote_id: each for each in own}
        for remote in reported:
            participant_id = people.get(remote.participant_id.lower())
            submission = stored.get(remote.id)
            if participant_id or remote.status in UNSETTLED:
                new = Submission(posting_id=posting.id, remote_id=remote.id, status="")
                if _update(session, submission or new, remote, participant_id) and participant_id:
                    _act_on(session, session.get_one(Participant, participant_id), remote)
                continue
            if submission:
                session.delete(submission)
            if remote.status in LEFT and counts != current.counts and current.is_recruiting:
                # They may have left from the consent page, which holds a place.
                free_place(session, study_id, Recruiter.PROLIFIC, remote.participant_id)
        current.counts = posting.counts = counts


def _update(
    session: Session, submission: Submission, remote: RemoteSubmission, participant_id: int | None
) -> bool:
    """Returns whether there is news. An approval is final, so a report that denies it is old."""
    status = Outcome.APPROVED if submission.status == Outcome.APPROVED else remote.status
    is_news = (submission.status, submission.participant_id) != (status, participant_id)
    submission.status, submission.participant_id = status, participant_id
    submission.entered_code = remote.study_code.replace("\0", "").strip()[:_LONGEST_CODE]
    if is_news:
        submission.is_approving &= status in APPROVABLE
        submission.problem = ""
    session.add(submission)
    return is_news


def _act_on(session: Session, participant: Participant, remote: RemoteSubmission) -> None:
    theirs = session.exec(select(Submission.status).filter_by(participant_id=participant.id)).all()
    participant.is_unpaid = all(status in UNPAID for status in theirs)
    if remote.status in LEFT:
        # Giving up a second submission does not withdraw the first.
        if any(status in TAKES_A_PLACE for status in theirs):
            return
        free_place(session, participant.study_id, Recruiter.PROLIFIC, remote.participant_id)
        if remote.status == Outcome.RETURNED and participant.progress != Progress.WITHDRAWN:
            set_excluded(session, participant, True, RETURN_REASON, None)
    elif participant.exclusion_reason == RETURN_REASON and remote.status in (
        Outcome.AWAITING_REVIEW,
        Outcome.APPROVED,
    ):
        set_excluded(session, participant, False, "Submitted on Prolific after all", None)
