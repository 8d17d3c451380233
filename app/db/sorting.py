"""Alphabetical order and searching in SQL, the same on both databases."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles

from coding.words import unaccented


class _Unaccented(sa.FunctionElement[str]):
    type = sa.String()
    inherit_cache = True


@compiles(_Unaccented, "sqlite")
def _unaccented_in_sqlite(element: _Unaccented, compiler: Any, **options: Any) -> str:
    key = compiler.process(element.clauses, **options)
    # Calling Python takes the GIL, which plain ASCII is spared.
    return f"iif(length({key}) < length(CAST({key} AS BLOB)), unaccented({key}), {key})"


@compiles(_Unaccented, "postgresql")
def _unaccented_in_postgresql(element: _Unaccented, compiler: Any, **options: Any) -> str:
    key = compiler.process(element.clauses, **options)
    bare = f"regexp_replace(normalize({key}, NFD), '[\u0300-\u036f]', '', 'g')"
    return f"normalize({bare}, NFC)"


class _ByCodePoint(sa.FunctionElement[str]):
    """Compares as Python does, whatever collation the database was created with."""

    type = sa.String()
    inherit_cache = True


@compiles(_ByCodePoint)
def _by_code_point(element: _ByCodePoint, compiler: Any, **options: Any) -> str:
    collation = "BINARY" if compiler.dialect.name == "sqlite" else '"C"'
    return f"{compiler.process(element.clauses, **options)} COLLATE {collation}"


def alphabetically(key: sa.ColumnElement[str]) -> tuple[sa.ColumnElement[str], ...]:
    """What to order a column of folded names by, as `satura.ordering.alphabetical` would."""
    stored = key.table.c.get("unaccented_key")
    return _ByCodePoint(_Unaccented(key)) if stored is None else stored, _ByCodePoint(key)


def mentions(text: sa.ColumnElement[str], word: str) -> sa.ColumnElement[bool]:
    """Whether a column holds a folded word, with or without its accents."""
    return _Unaccented(text).icontains(unaccented(word), autoescape=True)
