from playwright.sync_api import expect

from tests.app.accessibility import assert_accessible
from tests.app.analysis.test_views import filled_study
from tests.app.exchange.studies import load
from tests.app.factories import make_study
from tests.satura.analysis.invented import as_csv, two_groups


def test_a_researcher_runs_an_analysis_and_saves_its_figure(new_page, owner):
    study = filled_study(owner)
    page = new_page(owner)
    page.goto(f"/studies/{study.id}/analysis")
    assert_accessible(page)
    page.get_by_role("button", name="Run: Agreement probability").click()
    figure = page.get_by_role("img", name="Agreement probability of each concept")
    expect(figure).not_to_have_js_property("naturalWidth", 0, timeout=60_000)
    page.get_by_text("Settings", exact=True).click()
    assert_accessible(page)
    with page.expect_download() as saved:
        page.get_by_role("link", name="SVG: Agreement probability of each concept").click()
    assert "freedom" in saved.value.path().read_text("utf-8")


def test_the_tests_of_groups_show_their_p_values_without_scrolling(new_page, owner):
    text = as_csv(two_groups(lists=3)).replace("blind", "congenitally blind adults")
    load(study := make_study(owner, []), text)
    page = new_page(owner, viewport={"width": 1280, "height": 800})
    for name in ("compare", "anova"):
        page.goto(f"/studies/{study.id}/analysis/{name}")
        page.locator("form details").evaluate("details => details.open = true")
        page.get_by_label("Permutations").fill("19")
        page.get_by_role("button", name="Run").click()
        tables = page.locator(".analysis-table")
        expect(tables.last).to_be_visible(timeout=60_000)
        page.wait_for_load_state()
        assert set(tables.evaluate_all("all => all.map(t => t.scrollWidth - t.clientWidth)")) == {0}
