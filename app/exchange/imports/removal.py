"""Takes out what an import wrote, in short transactions. Safe to repeat."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from app.db.transactions import Session, in_batches
from app.exchange.imports.staging import Stage, stage_of
from app.exchange.models import Import, ImportKind, additions, imported_participants, imports
from app.review.models import (
    actions,
    code_changes,
    codes,
    decision_parts,
    decisions,
    phrases,
    primers,
)
from app.studies.models import concepts, groups, samples, studies
from app.studies.samples import mark_stale, recount
from app.survey.models import listings, participants, responses


def participants_of(record: Import) -> sa.Select[Any]:
    return sa.select(imported_participants.c.participant_id).filter_by(data_import_id=record.id)


def added_to(table: sa.Table, record: Import) -> sa.Select[Any]:
    column = additions.c[f"{table.name}_id"]
    return sa.select(column).where(additions.c.data_import_id == record.id, column.is_not(None))


def set_included(session: Session, record: Import, included: bool) -> None:
    own = participants.c.id.in_(participants_of(record)) & participants.c.exclusion_reason.is_(None)
    session.run(participants.update().where(own).values(included=included))


def refresh_study(session: Session, study_id: int) -> None:
    """Have counts, estimates and suggestions start again from the data."""
    sample_ids = session.run(sa.select(samples.c.id).filter_by(study_id=study_id)).scalars().all()
    recount(session, sample_ids)
    mark_stale(session, study_id, sample_ids)
    session.run(
        studies.update().filter_by(id=study_id).values(coding_epoch=studies.c.coding_epoch + 1)
    )


def remove(record: Import) -> None:
    with stage_of(record) as stage:
        if record.kind == ImportKind.ARCHIVE:
            _delete(stage, concepts, concepts.c.study_id == record.study_id, at_once=1)
            stage.session().run(studies.delete().filter_by(id=record.study_id))
            return
        _delete(stage, listings, listings.c.participant_id.in_(participants_of(record)), 20)
        _delete(stage, participants, participants.c.id.in_(participants_of(record)))
        _delete(stage, primers, primers.c.data_import_id == record.id)
        _take_back_decisions(stage, record.action_id)
        _delete_unused(stage, record)
        session = stage.session()
        session.run(imports.delete().filter_by(id=record.id))
        session.run(actions.delete().filter_by(id=record.action_id))
        refresh_study(session, record.study_id)


def _delete(
    stage: Stage, table: sa.Table, which: sa.ColumnElement[bool], at_once: int = 200
) -> None:
    for ids in in_batches(_ids(stage, table, which), at_once):
        stage.session().run(table.delete().where(table.c.id.in_(ids)))


def _ids(stage: Stage, table: sa.Table, which: sa.ColumnElement[bool]) -> Sequence[int]:
    return stage.session().run(sa.select(table.c.id).where(which)).scalars().all()


def _take_back_decisions(stage: Stage, action_id: int | None) -> None:
    """Other responses that came to follow these decisions are unreviewed again."""
    own = sa.select(*decisions.c["id", "phrase_id"]).filter_by(action_id=action_id).limit(200)
    while batch := (session := stage.session()).run(own).all():
        ids, phrase_ids = zip(*batch, strict=True)
        for table, phrase_id in ((phrases, phrases.c.id), (responses, responses.c.phrase_id)):
            following = phrase_id.in_(phrase_ids) & table.c.decision_id.in_(ids)
            session.run(table.update().where(following).values(decision_id=None))
        session.run(decisions.delete().where(decisions.c.id.in_(ids)))


def _delete_unused(stage: Stage, record: Import) -> None:
    """Participants and coders may have taken up a new concept or code in the meantime."""
    written = sa.exists().where(responses.c.phrase_id == phrases.c.id)
    decided = sa.exists().where(decisions.c.phrase_id == phrases.c.id)
    for concept_id in _ids(stage, concepts, concepts.c.study_id == record.study_id):
        orphans = phrases.delete().where(phrases.c.concept_id == concept_id, ~written, ~decided)
        stage.session().run(orphans)
    listed = sa.exists().where(
        samples.c.concept_id == concepts.c.id, listings.c.sample_id == samples.c.id
    )
    joined = sa.exists().where(participants.c.group_id == groups.c.id)
    given = sa.exists().where(decision_parts.c.code_id == codes.c.id)
    primed = sa.exists().where(primers.c.code_id == codes.c.id)
    edited = sa.exists().where(code_changes.c.code_id == codes.c.id)
    merged = sa.exists().where(codes.alias().c.merged_into_id == codes.c.id)
    once_merged = sa.exists().where(code_changes.c.merged_into_id == codes.c.id)
    for table, used in (
        (concepts, listed),
        (groups, joined),
        (codes, given | primed | edited | merged | once_merged),
    ):
        for ids in in_batches(_ids(stage, table, table.c.id.in_(added_to(table, record))), 20):
            stage.session().run(table.delete().where(table.c.id.in_(ids), ~used))
