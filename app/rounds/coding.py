"""Which coding the next round waits for."""

import sqlalchemy as sa

from app.db.transactions import Session
from app.studies.models import samples
from estimators.reasons import Reason
from estimators.stopping import State

# With no more than this share of it unreviewed, a sample's confirmed reading is near enough.
SLIGHT_BACKLOG = 0.05

# A sample just short of its minimum does not wait, but its backlog hides how many lists it needs.
IS_UNREADABLE = (
    (samples.c.reason == Reason.BELOW_MINIMUM)
    & (samples.c["T"] >= 2)
    & (samples.c.backlog > SLIGHT_BACKLOG * samples.c.U)
)
WAITS_FOR_CODERS = (samples.c.state == State.WAITING) & (samples.c.reason != Reason.MOSTLY_SKIPPED)


def samples_to_code(session: Session, study_id: int) -> int:
    """How many must be coded further before the next round can be sized. At 0, enough is coded."""
    query = sa.select(sa.func.count()).where(
        samples.c.study_id == study_id, ~samples.c.closed, WAITS_FOR_CODERS | IS_UNREADABLE
    )
    return session.run(query).scalar_one()
