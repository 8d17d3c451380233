"""A list sent from a page that is newer than the restored backup is never acknowledged."""

import pytest
from playwright.sync_api import expect

from app.operations.backups import back_up
from app.operations.restoring import restore
from tests.app.factories import make_study, settle
from tests.app.survey.browsing import expect_boxes, go_on, slow, start, type_and_save
from tests.app.survey.protocols import stored_lists
from tests.app.survey.walker import Walker


@pytest.fixture
def study(owner):
    return make_study(owner)


@pytest.fixture
def backup(tmp_path):
    return tmp_path / "backup.db"


@pytest.mark.parametrize("backed_up", ["before consent", "during the first list"])
def test_the_page_keeps_the_list_and_says_so(database, new_page, study, backup, backed_up):
    if backed_up == "before consent":
        back_up(backup)
    page = start(slow(new_page()), f"/s/{study.link_token}")
    if not backup.exists():
        back_up(backup)
    type_and_save(page, "first\n")
    go_on(page)
    type_and_save(page, "second\n")
    settle()
    restore(backup, database.data)

    page.get_by_role("button", name="Next").press("Enter")
    expect(page.locator("#error")).to_contain_text("could not be saved")
    expect_boxes(page, "second")
    assert not any(stored_lists())


def test_so_does_a_page_without_a_script(database, app, study, backup):
    walker = Walker(app)
    first = walker.start(study)
    back_up(backup)
    second = walker.send(first, "first")
    settle()
    restore(backup, database.data)
    told = walker.send(second, "my second list")
    assert told.status == 409 and "my second list" in told.html and not any(stored_lists())
