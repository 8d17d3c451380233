from playwright.sync_api import expect

from tests.app.accessibility import assert_accessible
from tests.app.factories import make_study, sample_of
from tests.satura.reading.examples import SAMPLES


def test_a_researcher_imports_a_pilot_archives_the_study_and_restores_it(new_page, owner, tmp_path):
    study, page = make_study(owner), new_page(owner)
    page.goto(f"/studies/{study.id}/data/imports")
    assert_accessible(page)
    page.get_by_label("File").first.set_input_files(SAMPLES / "excel_spanish.csv")
    page.get_by_role("button", name="Preview responses").click()
    page.wait_for_url("**/preview/*")
    expect(page.get_by_label("Sujeto")).to_have_value("participant")
    assert_accessible(page)
    page.get_by_label("Already coded").check()
    page.get_by_role("button", name="Import").click()
    page.get_by_text("Imported 28 responses").wait_for()
    assert sample_of(study, "piña").S_obs == 8

    page.goto(f"/studies/{study.id}/data/links")
    page.get_by_label("What the link is for").fill("R script")
    with page.expect_navigation():
        page.get_by_role("button", name="Create a link").click()
    assert "dulce" in page.request.get(page.get_by_label("Address").input_value()).text()
    assert_accessible(page)

    with page.expect_navigation():
        page.get_by_role("link", name="Download").click()
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Archive").click()
    expect(page.get_by_role("link", name="Download study-archive.zip")).to_be_visible()
    download.value.save_as(tmp_path / "archive.zip")
    page.goto("/studies/restore")
    assert_accessible(page)
    page.get_by_label("File").set_input_files(tmp_path / "archive.zip")
    page.get_by_role("button", name="Restore").click()
    page.get_by_text("“Test study (restored)” is restored").wait_for()
