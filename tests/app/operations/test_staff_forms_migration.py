"""What release 0.1.0 stored of reasons, invitations and links for scripts is carried over."""

import pytest
import sqlalchemy as sa

from app.accounts.models import Invitation
from app.db.columns import table_of
from app.db.transactions import db
from app.exchange.models import ReadToken
from app.operations.migrations import migrate
from app.studies.models import Sample
from estimators.reasons import Reason
from tests.app.factories import rows
from tests.app.operations.contents import RELEASES
from tests.app.operations.test_migrations import open_release

SENTENCES = {
    Reason.NOT_JUDGED: "",
    Reason.TARGET_REACHED: "Coverage reached the target.",
    Reason.TARGET_ASSURED: "True coverage reached the target with probability 0.9.",
    Reason.STAGES_COLLECTED: "The first stage and its t* further lists were collected.",
    Reason.FIXED_NUMBER_COLLECTED: "The fixed number of lists was collected.",
    Reason.MAXIMUM_REACHED: "The maximum number of lists was reached.",
    Reason.CLOSED: "Closed by the researcher.",
    Reason.BELOW_MINIMUM: "Below the minimum number of lists.",
    Reason.BELOW_FIXED_NUMBER: "Below the fixed number of lists.",
    Reason.BELOW_TARGET: "Coverage is below the target.",
    Reason.NOT_YET_ASSURED: "Coverage is not yet assured to be at the target.",
    Reason.SECOND_STAGE: "In the second stage.",
    Reason.MOSTLY_SKIPPED: (
        "Most of its first participants skipped it, so it waits for the researcher."
    ),
    Reason.BACKLOG_AT_MAXIMUM: "At the maximum; coding its backlog may complete it.",
    Reason.FIRST_STAGE_UNCODED: "The first stage must be coded before t* is known.",
    Reason.BACKLOG_TOO_LARGE: (
        "Too many responses are unreviewed to tell whether more lists are needed."
    ),
    Reason.PROJECTED_TO_SUFFICE: (
        "It is projected to have enough lists, or very nearly, once its backlog is coded."
    ),
    Reason.HELD_DOWN_BY_BACKLOG: (
        "It was complete, and only unreviewed responses hold it below the target."
    ),
}


def test_each_stored_sentence_becomes_its_reason(empty, tmp_path):
    open_release(RELEASES / "0.1.0.sql", empty, tmp_path)
    with db.exclusive() as connection:
        tables = sa.MetaData()
        tables.reflect(connection, only=["sample"])
        concepts, samples = tables.tables["concept"], tables.tables["sample"]
        concept, sample = (connection.execute(t.select()).first() for t in (concepts, samples))
        for id_, sentence in enumerate(SENTENCES.values(), 1000):
            connection.execute(concepts.insert(), concept._asdict() | {"id": id_, "key": str(id_)})
            own = {"id": id_, "concept_id": id_, "reason": sentence, "stale_since": None}
            connection.execute(samples.insert(), sample._asdict() | own)
    migrate(empty.data)

    assert [each.reason for each in rows(Sample) if each.id >= 1000] == list(SENTENCES)
    with db.snapshot() as connection:
        indexes = {each["name"]: each for each in sa.inspect(connection).get_indexes("sample")}
    assert f"{db.engine.name}_where" in indexes["ix_sample_open"]["dialect_options"]


@pytest.mark.parametrize(("role", "kept"), [("owner", 1), ("coder", 0)])
def test_invitations_stay_and_only_links_that_no_longer_worked_go(empty, tmp_path, role, kept):
    open_release(RELEASES / "0.1.0.sql", empty, tmp_path)
    with db.exclusive() as connection:
        member = connection.execute(sa.text("SELECT * FROM membership")).first()
        connection.execute(sa.text("UPDATE membership SET role = :role"), {"role": role})
        link = {"study_id": member.study_id, "account_id": member.account_id}
        connection.execute(table_of(ReadToken).insert(), link | {"label": "R", "token_hash": "x"})
    migrate(empty.data)

    assert len(rows(ReadToken, token_hash="x")) == kept
    assert [invitation.account_id for invitation in rows(Invitation)] == [None]
