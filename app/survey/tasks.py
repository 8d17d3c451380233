import sqlalchemy as sa

from app.db.columns import now
from app.db.transactions import db
from app.survey.assignment import release
from app.survey.models import Stage, participants
from app.survey.visits import PREVIEW_LIFETIME

# A literal, so that the query planner sees the partial index's own condition.
_IS_PREVIEW = participants.c.source == sa.literal_column("'preview'")


def sweep() -> None:
    _free_abandoned_places()
    _delete_old_previews()


def _free_abandoned_places() -> None:
    overdue = sa.select(*participants.c["id", "study_id"]).where(participants.c.holds_until < now())
    with db.read() as session:
        absent = session.run(overdue).all()
    for participant_id, study_id in absent:
        with db.write(study_id) as session:
            # They may have come back since the read.
            if session.run(overdue.where(participants.c.id == participant_id)).first():
                release(session, participant_id)
                # The practice page promises that what is written there is not kept.
                practising = participants.update().filter_by(
                    id=participant_id, stage=Stage.PRACTICE
                )
                session.run(practising.values(draft=[]))


def _delete_old_previews() -> None:
    old = _IS_PREVIEW & (participants.c.started_at < now() - PREVIEW_LIFETIME)
    with db.read() as session:
        study_ids = set(session.run(sa.select(participants.c.study_id).where(old)).scalars())
    for study_id in study_ids:
        with db.write(study_id) as session:
            session.run(participants.delete().where(old, participants.c.study_id == study_id))
