"""Fills in what a study had left blank, and blanks it again when the import is removed."""

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from app.db.transactions import Session, in_batches
from app.exchange.models import additions
from app.review.models import codes
from app.studies.models import concepts, groups
from app.studies.services import DEFAULT_GROUP
from coding.normalise import fold

# The column that an import may fill in, and its blank value.
_BLANKS = {concepts: ("category", ""), codes: ("definition", ""), groups: ("name", DEFAULT_GROUP)}


def fill_in(session: Session, import_id: int, table: sa.Table, values: Mapping[int, str]) -> None:
    """Give each row its value, by id, unless it has one by now."""
    name, blank = _BLANKS[table]
    for batch in in_batches(values):
        still_blank = sa.select(table.c.id).where(table.c.id.in_(batch), table.c[name] == blank)
        filled = {id_: values[id_] for id_ in session.run(still_blank).scalars()}
        _set(session, table, filled)
        session.run(
            additions.insert().values(data_import_id=import_id),
            [{f"{table.name}_id": id_, "filled_in": value} for id_, value in filled.items()],
        )


def blank_again(session: Session, import_ids: list[int], table: sa.Table) -> None:
    """Except where someone has changed the value since."""
    name, blank = _BLANKS[table]
    unchanged = sa.select(table.c.id).join_from(table, additions)
    unchanged = unchanged.where(
        additions.c.data_import_id.in_(import_ids), additions.c.filled_in == table.c[name]
    )
    _set(session, table, dict.fromkeys(session.run(unchanged).scalars(), blank))


def _set(session: Session, table: sa.Table, values: Mapping[int, str]) -> None:
    rows: list[dict[str, Any]] = [
        {"row": id_, _BLANKS[table][0]: value} | ({"key": fold(value)} if table is groups else {})
        for id_, value in values.items()
    ]
    session.run(table.update().where(table.c.id == sa.bindparam("row")), rows)
