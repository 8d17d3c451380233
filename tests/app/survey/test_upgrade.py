"""People who are in the middle of a study when release 0.1.0 is upgraded."""

import hashlib
import json

import pytest
import sqlalchemy as sa
from itsdangerous import URLSafeTimedSerializer

from app.db.transactions import db
from app.operations.migrations import migrate
from app.protocol.models import OwnText
from app.studies.models import Study, StudyChange
from app.survey.models import Participant
from app.web.factory import create_app
from tests.app.factories import rows
from tests.app.operations.conftest import empty  # noqa: F401
from tests.app.operations.contents import RELEASES
from tests.app.operations.test_migrations import open_release
from tests.app.survey.protocols import set_recruiter, stored_lists
from tests.app.survey.walker import Screen, Walker


def old_draft(page, token, *texts):
    return {
        "page": page,
        "revision": 1,
        "author": hashlib.sha256(token.encode()).hexdigest()[:16],
        "entries": [[text, 10, 20] for text in texts],
        "signals": {"duration_ms": 900, "away_ms": None},
    }


@pytest.fixture
def upgraded(empty, tmp_path):  # noqa: F811
    """One participant had typed in two tabs, and in another browser that knew only their id."""
    open_release(RELEASES / "0.1.0.sql", empty, tmp_path)
    drafts = [
        old_draft("0a", "mine", "barks", "wags"),
        old_draft("0b", "mine", "barks", "bites"),
        old_draft("0c", "guest", "howls"),
    ]
    with db.exclusive() as connection:
        for statement in (
            "DELETE FROM response WHERE listing_id = 1",
            "INSERT INTO owntext (id, study_id, key, text) "
            "VALUES (99, 1, 'earlier_draft', 'We will add it.')",
            "UPDATE listing SET state = 'expired', draft = :draft, shown_at = ended_at "
            "WHERE id = 1",
            "UPDATE participant SET token = 'mine', progress = 'active', finished_at = NULL "
            "WHERE id = 1",
        ):
            connection.execute(sa.text(statement), {"draft": json.dumps(drafts)})
    migrate(empty.data)
    return create_app(empty)


def test_their_personal_link_shows_their_drafts_and_takes_their_list(upgraded):
    browser = Walker(upgraded, cookies=True)
    screen = browser.open("/p/mine")
    assert screen.typed == ["wags", "barks", "bites", "howls"]
    assert browser.finish(browser.send(screen, *screen.typed)).ending == "finished"
    assert screen.typed in stored_lists()


def test_a_page_that_they_left_open_loses_nothing(upgraded):
    browser = Walker(upgraded, cookies=True)
    old_form = {"step": "concepts", "listing": 1, "page": "0b", "revision": 2, "replaces": ""}
    data = old_form | {"response": ["barks", "bites hard"]}
    screen = Screen(browser.client.post("/p/mine", data=data, follow_redirects=True))
    assert screen.typed == ["wags", "barks", "bites hard", "howls"]
    assert browser.visit("/p/mine").concept == screen.concept


def test_an_old_address_from_before_consent_admits_each_visitor_anew(app, study, new_browser):
    set_recruiter(study, "sona")
    signer = URLSafeTimedSerializer(app.config["SECRET_KEY"], salt="ticket shared")
    for survey_code in (None, None, "12"):
        browser = new_browser()
        ticket = signer.dumps([rows(Study)[0].link_token, survey_code, None, False])
        assert browser.send(browser.visit(f"/p/shared?t={ticket}")).step == "instructions"
    assert len(rows(Participant)) == 3
    assert new_browser().open(f"/p/shared?t={ticket}").step == "instructions"


def test_a_studys_outdated_notice_is_kept_in_its_log(upgraded):
    assert not rows(OwnText, key="earlier_draft")
    assert any(each.description.endswith("read: We will add it.") for each in rows(StudyChange))
