"""A study's code labels in memory, for the search. Only what has changed is read again."""

from collections.abc import Mapping
from typing import NamedTuple

import sqlalchemy as sa

from app.db.transactions import Session
from app.review.models import codes
from app.studies.models import studies

_EPOCH = sa.select(studies.c.coding_epoch).where(studies.c.id == sa.bindparam("study_id"))
_CHANGED = sa.select(*codes.c["id", "label", "retired", "revision"]).where(
    codes.c.study_id == sa.bindparam("study_id"), codes.c.revision > sa.bindparam("after")
)


class Labels(NamedTuple):
    """Never changed in place, so that threads share it without a lock."""

    epoch: int | None
    revision: int
    by_id: Mapping[int, str]


class ChangedCode(NamedTuple):
    id: int
    label: str
    retired: bool
    revision: int


def changed_codes(session: Session, study_id: int, after: int) -> list[ChangedCode]:
    rows = session.run(_CHANGED, {"study_id": study_id, "after": after})
    return list(map(ChangedCode._make, rows))


def current_labels(session: Session, study_id: int, known: Labels | None) -> Labels:
    epoch = session.run(_EPOCH, {"study_id": study_id}).scalar()
    if known is None or known.epoch != epoch:
        known = Labels(epoch, -1, {})
    if not (changed := changed_codes(session, study_id, known.revision)):
        return known
    by_id = dict(known.by_id)
    for code in changed:
        if code.retired:
            by_id.pop(code.id, None)
        else:
            by_id[code.id] = code.label
    return Labels(epoch, max(code.revision for code in changed), by_id)
