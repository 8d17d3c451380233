"""Erases what a participant wrote. The worker then removes the copies that were made of it."""

import sqlalchemy as sa

from app.db.transactions import Session, db
from app.protocol.models import answers
from app.quality.services import erase_reasons
from app.recruiters.personal_ids import erase_id_of
from app.retractions.ledger import copies_remain, record, wait_for_last_copies
from app.retractions.models import RetractionKind
from app.review.decisions.erasure import erase_responses
from app.studies.samples import mark_stale, recount
from app.survey.models import Participant, Progress, Source, listings, participants


def withdraw(
    study_id: int, participant_id: int, *, with_id: bool = False, wait: bool = True
) -> None:
    """`with_id` also erases the id by which their recruiter, or an imported file, knows them."""
    with db.write(study_id) as session:
        participant = session.get_one(Participant, participant_id)
        if with_id:
            erase_id_of(session, study_id, participant.pseudonym)
        if erase_participant(session, participant_id) and participant.source != Source.PREVIEW:
            record(session, RetractionKind.WITHDRAWAL, study_id, participant.pseudonym)
    if wait:
        wait_for_last_copies(study_id, participant.pseudonym)


def is_being_erased(session: Session, participant_id: int) -> bool:
    """Whether copies of a withdrawn participant's text may still be on disk."""
    found = sa.select(*participants.c["study_id", "pseudonym"]).filter_by(id=participant_id)
    participant = session.run(found).one()
    return copies_remain(session, participant.study_id, participant.pseudonym)


def erase_participant(session: Session, participant_id: int) -> bool:
    """Returns False if they had withdrawn already."""
    participant = session.get_one(Participant, participant_id)
    if participant.progress == Progress.WITHDRAWN:
        return False
    erase_reasons(session, participant.study_id, participant.pseudonym)
    if participant.source != Source.PREVIEW:
        erase_responses(session, participant.study_id, participant_id)
    session.run(answers.delete().filter_by(participant_id=participant_id))
    theirs = listings.delete().filter_by(participant_id=participant_id)
    sample_ids = session.run(theirs.returning(listings.c.sample_id)).scalars().all()
    participant.progress, participant.included = Progress.WITHDRAWN, False
    participant.holds_until = participant.exclusion_reason = None
    participant.draft = []
    recount(session, sample_ids)
    mark_stale(session, participant.study_id, sample_ids)
    return True
