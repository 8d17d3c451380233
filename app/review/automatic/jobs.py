"""Takes back the codes that were given without a coder."""

import time
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from app.db.transactions import Session, db, in_batches
from app.jobs.kinds import performs
from app.jobs.models import JobKind
from app.jobs.queue import send_after_commit
from app.jobs.runner import RunningJob
from app.review.automatic.modes import AUTOMATIC_CODING_TASK, automatic_decisions
from app.review.codebook.changes import unused
from app.review.decisions.log import NewDecision, begin, record, retire_codes
from app.review.models import (
    Action,
    DecisionOutcome,
    Kind,
    actions,
    code_changes,
    codes,
    decision_parts,
    decisions,
    phrases,
)
from app.review.settings import change_settings

# Phrases in one transaction. Participants wait for it, and it is one step in the history.
RETURNED_AT_ONCE = 1000


@performs(JobKind.TAKE_BACK_AUTOMATIC_CODES)
def return_in_steps(job: RunningJob, study_id: int, newest: int) -> dict[str, Any]:
    """In short transactions, so that participants can hand in lists between them.

    Decisions with an id above `newest` were made after the request, and stay.
    """
    with db.read() as session:
        ids = [each for each in automatic_decisions(session, study_id) if each <= newest]
    steps = list(in_batches(ids, RETURNED_AT_ONCE))
    for done, step in enumerate(steps, 1):
        # Without a pause, this job would take the lock again before those who wait for it.
        time.sleep(0.005)
        with db.write(study_id) as session:
            return_to_queue(session, study_id, job.account_id, step, last=done == len(steps))
        job.report(done / len(steps))
    return {"message": "The decisions that were made without a coder are taken back."}


def return_to_queue(
    session: Session, study_id: int, account_id: int | None, ids: Sequence[int], *, last: bool
) -> Action:
    """Take back those of the decisions that are still in force, and remove codes left unused.

    The `last` step removes every unused code that no coder made, and restarts automatic coding.
    """
    action = begin(session, study_id, Kind.RETURN, account_id)
    holding = sa.select(phrases.c.id, decisions.c.method).join_from(
        decisions, phrases, phrases.c.id == decisions.c.phrase_id
    )
    found = session.run(
        holding.where(decisions.c.id.in_(ids), phrases.c.decision_id == decisions.c.id)
    ).all()
    record(
        session,
        action,
        [NewDecision(id_, DecisionOutcome.CLEARED, method=how) for id_, how in found],
    )
    made = sa.select(code_changes.c.code_id).join(actions)
    made = made.where(actions.c.study_id == study_id, actions.c.kind == Kind.AUTOMATIC)
    if last:
        change_settings(session, study_id, examined_phrase_id=None)
        send_after_commit(session, AUTOMATIC_CODING_TASK, study_id)
    else:
        given = sa.select(decision_parts.c.code_id).where(decision_parts.c.decision_id.in_(ids))
        made = made.where(code_changes.c.code_id.in_(given))
    orphans = unused(study_id).where(codes.c.id.in_(made))
    retire_codes(session, action, session.run(orphans).scalars().all())
    return action
