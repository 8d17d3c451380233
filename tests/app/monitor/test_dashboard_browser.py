import pytest
from playwright.sync_api import expect

from tests.app.accessibility import assert_accessible
from tests.app.factories import add_list, code_phrases, make_account, make_study, sample_of
from tests.app.html_forms import open_form

REFRESH_MS = 3000


@pytest.fixture
def study(owner):
    concepts = ["dog", "Geschwindigkeitsbegrenzung (traffic)"]
    study = make_study(owner, concepts, ["congenitally blind", "sighted"], min_lists=2)
    for extra in ("wags", "bites", "fetches"):
        add_list(study, "dog", ["barks", "furry", extra], "sighted")
    code_phrases(study)
    return study


@pytest.fixture
def page(new_page, study):
    """A researcher's dashboard, on a clock that the test can move on."""
    page = new_page(
        make_account("ann", study, "researcher"), viewport={"width": 360, "height": 740}
    )
    page.clock.install()
    page.goto(f"/studies/{study.id}/progress")
    return page


def expect_soon(page, locator):
    page.clock.fast_forward(REFRESH_MS)
    expect(locator).to_be_visible()


def test_the_status_and_its_buttons_follow_a_colleague(client, page, study):
    for pressed, status, offered in [("Close", "closed", "Reopen"), ("Reopen", "live", "Pause")]:
        open_form(client, f"/studies/{study.id}/progress", pressed).send()
        expect_soon(page, page.get_by_role("heading", name=f"Progress {status}"))
        expect(page.get_by_role("button", name=offered)).to_be_visible()
        expect(page.get_by_text("The link to hand out")).to_have_count(int(status == "live"))
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_role("button", name="Resume")).to_be_visible()


def test_a_page_that_stops_updating_says_why(client, page, study):
    page.context.set_offline(True)
    expect_soon(page, page.get_by_text("The server does not answer"))
    page.context.set_offline(False)
    open_form(client, f"/studies/{study.id}/team", "Remove").send("Remove")
    expect_soon(page, page.get_by_text("You no longer have access to this page"))
    expect(page.get_by_text("The server does not answer")).to_be_hidden()
    page.context.clear_cookies()
    expect_soon(page, page.get_by_text("You are signed out"))


def test_coverage_and_its_figure_fit_on_a_phone(page, study):
    def assert_on_screen(locator):
        box = locator.bounding_box()
        assert box["x"] >= 0 and box["x"] + box["width"] <= 360

    dog = sample_of(study, "dog", "sighted")
    page.reload()
    assert_accessible(page)
    expect(page.get_by_role("cell", name="0.66").locator("svg")).to_be_visible()
    for cell in page.locator("#samples :is(th, td)").all():
        assert_on_screen(cell)
    page.goto(f"/studies/{study.id}/progress/{dog.id}")
    assert_on_screen(page.get_by_role("img", name="Coverage after each list"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
