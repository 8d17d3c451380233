"""Takes out what an import wrote, in short transactions. Safe to repeat."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlmodel import SQLModel, col, select

from app.analysis.stored_dataset import has_groups
from app.db.transactions import Session, in_batches
from app.exchange.archive.contents import referenced_table
from app.exchange.imports.answers import remove_unanswered
from app.exchange.imports.blanks import blank_again
from app.exchange.imports.staging import ImportWriter, import_writer
from app.exchange.models import Import, ImportKind, additions, imported_participants, imports
from app.protocol.services import mark_changed
from app.review.models import actions, audits, codes, decisions, phrases, primers
from app.review.types.models import typed_codes
from app.studies.models import concepts, groups, samples, studies
from app.studies.samples import mark_stale, recount
from app.survey.models import Source, listings, participants, responses

_REAL = participants.c.source != Source.PREVIEW


def study_imports(session: Session, study_id: int) -> list[Import]:
    """The latest first."""
    return list(
        session.exec(select(Import).filter_by(study_id=study_id).order_by(col(Import.id).desc()))
    )


def removed_together(records: list[Import]) -> list[Import]:
    """Of a study's imports, the latest and those back to the earliest that it builds on.

    None if they cannot be removed. An earlier one never goes alone, since a later one may rely on
    its decisions.
    """
    together: list[Import] = []
    for record in records:
        if together and record.id < min(each.builds_on_id or each.id for each in together):
            break
        together.append(record)
    return together if all(record.removable for record in together) else []


def participants_of(import_ids: list[int]) -> sa.Select[Any]:
    own = imported_participants.c.data_import_id.in_(import_ids)
    return sa.select(imported_participants.c.participant_id).where(own)


def added_to(table: sa.Table, import_ids: list[int]) -> sa.Select[Any]:
    column = additions.c[f"{table.name}_id"]
    own = additions.c.data_import_id.in_(import_ids)
    return sa.select(column).where(own, column.is_not(None), additions.c.filled_in.is_(None))


def set_included(session: Session, import_ids: list[int], included: bool) -> None:
    own = participants.c.id.in_(participants_of(import_ids))
    counting = participants.update().where(own, participants.c.exclusion_reason.is_(None))
    session.run(counting.values(included=included))


def refresh_study(session: Session, study_id: int) -> None:
    """Have counts, estimates and suggestions start again from the data."""
    sample_ids = session.run(sa.select(samples.c.id).filter_by(study_id=study_id)).scalars().all()
    recount(session, sample_ids)
    mark_stale(session, study_id, sample_ids)
    mark_changed(session, study_id)
    session.run(
        studies.update().filter_by(id=study_id).values(coding_epoch=studies.c.coding_epoch + 1)
    )


def remove(record: Import) -> list[str]:
    """Returns the names of the concepts and groups that stay, because they have other uses now."""
    with import_writer(record) as writer:
        if record.kind == ImportKind.ARCHIVE:
            _delete(writer, concepts, concepts.c.study_id == record.study_id, at_once=1)
            writer.session().run(studies.delete().filter_by(id=record.study_id))
            return []
        records = removed_together(study_imports(writer.session(), record.study_id))
        ids = [each.id for each in records]
        action_ids = [each.action_id for each in records if each.action_id]
        _delete(writer, listings, listings.c.participant_id.in_(participants_of(ids)), 20)
        _delete(writer, participants, participants.c.id.in_(participants_of(ids)))
        _delete(writer, primers, primers.c.data_import_id.in_(ids))
        for action_id in action_ids:
            _take_back_decisions(writer, action_id)
        _delete_unused(writer, ids)
        return _finish(writer.session(), record.study_id, ids, action_ids)


def _finish(session: Session, study_id: int, ids: list[int], action_ids: list[int]) -> list[str]:
    blank_again(session, ids, concepts)
    blank_again(session, ids, codes)
    remove_unanswered(session, study_id)
    # A group needs its name if it has participants, or stands beside other groups.
    someone = sa.select(participants.c.id).where(participants.c.study_id == study_id, _REAL)
    if not has_groups(session, study_id) and not session.run(someone.limit(1)).first():
        blank_again(session, ids, groups)
    staying = [
        name
        for table, column in ((groups, groups.c.name), (concepts, concepts.c.label))
        for name in session.run(
            sa.select(column).where(table.c.id.in_(added_to(table, ids))).order_by(table.c.id)
        ).scalars()
    ]
    session.run(imports.delete().where(imports.c.id.in_(ids)))
    session.run(actions.delete().where(actions.c.id.in_(action_ids)))
    refresh_study(session, study_id)
    return staying


def _delete(
    writer: ImportWriter, table: sa.Table, which: sa.ColumnElement[bool], at_once: int = 200
) -> None:
    for ids in in_batches(_ids(writer, table, which), at_once):
        writer.session().run(table.delete().where(table.c.id.in_(ids)))


def _ids(writer: ImportWriter, table: sa.Table, which: sa.ColumnElement[bool]) -> Sequence[int]:
    return writer.session().run(sa.select(table.c.id).where(which)).scalars().all()


def _take_back_decisions(writer: ImportWriter, action_id: int) -> None:
    """Other responses that came to follow these decisions are unreviewed again."""
    own = sa.select(*decisions.c["id", "phrase_id"]).filter_by(action_id=action_id).limit(200)
    while batch := (session := writer.session()).run(own).all():
        ids, phrase_ids = zip(*batch, strict=True)
        for table, phrase_id in ((phrases, phrases.c.id), (responses, responses.c.phrase_id)):
            following = phrase_id.in_(phrase_ids) & table.c.decision_id.in_(ids)
            session.run(table.update().where(following).values(decision_id=None))
        session.run(decisions.delete().where(decisions.c.id.in_(ids)))


def _delete_unused(writer: ImportWriter, import_ids: list[int]) -> None:
    """Participants, coders and researchers may have taken up what the import added."""
    written = sa.exists().where(responses.c.phrase_id == phrases.c.id)
    decided = sa.exists().where(decisions.c.phrase_id == phrases.c.id)
    for concept_id in _ids(writer, concepts, concepts.c.study_id == writer.study_id):
        orphans = phrases.delete().where(phrases.c.concept_id == concept_id, ~written, ~decided)
        writer.session().run(orphans)
    listed = sa.exists().select_from(listings.join(samples).join(participants))
    listed = listed.where(samples.c.concept_id == concepts.c.id, _REAL)
    joined = sa.exists().where(participants.c.group_id == groups.c.id, _REAL)
    others = groups.alias()
    first = ~sa.exists().where(others.c.study_id == groups.c.study_id, others.c.id < groups.c.id)
    has_answers = sa.func.json_array_length(groups.c.answers) > 0
    for table, used in (
        (concepts, listed | referred_to(concepts, samples, phrases)),
        (groups, joined | first | has_answers | referred_to(groups, samples, participants)),
        (codes, referred_to(codes, audits, typed_codes)),
    ):
        for ids in in_batches(_ids(writer, table, table.c.id.in_(added_to(table, import_ids))), 20):
            writer.session().run(table.delete().where(table.c.id.in_(ids), ~used))


def referred_to(table: sa.Table, *ignored: sa.Table) -> sa.ColumnElement[bool]:
    """Whether a row of any other table, such as a picture or a second coding, needs this row."""
    return sa.or_(
        *(
            sa.exists().where(other.alias().c[column.name] == table.c.id)
            for other in SQLModel.metadata.sorted_tables
            if other not in (additions, *ignored)
            for column in other.columns
            if referenced_table(column) == table.name
        )
    )
