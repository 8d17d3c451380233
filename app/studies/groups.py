"""Lists, adds and renames a study's groups."""

from typing import Any

import sqlalchemy as sa
from sqlmodel import col, select

from app.db.transactions import Session
from app.studies.models import Group, groups
from app.studies.services import add_group
from app.survey.models import Source, participants
from coding.normalise import fold, tidy
from satura.errors import InputError

MAX_GROUPS = 50
_GROUPS = (
    sa.select(groups).where(groups.c.study_id == sa.bindparam("study_id")).order_by(groups.c.id)
)


def all_groups(session: Session, study_id: int) -> list[Group]:
    return list(session.exec(select(Group).filter_by(study_id=study_id).order_by(col(Group.id))))


def groups_of(session: Session, study_id: int) -> list[Any]:
    return list(session.run(_GROUPS, {"study_id": study_id}))


def group_sizes(session: Session, study_id: int) -> dict[int, int]:
    counted = (
        sa.select(participants.c.group_id, sa.func.count())
        .where(participants.c.study_id == study_id, participants.c.source != Source.PREVIEW)
        .group_by(participants.c.group_id)
    )
    return dict(session.run(counted).all())


def new_group(session: Session, study_id: int, name: str) -> Group:
    if len(all_groups(session, study_id)) >= MAX_GROUPS:
        raise InputError(f"A study can have at most {MAX_GROUPS} groups.")
    return add_group(session, study_id, name)


def rename_group(session: Session, group: Group, name: str) -> None:
    if any(each.key == fold(name) for each in all_groups(session, group.study_id) if each != group):
        raise InputError(f"There is already a group called “{tidy(name)}”.")
    group.name, group.key = tidy(name), fold(name)
