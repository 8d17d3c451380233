import pytest
import sqlalchemy as sa

from app.db.transactions import db
from app.operations.migrations import migrate
from app.studies.models import Study
from tests.app.factories import rows
from tests.app.operations.contents import RELEASES
from tests.app.operations.test_migrations import open_release


@pytest.mark.parametrize(
    ("status", "recruiter", "in_rounds"),
    [("draft", "prolific", True), ("live", "prolific", False), ("draft", "sona", False)],
)
def test_only_a_draft_at_a_paid_recruiter_goes_over_to_rounds(
    empty, tmp_path, status, recruiter, in_rounds
):
    open_release(RELEASES / "0.1.0.sql", empty, tmp_path)
    with db.exclusive() as connection:
        (schema := sa.MetaData()).reflect(connection, only=["study", "recruiting"])
        study, recruiting = schema.tables["study"], schema.tables["recruiting"]
        blank = dict.fromkeys(recruiting.c.keys(), "")
        connection.execute(study.update().values(status=status))
        connection.execute(recruiting.delete())
        chosen = {"id": 1, "study_id": 1, "recruiter": recruiter}
        connection.execute(recruiting.insert().values(blank | chosen))
    migrate(tmp_path)
    assert rows(Study)[0].in_rounds is in_rounds
