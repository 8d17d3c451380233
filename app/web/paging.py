"""One page of a long table."""

from collections.abc import Sequence
from math import ceil
from typing import Any, NamedTuple

import sqlalchemy as sa
from flask import request, url_for

from app.db.transactions import Session

PAGE_SIZE = 50


class Page(NamedTuple):
    rows: Sequence[Any]
    number: int
    has_next: bool


def requested_page(session: Session, query: sa.Select[Any], size: int = PAGE_SIZE) -> Page:
    """The page that `?page=` names, or the last one if the table has become shorter.

    Only then are the rows counted, so a long table costs no more than a short one.
    """
    number = min(max(request.args.get("page", 1, type=int), 1), 1_000_000)
    page = _page(session, query, size, number)
    if page.rows or number == 1:
        return page
    count = sa.select(sa.func.count()).select_from(query.order_by(None).subquery())
    return _page(session, query, size, ceil(session.run(count).scalar_one() / size) or 1)


def _page(session: Session, query: sa.Select[Any], size: int, number: int) -> Page:
    rows = session.run(query.offset((number - 1) * size).limit(size + 1)).all()
    return Page(rows[:size], number, len(rows) > size)


def url_with(**changes: object) -> str:
    """The current page's URL with some of its query changed; None removes a parameter."""
    query = {name: value for name, value in request.args.items() if not name.startswith("_")}
    query.pop("endpoint", None)
    values: dict[str, Any] = query | changes | (request.view_args or {})
    return url_for(request.endpoint or "", **values)
