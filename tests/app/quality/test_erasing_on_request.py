"""A researcher finds and erases someone who asks for it by e-mail."""

import re

import pytest
from playwright.sync_api import expect

from app.accounts.models import Role
from app.db.transactions import db
from app.recruiters.models import Recruit
from app.studies.models import StudyChange
from app.survey.models import Participant, Response
from tests.app.factories import add_list, make_account, make_study, rows
from tests.app.operations.erased import finish

ID = "5f8a0c1e2b3d4a5f6e7d8c9b"


@pytest.fixture
def study(owner):
    return make_study(owner)


@pytest.fixture
def asking(owner, study):
    """Beside someone else in the study, and a namesake in another study."""
    add_list(study, "dog", ["barks"])
    for each in (make_study(owner), study):
        person = add_list(each, "dog", ["Chased my Zebra"])
        with db.write(each.id) as session:
            place = {"study_id": each.id, "participant_id": person.id, "recruiter": "prolific"}
            session.add(Recruit(**place, external_id=ID, submission_id="submission-7"))
    return person


def found(client, study, search):
    page = client.get(f"/studies/{study.id}/participants", query_string={"q": search})
    assert page.status_code == 200
    return re.findall(r">(P-\w+)</a>", page.text)


def test_they_are_found_by_whatever_they_can_give(client, study, asking):
    for given in (
        f" {ID.upper()} ",
        f"{ID}@email.prolific.com",
        "submission-7",
        asking.pseudonym.lower(),
        f"https://norms.example.org/s/{study.link_token}?invitation={ID}",
        f"<https://norms.example.org/p/{asking.token}>",
        f"https://norms.example.org/p/{asking.token}/withdraw",
        asking.token,
        "my zebra",
    ):
        assert found(client, study, given) == [asking.pseudonym], given
    for other in (ID[:-1], "%", "horse", "\0", "?a=b" * 2000, f"/s/{study.link_token}"):
        assert found(client, study, other) == [], other


def test_only_the_studys_researchers_may_erase(client_for, client, owner, study, asking):
    coder = client_for(make_account("coder", study, Role.CODER))
    assert coder.post(f"/studies/{study.id}/participants/{asking.id}/erase").status_code == 403
    elsewhere = f"/studies/{make_study(owner).id}/participants/{asking.id}/erase"
    assert client.post(elsewhere).status_code == 404
    assert len(rows(Response)) == 3


def test_a_researcher_erases_their_words_and_later_their_id(new_page, owner, study, asking):
    page = new_page(owner)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"/studies/{study.id}/participants")
    page.get_by_role("searchbox").fill(ID)
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile(ID))
    page.get_by_role("link", name=asking.pseudonym).click()
    page.get_by_role("button", name="Erase this participant").click()
    expect(page.get_by_text("They have withdrawn")).to_be_visible()
    finish()
    page.reload()
    expect(page.get_by_text("everything that they wrote is erased")).to_be_visible()
    assert rows(Participant, id=asking.id)[0].progress == "withdrawn" and len(rows(Response)) == 2
    assert rows(StudyChange, study_id=study.id)[-1].account_id == owner.id

    expect(page.get_by_text(ID)).to_be_visible()
    page.get_by_role("button", name="Erase their id").click()
    expect(page.get_by_text(ID)).to_have_count(0)
    finish()
    assert [each.external_id for each in rows(Recruit)] == [ID, None]
