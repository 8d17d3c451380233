"""Copies an archive's records into the database, giving each a new id."""

import secrets
from typing import Any

import sqlalchemy as sa

from app.accounts.models import Account
from app.db.transactions import Session, in_batches
from app.exchange.archive.contents import (
    ARCHIVED,
    archived_columns,
    archived_tables,
    referenced_table,
)
from app.exchange.archive.upgrading import Records
from app.exchange.imports.staging import ImportWriter, insert_rows
from app.studies.models import studies
from satura.errors import InputError
from satura.progress import Progress, part_of

Row = dict[str, Any]

MAX_CODERS = 500


class Copier:
    """Inserts each table's rows, then fills in the references to rows that came later."""

    def __init__(self, records: Records, writer: ImportWriter, old_study_id: int) -> None:
        self.records, self.writer = records, writer
        self.new_ids: dict[str, dict[int, int]] = {"study": {old_study_id: writer.study_id}}
        self.accounts: dict[int, int] = {}

    def copy_all(self, progress: Progress) -> None:
        tables = [table for table in archived_tables() if table is not studies]
        later = {
            table: self._forward_columns(table, tables[at:]) for at, table in enumerate(tables)
        }
        passes = [(self._insert, t) for t in tables] + [(self._link, t) for t in tables if later[t]]
        sizes = [self.records.sizes[table.name] + 1 for _, table in passes]
        for at, (run, table) in enumerate(passes):
            start, end = (sum(sizes[:upto]) / sum(sizes) for upto in (at, at + 1))
            self.new_ids.setdefault(table.name, {})
            for batch in in_batches(self.records.rows(table, part_of(progress, start, end))):
                try:
                    run(table, batch, later[table])
                except KeyError as error:
                    raise InputError(
                        f"The archive is damaged: {table.name} refers to a missing record."
                    ) from error

    @staticmethod
    def _forward_columns(table: sa.Table, not_yet: list[sa.Table]) -> list[sa.Column[Any]]:
        names = {each.name for each in not_yet}
        return [
            column
            for column in archived_columns(table)
            if referenced_table(column) in names or isinstance(column.type, sa.JSON)
        ]

    def _insert(self, table: sa.Table, rows: list[Row], later: list[sa.Column[Any]]) -> None:
        session = self.writer.session()
        for column in table.columns:
            if (parent := referenced_table(column)) and column.name in rows[0]:
                for row in rows:
                    old = None if column in later else row[column.name]
                    row[column.name] = None if old is None else self._new_id(session, parent, old)
        if "id" in table.c:
            old_ids = [row.pop("id") for row in rows]
            ids = insert_rows(session, table.insert(), rows)
            self.new_ids[table.name] |= zip(old_ids, ids, strict=True)
        else:
            session.run(table.insert(), rows)

    def _link(self, table: sa.Table, rows: list[Row], later: list[sa.Column[Any]]) -> None:
        [key] = table.primary_key
        own_ids = self.new_ids[referenced_table(key) or table.name]
        for column in later:
            parent = referenced_table(column)
            relink = self.new_ids[parent].__getitem__ if parent else self._relink_json
            changes = [
                {"row": own_ids[row[key.name]], column.name: relink(row[column.name])}
                for row in rows
                if row.get(column.name) is not None
            ]
            self.writer.session().run(table.update().where(key == sa.bindparam("row")), changes)

    def _relink_json(self, value: Any, key: str = "") -> Any:
        """Ids sit under keys that end in `<table>_id` or `<table>_ids`."""
        if isinstance(value, dict):
            return {name: self._relink_json(inner, name) for name, inner in value.items()}
        if isinstance(value, list):
            return [self._relink_json(inner, key) for inner in value]
        if isinstance(value, int) and key.endswith(("_id", "_ids")):
            named = [
                table
                for table in self.new_ids
                if f"_{key.rpartition('_')[0]}".endswith(f"_{table}")
            ]
            return self.new_ids[max(named, key=len)].get(value) if named else None
        return value

    def _new_id(self, session: Session, table: str, old_id: int) -> int | None:
        if table != "account":
            return self.new_ids[table][old_id] if table in ARCHIVED else None
        if old_id not in self.accounts:
            self.accounts[old_id] = _stand_in(session, old_id, len(self.accounts))
        return self.accounts[old_id]


def _stand_in(session: Session, number: int, made: int) -> int:
    """An account that nobody can sign in to, so that the log still tells coders apart."""
    if made >= MAX_CODERS:
        raise InputError(f"The archive names more than the limit of {MAX_CODERS} coders.")
    account = Account(
        email=f"{secrets.token_hex(12)}@archive.invalid",
        name=f"Coder {number} (archived)",
        password_hash="",
        session_token=secrets.token_urlsafe(),
    )
    session.add(account)
    session.flush()
    return account.id
