"""For pages that ask Prolific while the researcher waits."""

from app.db.transactions import db
from app.prolific.api import Prolific
from app.recruiters.models import Recruiter
from app.recruiters.setup import connection_of
from satura.errors import InputError


def prolific_for(study_id: int) -> Prolific:
    with db.read() as session:
        connection = connection_of(session, study_id, Recruiter.PROLIFIC)
    if not (connection and connection.token):
        raise InputError("Satura needs your Prolific token first.")
    return Prolific(connection.token)
