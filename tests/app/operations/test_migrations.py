import shutil

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlmodel import SQLModel

from app.accounts.services import authenticate
from app.db.transactions import Database, db
from app.operations import schema
from app.operations.copying import data_tables, replace_rows
from app.operations.migrations import connect_to_existing, migrate
from app.operations.restoring import restore
from app.operations.services import connect
from app.review.reliability.comparison import reliability_sentence
from app.settings import sqlite_url
from app.studies.models import Sample, Study
from app.survey.models import Response
from satura.errors import InputError
from tests.app import factories
from tests.app.operations.contents import RELEASES, all_rows, unpack_release
from tests.app.operations.store_release import LISTS

STORED = sorted(RELEASES.glob("*.sql"))
LATER_MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "later", {previous!r}

def upgrade():
    with op.batch_alter_table("study") as study:
        study.add_column(sa.Column("note", sa.String(), nullable=False, server_default=""))
        study.alter_column("name", nullable=True)
    {then}
"""


def open_release(dump, settings, tmp_path):
    """Give an empty database the schema and the rows that a release left."""
    connect(settings)
    stored = Database()
    stored.open(sqlite_url(unpack_release(dump, tmp_path / "release.db")))
    with stored.snapshot() as source, db.exclusive() as target:
        schema.upgrade(target, schema.revision_of(source))
        replace_rows(source, target, lambda share: None)
    stored.engine.dispose()


@pytest.fixture
def add_migration(empty, tmp_path, monkeypatch):
    """Starts from the first release's data. Calling it adds a migration to this version's."""
    open_release(STORED[0], empty, tmp_path)
    migrate(tmp_path / "earlier")

    def add(then="pass"):
        scripts = shutil.copytree(schema.SCRIPTS, tmp_path / "alembic")
        text = LATER_MIGRATION.format(previous=schema.latest_revision(), then=then)
        (scripts / "versions" / "later.py").write_text(text)
        monkeypatch.setattr(schema, "SCRIPTS", scripts)

    return add


def study_columns():
    return [column["name"] for column in sa.inspect(db.engine).get_columns("study")]


def test_the_migrations_build_what_the_models_describe(database):
    with db.snapshot() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, SQLModel.metadata) == []
        if db.is_sqlite:
            # Alembic does not compare this, and a batch migration drops it unless told.
            counted = "SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCREMENT%'"
            assert set(connection.exec_driver_sql(counted).scalars()) == {
                name
                for name, table in SQLModel.metadata.tables.items()
                if table.kwargs.get("sqlite_autoincrement")
            }


@pytest.mark.parametrize("dump", STORED, ids=lambda dump: dump.stem)
def test_a_released_database_opens_with_its_data_and_takes_more(dump, empty, tmp_path):
    open_release(dump, empty, tmp_path)
    migrate(empty.data)

    assert authenticate("owner@example.org", factories.PASSWORD).is_server_owner
    assert [each.text for each in factories.rows(Response)] == [t for ts in LISTS for t in ts]
    [sample] = factories.rows(Sample, T=3)
    assert (sample.S_obs, sample.U, sample.Q1, sample.Q2, sample.used) == (6, 7, 5, 1, 4)
    assert all_rows()["job"][0].arguments == {"rows": [1, None]}
    assert all_rows()["jobchunk"][0].content == b"\0\xff\\\n"
    [study] = factories.rows(Study)
    factories.add_list(study, "dog", ["barks"], "blind")
    assert factories.rows(Response)[-1].decision_id == factories.rows(Response)[0].decision_id


def test_a_released_database_keeps_its_ratings_and_how_people_came(empty, tmp_path):
    open_release(STORED[0], empty, tmp_path)
    with db.exclusive() as connection:
        for statement in (
            "INSERT INTO rating (concept_id, scale, value) SELECT id, 'size', 2 FROM concept",
            "DELETE FROM recruit",
        ):
            connection.exec_driver_sql(statement)
    migrate(empty.data)
    stored = all_rows()
    assert {(r.study_id, r.concept, r.value) for r in stored["rating"]} == {
        (concept.study_id, concept.label, 2) for concept in stored["concept"]
    }
    assert {each.recruiter for each in stored["participant"]} == {"open"}


def test_a_released_databases_second_codings_are_final_and_not_called_random(empty, tmp_path):
    open_release(STORED[0], empty, tmp_path)
    with db.exclusive() as connection:
        for statement in (
            "INSERT INTO action (id, study_id, account_id, at, kind, details) "
            "SELECT 99, study_id, 2, at, 'recode', details FROM action WHERE id = 1",
            "INSERT INTO recoding (id, study_id, phrase_id, account_id, action_id) "
            "VALUES (1, 1, 1, 2, 99), (2, 1, 2, 2, NULL)",
            "INSERT INTO recodingpart (recoding_id, code_id) VALUES (1, 1)",
        ):
            connection.exec_driver_sql(statement)
    migrate(empty.data)
    with db.read() as session:
        said = reliability_sentence(session, 1)
    assert "agreement was 100.0%" in said and "not a random sample, because 1 more" in said
    assert not any(each.provisional for each in all_rows()["recoding"])


def test_a_released_database_has_the_tables_that_its_migrations_build(tmp_path):
    """A released migration must never be edited."""
    for dump in STORED:
        stored, built = Database(), Database()
        stored.open(sqlite_url(unpack_release(dump, tmp_path / f"{dump.stem}.db")))
        built.open(sqlite_url(tmp_path / f"{dump.stem}-built.db"))
        with stored.snapshot() as old, built.exclusive() as new:
            schema.upgrade(new, schema.revision_of(old))
            shapes = [{t.name: t.c.keys() for t in data_tables(each)} for each in (old, new)]
        assert shapes[0] == shapes[1]


def test_a_later_migration_keeps_every_row_and_is_preceded_by_a_backup(add_migration, empty):
    before = all_rows()
    add_migration()
    migrate(empty.data)
    assert "note" in study_columns()
    assert all_rows() == before

    migrate(empty.data)
    [backup] = (empty.data / "backups").iterdir()
    db.open(sqlite_url(backup))
    assert "note" not in study_columns()
    assert all_rows() == before


def test_a_failed_migration_changes_nothing(add_migration, empty):
    before = all_rows()
    add_migration(then="op.execute('DELETE FROM response'); op.execute('SELECT * FROM missing')")
    with pytest.raises(InputError, match="missing"):
        migrate(empty.data)
    assert "note" not in study_columns()
    assert all_rows() == before


def test_a_process_that_does_not_migrate_refuses_an_older_database(add_migration, empty):
    add_migration()
    with pytest.raises(InputError, match="Run `satura migrate`"):
        connect_to_existing(empty)


def test_a_database_from_a_newer_version_is_refused(add_migration, empty):
    with db.write() as session:
        session.run(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    for attempt in (lambda: migrate(empty.data), lambda: connect_to_existing(empty)):
        with pytest.raises(InputError, match=r"newer version of Satura .* Upgrade Satura"):
            attempt()
    assert not (empty.data / "backups").exists()


def test_a_withdrawal_from_the_first_release_outlasts_a_restore(empty, tmp_path):
    open_release(STORED[0], empty, tmp_path)
    with db.write() as session:
        session.run(sa.text("UPDATE participant SET progress = 'withdrawn' WHERE id = 1"))
    migrate(empty.data)
    restored = restore(unpack_release(STORED[0], tmp_path / "earlier.db"), empty.data)
    assert restored.reapplied == {"withdrawal": 1}
    assert [each.text for each in factories.rows(Response)] == [t for ts in LISTS[1:] for t in ts]
