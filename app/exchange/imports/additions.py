"""Adds the groups, concepts and codes that an import needs, and remembers them for its removal."""

from collections.abc import Iterable

import sqlalchemy as sa

from app.db.transactions import Session, in_batches
from app.exchange.imports.plan import Plan
from app.exchange.imports.staging import ImportWriter
from app.exchange.models import additions
from app.review.decisions.log import codes_for
from app.review.models import codes
from app.studies.models import concepts, groups, samples
from app.studies.services import add_concepts, add_group
from coding.normalise import fold


def ids_by_key(session: Session, table: sa.Table, study_id: int) -> dict[str, int]:
    found = sa.select(*table.c["key", "id"]).filter_by(study_id=study_id)
    return dict(session.run(found).all())


def add_samples(writer: ImportWriter, plan: Plan) -> None:
    """New samples stay out of the worker's sight, and so of assignment, until the import ends."""
    session, study_id = writer.session(), writer.study_id
    before = {table: _last_id(session, table) for table in (groups, concepts, samples)}
    for name in plan.new_groups:
        add_group(session, study_id, name)
    add_concepts(session, study_id, plan.new_concepts)
    new_samples = (samples.c.study_id == study_id) & (samples.c.id > before.pop(samples))
    session.run(samples.update().where(new_samples).values(stale_since=None))
    for table, last_id in before.items():
        new = sa.select(table.c.id).where(table.c.study_id == study_id, table.c.id > last_id)
        _remember(writer, session, table, session.run(new).scalars())


def add_codes(writer: ImportWriter, labels: Iterable[str]) -> dict[str, int]:
    """Each label's code id."""
    ids: dict[str, int] = {}
    for batch in in_batches(labels):
        session = writer.session()
        last_id = _last_id(session, codes)
        found = codes_for(session, writer.study_id, batch)
        ids |= {label: found[fold(label)].id for label in batch}
        _remember(writer, session, codes, (code.id for code in found.values() if code.id > last_id))
        session.expunge_all()
    return ids


def _last_id(session: Session, table: sa.Table) -> int:
    return session.run(sa.select(sa.func.max(table.c.id))).scalar() or 0


def _remember(writer: ImportWriter, session: Session, table: sa.Table, ids: Iterable[int]) -> None:
    rows = [{"data_import_id": writer.record.id, f"{table.name}_id": id_} for id_ in ids]
    session.run(additions.insert(), rows)
