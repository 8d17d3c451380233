"""Stored keys follow the wider rule for when two texts are the same.

Rows that the rule would make one stay apart, unless one is a phrase that nobody has worked on.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import count
from typing import Any

import sqlalchemy as sa
from alembic import op

from coding.normalise import fold
from coding.words import unaccented

revision = "0008"
down_revision = "0007"

MAX_PHRASE_LENGTH = 600


def upgrade() -> None:
    (schema := sa.MetaData()).reflect(op.get_bind())
    tables = schema.tables
    _rekey_names(tables["study_group"], "name")
    _rekey_names(tables["concept"], "label")
    _rekey_codes(tables["code"], tables["studychange"])
    _rekey_phrases(schema)
    for row in _rows(sa.select(*tables["primer"].c["id", "phrase"])):
        if fold(row.phrase) != row.phrase:
            _update(tables["primer"], row.id, phrase=fold(row.phrase))


def _rows(query: sa.Select[Any]) -> list[Any]:
    return list(op.get_bind().execute(query))


def _update(table: sa.Table, id_: int, **values: Any) -> None:
    op.execute(table.update().where(table.c.id == id_).values(values))


def _by_new_key(rows: Iterable[Any]) -> dict[tuple[int, str], list[Any]]:
    """Each row has an owner, a text and its present key. One that has the new key comes first."""
    found = defaultdict(list)
    for row in rows:
        found[row.owner, fold(row.text)[:MAX_PHRASE_LENGTH]].append(row)
    for (_, key), same in found.items():
        same.sort(key=lambda row: (row.key != key, row.id))
    return found


def _keyed(table: sa.Table, text: str) -> list[Any]:
    columns = table.c.id, table.c.study_id.label("owner"), table.c[text].label("text"), table.c.key
    return _rows(sa.select(*columns).where(table.c.key.is_not(None)))


def _rekey_names(table: sa.Table, text: str) -> None:
    """Participants see these names, so a namesake keeps both its name and its old key."""
    for (_, key), (row, *_) in _by_new_key(_keyed(table, text)).items():
        if row.key != key:
            sorting = {"unaccented_key": unaccented(key)} if "unaccented_key" in table.c else {}
            _update(table, row.id, key=key, **sorting)


def _rekey_codes(codes: sa.Table, changes: sa.Table) -> None:
    """A namesake is numbered, so that it stays a code of its own in exports too."""
    found = _by_new_key(_keyed(codes, "label"))
    taken, now = set(found), datetime.now(UTC)
    for (study_id, key), (first, *namesakes) in found.items():
        for row in namesakes:
            labels = (f"{row.text} ({number})" for number in count(2))
            label = next(each for each in labels if (study_id, fold(each)) not in taken)
            taken.add((study_id, fold(label)))
            _update(codes, row.id, label=label, key=fold(label))
            told = f"The code “{row.text}” is now “{label}”, to keep it apart from “{first.text}”."
            op.execute(changes.insert().values(study_id=study_id, at=now, description=told))
        if first.key != key:
            _update(codes, first.id, key=key)


def _rekey_phrases(schema: sa.MetaData) -> None:
    phrases, responses, samples, claims = map(
        schema.tables.__getitem__, ("phrase", "response", "sample", "claim")
    )
    worked_on = {
        phrase_id
        for table in schema.tables.values()
        if "phrase_id" in table.c and table not in (responses, claims)
        for (phrase_id,) in _rows(sa.select(table.c.phrase_id).distinct())
    }
    names = phrases.c.concept_id.label("owner"), phrases.c.text.label("key")
    rows = _rows(sa.select(*phrases.c["id", "text", "decision_id"], *names))
    changed = set()
    for (concept_id, key), same in _by_new_key(rows).items():
        first, *others = sorted(same, key=lambda row: row.id not in worked_on)
        for row in (row for row in others if row.id not in worked_on):
            moved = responses.update().where(responses.c.phrase_id == row.id)
            op.execute(moved.values(phrase_id=first.id, decision_id=first.decision_id))
            op.execute(claims.delete().where(claims.c.phrase_id == row.id))
            op.execute(phrases.delete().where(phrases.c.id == row.id))
            changed.add(concept_id)
        if first.text != key:
            _update(phrases, first.id, text=key)
    for concept_id in changed:
        stale = samples.update().where(samples.c.concept_id == concept_id)
        op.execute(
            stale.values(data_version=samples.c.data_version + 1, stale_since=datetime.now(UTC))
        )
