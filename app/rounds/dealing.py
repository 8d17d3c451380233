"""Which samples a participant in a round gets."""

from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from app.db.transactions import Session
from app.rounds.coding import WAITS_FOR_CODERS
from app.rounds.models import quotas
from app.studies.models import concepts, samples, studies
from estimators.stopping import State

# A sample goes on taking a round's lists while it waits for coders, or the round could not fill.
TAKES_LISTS = ~samples.c.closed & ((samples.c.state == State.COLLECTING) | WAITS_FOR_CODERS)
_MAXIMUM = sa.func.coalesce(samples.c.max_lists, concepts.c.max_lists, studies.c.max_lists)
_TAKEN = samples.c.used + samples.c.reserved
_OWED = sa.case((quotas.c.goal > _TAKEN, quotas.c.goal - _TAKEN), else_=0)
_ITS_QUOTA = (quotas.c.sample_id == samples.c.id) & (quotas.c.round_id == sa.bindparam("round_id"))
_CLAIMS = (
    sa.select(samples.c.id, _OWED.label("owed"), concepts.c.category)
    .select_from(
        samples.join(concepts)
        .join(studies, studies.c.id == samples.c.study_id)
        .outerjoin(quotas, _ITS_QUOTA)
    )
    .where(samples.c.group_id == sa.bindparam("group_id"), TAKES_LISTS, _TAKEN < _MAXIMUM)
    .order_by(
        _OWED.desc(),
        sa.case((_OWED > 0, sa.func.random()), else_=0),
        # Spare room goes to the samples that will most probably need it.
        samples.c.state != State.COLLECTING,
        quotas.c.id.is_(None),
        samples.c.priority.desc(),
    )
    .limit(sa.bindparam("limit"))
)


class Claim(NamedTuple):
    """A sample that can take a list, and how many the round still owes it."""

    sample_id: int
    owed: int
    category: str


def claims(
    session: Session, round_id: int, group_id: int, had: Collection[int], limit: int
) -> list[Claim]:
    """The strongest first. Serving those deals all of a round's lists, and none twice to anyone."""
    within = {"round_id": round_id, "group_id": group_id, "limit": limit + len(had)}
    found = map(Claim._make, session.run(_CLAIMS, within))
    return [claim for claim in found if claim.sample_id not in had]
