from datetime import timedelta

from sqlmodel import col, select

from app.db.columns import now
from app.db.transactions import db
from app.studies.deletion_jobs import request_deletion
from app.studies.models import Study

_RETRY_AFTER = timedelta(minutes=15)


def sweep() -> None:
    """Nobody can open a study whose deletion failed, so nobody could try again."""
    overdue = select(Study.id).where(col(Study.deleting_since) < now() - _RETRY_AFTER)
    with db.read() as session:
        study_ids = session.exec(overdue).all()
    for study_id in study_ids:
        with db.write(study_id) as session:
            if study := session.get(Study, study_id):
                request_deletion(session, study, None)
