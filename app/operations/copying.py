"""Copies every row from one database to another with the same schema, of either kind."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from satura.progress import Progress

Rows = Sequence[Sequence[Any]]

_BATCH_ROWS = 5000
# A row of a job's file holds a megabyte.
_BATCH_BLOBS = 20


def data_tables(connection: sa.Connection) -> list[sa.Table]:
    """As they are in the database, which may be older than the models; parents first."""
    metadata = sa.MetaData()
    metadata.reflect(connection)
    return [table for table in metadata.sorted_tables if table.name != "alembic_version"]


def replace_rows(source: sa.Connection, target: sa.Connection, report: Progress) -> None:
    tables = data_tables(target)
    total = sum(source.scalar(sa.select(sa.func.count()).select_from(t)) or 0 for t in tables)
    done = 0
    for table in reversed(tables):
        target.execute(table.delete())
    insert = _insert_sqlite if target.dialect.name == "sqlite" else _insert_postgresql
    for table in tables:
        for rows in _read(source, table):
            insert(target, table, rows)
            done += len(rows)
            report(done / total)
    if target.dialect.name == "postgresql":
        _advance_sequences(target, tables)


def _read(source: sa.Connection, table: sa.Table) -> Iterator[Rows]:
    """Values in the form that SQLite stores, which PostgreSQL's COPY also accepts."""
    has_blobs = any(isinstance(column.type, sa.LargeBinary) for column in table.c)
    query = sa.select(*(_as_stored(column, source.dialect.name) for column in table.c))
    query = query.order_by(*table.primary_key)
    batched = query.execution_options(yield_per=_BATCH_BLOBS if has_blobs else _BATCH_ROWS)
    yield from source.execute(batched).partitions()


def _as_stored(column: sa.Column[Any], dialect: str) -> sa.ColumnElement[Any]:
    if dialect == "postgresql" and isinstance(column.type, sa.DateTime):
        return sa.func.to_char(column, "YYYY-MM-DD HH24:MI:SS.US")
    if isinstance(column.type, sa.JSON | sa.DateTime):
        return sa.cast(column, sa.Text)
    return column


def _names(target: sa.Connection, table: sa.Table) -> str:
    quote = target.dialect.identifier_preparer.quote_identifier
    return f"{quote(table.name)} ({', '.join(quote(column.name) for column in table.c)})"


def _insert_sqlite(target: sa.Connection, table: sa.Table, rows: Rows) -> None:
    places = ", ".join("?" * len(table.c))
    statement = f"INSERT INTO {_names(target, table)} VALUES ({places})"
    target.exec_driver_sql(statement, [tuple(row) for row in rows])


def _insert_postgresql(target: sa.Connection, table: sa.Table, rows: Rows) -> None:
    import psycopg

    statement = f"COPY {_names(target, table)} FROM STDIN"
    cursor: Any = target.connection.cursor()
    try:
        with cursor.copy(statement) as copy:
            for row in rows:
                copy.write_row(row)
    except psycopg.Error as error:
        raise sa.exc.DatabaseError(statement, None, error) from error


def _advance_sequences(target: sa.Connection, tables: Iterable[sa.Table]) -> None:
    """Never back, so that an id from before a restore does not come to mean another row."""
    for table in tables:
        if (column := table.autoincrement_column) is not None:
            sequence = sa.func.pg_get_serial_sequence(f'"{table.name}"', column.name)
            highest = sa.select(sa.func.max(column)).scalar_subquery()
            newest = sa.func.greatest(highest, sa.func.nextval(sequence))
            target.execute(sa.select(sa.func.setval(sequence, newest)))
