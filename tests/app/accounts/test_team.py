import re

import pytest

from app.accounts.models import Account, Invitation, Membership
from app.accounts.services import authenticate, invite
from app.db.transactions import db
from app.exchange.models import ReadToken
from app.studies.models import StudyChange
from tests.app.factories import PASSWORD, make_account, make_study, rows
from tests.app.html_forms import open_form

INVITE = "Create an invitation link"


@pytest.fixture
def study(owner):
    return make_study(owner)


def invitation(client, url, **choice):
    return re.search(r"/join/[\w-]+", open_form(client, url, INVITE).send(**choice).text)[0]


def script_link(client, study):
    form = open_form(client, f"/studies/{study.id}/data/links", "Create a link")
    return re.search(r"/data/[\w-]+/responses.csv", form.send(label="Script").text)[0]


@pytest.mark.parametrize("old", ["coder", "researcher", "owner"])
@pytest.mark.parametrize("new", ["coder", "researcher", "owner"])
def test_any_role_can_become_any_other(client, study, old, new):
    make_account("ann", study, old)
    page = open_form(client, f"/studies/{study.id}/team", "Change").send(role=new)
    assert f"Ann’s role is {new}." in page.text
    assert rows(Membership)[-1].role == new


def test_removing_a_member_revokes_only_their_own_links_and_says_so(client, client_for, study):
    url, ann = f"/studies/{study.id}/team", client_for(make_account("ann", study, "researcher"))
    hers = invitation(ann, url), script_link(ann, study)
    mine = invitation(client, url), script_link(client, study)
    form = open_form(client, url, "Remove")
    lost = "1 unused invitation and 1 link for scripts."
    assert form.buttons[-1].attributes["data-confirm"].endswith(f"This revokes {lost}")
    assert f"That revoked {lost}" in form.send("Remove").text
    assert [client_for().get(link).status_code for link in hers + mine] == [410, 404, 200, 200]


def test_an_owner_who_becomes_a_researcher_loses_only_invitations_for_owners(
    client, client_for, study
):
    url, ann = f"/studies/{study.id}/team", client_for(make_account("ann", study, "owner"))
    invitation(ann, url, role="owner"), invitation(ann, url, role="coder"), script_link(ann, study)
    open_form(client, url, "Change").send(role="researcher")
    assert ([each.role for each in rows(Invitation)], len(rows(ReadToken))) == (["coder"], 1)


def test_an_invitation_of_unknown_origin_goes_with_a_removed_researcher(client, study):
    make_account("ann", study, "researcher")
    with db.write() as session:
        invite(session, "researcher", study.id)
    page = open_form(client, f"/studies/{study.id}/team", "Remove").send("Remove")
    assert "That revoked 1 unused invitation." in page.text
    assert not rows(Invitation)


@pytest.mark.parametrize("url", ["/studies/{}/team", "/colleagues"])
def test_opening_ones_own_invitation_shows_it_and_leaves_it_unused(client, client_for, study, url):
    link = invitation(client, url.format(study.id))
    for page in (client.get(link), client.post(link)):
        assert "This link is for someone else" in page.text
        assert f'{link}" readonly' in page.text
    assert "Create my account" in client_for().get(link).text


def test_the_menu_beside_a_new_invitation_shows_its_role(client, study):
    page = open_form(client, f"/studies/{study.id}/team", INVITE).send(role="owner")
    assert '<option selected value="owner">' in page.text


def test_a_coder_can_accept_an_invitation_to_a_higher_role(client, client_for, study):
    coder = client_for(make_account("ann", study, "coder"))
    link = invitation(client, f"/studies/{study.id}/team", role="researcher")
    open_form(coder, link, "Accept as Ann").send()
    assert rows(Membership)[-1].role == "researcher"


def test_a_colleagues_invitation_can_be_revoked(client, client_for, study):
    of_study = invitation(client, f"/studies/{study.id}/team")
    link = invitation(client, "/colleagues")
    open_form(client, "/colleagues", "Revoke").send()
    assert [client_for().get(each).status_code for each in (link, of_study)] == [410, 200]


def test_the_right_to_create_studies_can_be_taken_back_and_given(client, client_for):
    ann = client_for(make_account("ann"))
    for button, status in (("Stop them creating studies", 403), ("Let them create studies", 200)):
        open_form(client, "/colleagues", button).send()
        assert ann.get("/studies/new").status_code == status


def test_a_removed_colleague_loses_all_access_and_leaves_no_study_without_an_owner(
    client, client_for, owner
):
    account = make_account("ann")
    ann, alone, shared = client_for(account), make_study(account), make_study(account)
    ben = make_account("ben", shared, "owner")
    links = invitation(ann, f"/studies/{shared.id}/team"), script_link(ann, shared)
    password_page = open_form(client, "/colleagues", "Make a password link").send().text
    links += (re.search(r"/new-password/[\w.-]+", password_page)[0],)

    form = open_form(client, "/colleagues", "Remove")
    assert "You become the owner of 1 study that only they own" in form.attributes["data-confirm"]
    assert "ann@example.org" not in form.send().text

    assert ann.get("/").status_code == 302
    assert authenticate(account.email, PASSWORD) is None
    assert [client_for().get(link).status_code for link in links] == [410, 404, 410]
    teams = {(member.study_id, member.account_id, member.role) for member in rows(Membership)}
    assert teams == {(alone.id, owner.id, "owner"), (shared.id, ben.id, "owner")}
    assert [change.study_id for change in rows(StudyChange)] == [alone.id]
    assert rows(Account, id=account.id)[0].name == "Ann"
    assert make_account("ann").id != account.id


def test_the_servers_owner_cannot_shut_themselves_out(client, owner):
    for action in ("remove", "right"):
        assert client.post(f"/colleagues/{owner.id}/{action}").status_code == 404


def test_a_coder_who_is_removed_at_work_is_told_the_cause(client, client_for, study):
    coder = make_account("ana", study, "coder")
    at_work = client_for(coder)
    open_form(client, f"/studies/{study.id}/team", "Remove").send("Remove")
    asked = {"json": {}, "headers": {"Accept": "application/json"}}
    replies = [at_work.post(f"/studies/{n}/coding/api/next", **asked) for n in (study.id, 999)]
    assert "not on its team" in replies[0].json["error"]
    assert replies[0].json == replies[1].json
