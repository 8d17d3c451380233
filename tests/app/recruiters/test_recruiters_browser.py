import csv
from pathlib import Path

import pytest
from playwright.sync_api import expect

from app.survey.models import Participant
from tests.app.accessibility import assert_accessible
from tests.app.factories import make_study, rows, wait_until
from tests.app.recruiters.mock import TOKEN
from tests.app.survey.browsing import go_on

SONA_URL = f"https://uni.sona-systems.com/x?experiment_id=7&credit_token={TOKEN}"


@pytest.fixture
def study(owner):
    return make_study(owner, ["dog"])


@pytest.fixture
def choose(new_page, owner, study):
    def choose(recruiter, fields=None):
        page = new_page(owner)
        page.goto(f"/studies/{study.id}/recruiting")
        page.get_by_role("radio", name=recruiter, exact=True).check()
        for label, value in (fields or {}).items():
            page.get_by_label(label, exact=True).fill(value)
        with page.expect_navigation():
            page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("The recruiting settings are saved.")).to_be_visible()
        return page

    return choose


@pytest.fixture
def page(new_page, site):
    """A participant's browser. Whatever leaves the site is answered here, and goes nowhere."""
    page = new_page()
    page.route(lambda url: not url.startswith(site), lambda route: route.fulfill(body="Back"))
    return page


def take_part(page, url=None):
    if url:
        page.goto(url)
    go_on(page), go_on(page)
    page.keyboard.type("barks")
    go_on(page)
    expect(page.locator("main")).to_have_attribute("data-ending", "finished")


def link(staff):
    return staff.locator("#link-1").input_value()


@pytest.mark.parametrize(
    ("recruiter", "fields", "fill_in", "way_back"),
    [
        (
            "Prolific",
            {"Completion code": "C0DE"},
            lambda url: url.replace("{{%", "id").replace("%}}", ""),
            "https://app.prolific.com/submissions/complete?cc=C0DE",
        ),
        (
            "CloudResearch Connect",
            {"Completion URL": "https://connect.example/done"},
            lambda url: f"{url}?participantId=P1&assignmentId=A1&projectId=J1",
            "https://connect.example/done",
        ),
        (
            "Another panel",
            {
                "Name of the id parameter": "rid",
                "The panel’s placeholder for the id": "[%RID%]",
                "Completion URL": "https://panel.example/?rid={id}",
            },
            lambda url: url.replace("[%RID%]", "r42"),
            "https://panel.example/?rid=r42",
        ),
    ],
    ids=["prolific", "connect", "panel"],
)
def test_a_panel_s_participant_is_sent_back(choose, page, recruiter, fields, fill_in, way_back):
    url = fill_in(link(choose(recruiter, fields)))
    take_part(page, url)
    page.goto(url)
    page.get_by_role("link", name="Return to the recruiting site").click()
    expect(page).to_have_url(way_back)
    assert len(rows(Participant)) == 1


def test_a_sona_student_is_credited(choose, page, recruiters):
    staff = choose("SONA", {"Completion URL from SONA": SONA_URL})
    take_part(page, link(staff).replace("%SURVEY_CODE%", "4711"))
    expect(page.get_by_text("If it does not appear there, please send the code")).to_be_visible()
    assert wait_until(lambda: recruiters.credited) == ["4711"]
    assert_accessible(staff)


def test_a_personal_link_leads_to_a_code(choose, page):
    staff = choose("Single-use personal links")
    with staff.expect_navigation():
        staff.get_by_role("button", name="Make links").click()
    with staff.expect_download() as download:
        staff.get_by_role("link", name="Download them").click()
    links = [*csv.DictReader(Path(download.value.path()).read_text("utf-8-sig").splitlines())]
    take_part(page, links[0]["link"])
    expect(page.locator("#code")).to_have_text(rows(Participant)[0].pseudonym)
    assert len(links) == 30
    assert_accessible(staff)


def test_a_lab_computer_serves_one_person_after_another(choose, page):
    take_part(page, link(choose("A shared lab computer")))
    with page.expect_navigation():
        page.get_by_role("button", name="Start the next participant").click()
    take_part(page)
    assert [each.progress for each in rows(Participant)] == ["finished"] * 2
