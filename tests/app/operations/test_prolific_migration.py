import pytest
import sqlalchemy as sa

from app.db.transactions import db
from app.operations.migrations import migrate
from app.recruiters.models import Connection
from tests.app.factories import rows
from tests.app.operations.contents import RELEASES
from tests.app.operations.test_migrations import open_release


@pytest.mark.parametrize(("status", "is_followed"), [("live", True), ("closed", False)])
def test_satura_s_own_pause_is_remembered(empty, tmp_path, status, is_followed):
    open_release(RELEASES / "0.1.0.sql", empty, tmp_path)
    with db.exclusive() as connection:
        connection.execute(sa.text("UPDATE study SET status = :status"), {"status": status})
        study_id = connection.scalar(sa.text("SELECT min(id) FROM study"))
        table = sa.Table("recruiter_connection", sa.MetaData(), autoload_with=connection)
        access = {"recruiter": "prolific", "token": "", "remote_id": "abc1", "school": ""}
        state = {"auto_pause": True, "paused_by_us": True, "failures": 0, "error": ""}
        connection.execute(table.delete())
        connection.execute(table.insert(), {"study_id": study_id} | access | state)
    migrate(empty.data)
    [stored] = rows(Connection)
    assert (stored.paused_studies, stored.auto_pause) == (["abc1"], is_followed)
