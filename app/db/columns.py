"""The kinds of column that the features' models share."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from sqlmodel import Field, SQLModel

# Named constraints are what lets a later migration alter a SQLite table.
SQLModel.metadata.naming_convention = {
    "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    "fk": "fk_%(table_name)s_%(column_0_name)s",
    "pk": "pk_%(table_name)s",
}

# For rows that caches, logs or open pages remember by id: SQLite would hand a deleted id out again.
IDS_NEVER_REUSED = {"sqlite_autoincrement": True}


def now() -> datetime:
    return datetime.now(UTC)


def sort_key() -> Any:
    """Text that is ordered as Python orders it, whatever the database's collation."""
    kind = sa.String().with_variant(sa.String(collation="C"), "postgresql")
    return Field(sa_column=sa.Column(kind, nullable=False))


def table_of(model: type[Any]) -> sa.Table:
    """A model's table, for bulk and hot-path statements that have no use for objects."""
    return model.__table__


def primary_key() -> Any:
    return Field(default=None, primary_key=True)


def belongs_to(table: str, *, index: bool = True) -> Any:
    """A required parent, with which the row is deleted."""
    return Field(foreign_key=f"{table}.id", ondelete="CASCADE", index=index)


def may_belong_to(table: str) -> Any:
    return Field(default=None, foreign_key=f"{table}.id", ondelete="CASCADE", index=True)


def refers_to(table: str) -> Any:
    """An optional reference that the row outlives."""
    return Field(default=None, foreign_key=f"{table}.id", ondelete="SET NULL", index=True)


def points_at(table: str) -> Any:
    """An optional reference with no constraint, since one would make the tables a cycle."""
    return Field(default=None, sa_column_kwargs={"info": {"references": table}})


def one_of(choices: type[StrEnum], default: Any = ..., **options: Any) -> Any:
    """Stored as plain text, so that a new choice needs no migration."""
    kind: Any = sa.Enum(
        choices, native_enum=False, length=32, values_callable=lambda _: [*map(str, choices)]
    )
    return Field(default=default, sa_type=kind, **options)


def json_value(factory: Any = dict) -> Any:
    return Field(default_factory=factory, sa_type=sa.JSON)


def created() -> Any:
    return Field(default_factory=now)


def partial_index(name: str, *columns: str, where: str, unique: bool = False) -> sa.Index:
    condition = sa.text(where)
    return sa.Index(
        name, *columns, unique=unique, sqlite_where=condition, postgresql_where=condition
    )
