"""Two people never become one participant, and one who comes back finds their own work."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from app.recruiters.models import Recruit
from app.studies.models import Study
from app.survey.models import Listing, Participant
from tests.app.factories import make_study, rows
from tests.app.rounds.studies import open_by_hand
from tests.app.survey.protocols import (
    add_question,
    change,
    invite,
    set_recruiter,
    stored_lists,
)
from tests.app.survey.walker import Screen, Walker


def someone_else(browser, screen):
    assert screen.step == "resume"
    return browser.send(screen, action="someone-else")


def withdrawal_page(browser, screen):
    return browser.open(screen.withdraw)


@pytest.mark.parametrize("cookies", [True, False])
@pytest.mark.parametrize("recruiter", ["open", "lab"])
def test_everyone_who_is_sent_the_consent_page_s_address_is_a_new_person(
    app, study, recruiter, cookies
):
    set_recruiter(study, recruiter)
    address = Walker(app, cookies).enter(study).address
    people = [Walker(app, cookies) for _ in range(3)]
    consents = [person.visit(address) for person in people]
    for person, consent in zip(people, consents, strict=True):
        person.finish(person.send(person.send(consent)))
    assert Walker(app, cookies).visit(address).step == "consent"
    assert len(rows(Participant)) == 3 and len(stored_lists()) == 9


def test_in_a_round_each_of_them_gets_a_place_of_their_own(owner, new_browser):
    study = make_study(owner, in_rounds=True)
    open_by_hand(study, 3, 2)
    address = new_browser().enter(study).address
    people = [new_browser() for _ in range(3)]
    consents = [person.visit(address) for person in people]
    for person, consent in zip(people, consents, strict=True):
        screen = person.send(consent)
        # The first to agree took the address's place, so the others are offered a new one.
        person.finish(person.send(person.send(screen) if screen.step == "consent" else screen))
    assert len(rows(Participant)) == 3 and len(stored_lists()) == 6


def test_people_who_share_an_address_with_an_id_in_it_are_told_apart(study, new_browser):
    set_recruiter(study, "prolific", completion_code="DONE")
    first, second = new_browser(), new_browser()
    consent = first.enter(study, "PROLIFIC_PID=abc")
    copy = second.visit(consent.address)
    first.finish(first.send(first.send(consent)))
    own_consent = someone_else(second, second.send(copy))
    assert "DONE" in second.finish(second.send(second.send(own_consent))).html
    assert [recruit.external_id for recruit in rows(Recruit)] == ["abc", None]
    first_token, second_token = (each.token for each in rows(Participant))
    for address in (consent.address, f"/p/{first_token}"):
        assert f'href="/p/{second_token}">Continue the task' in second.visit(address).html


def test_consenting_many_times_at_once_makes_one_participant(study, new_browser):
    consent = new_browser().enter(study)
    with ThreadPoolExecutor(4) as pool:
        screens = list(pool.map(lambda _: new_browser().send(consent), range(4)))
    assert {screen.step for screen in screens} == {"instructions"}
    assert len(rows(Participant)) == 1 and len(rows(Listing)) == 3


@pytest.mark.parametrize(
    ("query", "second_step"), [("", "resume"), ("survey_code=12", "instructions")]
)
def test_two_consent_tabs_of_one_browser_make_one_participant(
    study, new_browser, query, second_step
):
    set_recruiter(study, "sona")
    browser = new_browser()
    tabs = [browser.enter(study, query) for _ in range(2)]
    assert [browser.send(tab).step for tab in tabs] == ["instructions", second_step]
    assert len(rows(Participant)) == 1


@pytest.mark.parametrize("cookies", [True, False])
def test_a_personal_address_asks_another_browser_before_it_shows_anything(app, study, cookies):
    owner = Walker(app, cookies)
    instructions = owner.send(owner.enter(study))
    draft = owner.send(owner.send(instructions), "private", action="more")
    for address in (instructions.address, draft.address, draft.withdraw):
        other = Walker(app, cookies)
        asked = other.visit(address)
        assert asked.step == "resume" and not asked.withdraw
        assert "private" not in asked.html and draft.concept not in asked.html.split("<main")[1]
    assert "cannot be undone" in other.send(asked).html
    assert other.open(draft.address).typed == ["private"]

    stranger = Walker(app, cookies)
    consent = someone_else(stranger, stranger.visit(draft.address))
    assert stranger.send(stranger.send(consent)).typed == [] and len(rows(Participant)) == 2


def test_an_open_link_followed_again_offers_to_resume(study, new_browser):
    browser = new_browser()
    draft = browser.send(browser.start(study), "private", action="more")
    offer = browser.enter(study)
    assert "private" not in offer.html and rows(Participant)[0].token not in offer.html
    resumed = browser.send(offer)
    assert resumed.typed == ["private"] and resumed.withdraw

    consent = someone_else(browser, browser.enter(study))
    assert browser.visit(draft.url).step == "resume"
    assert browser.send(browser.send(consent)).typed == [] and len(rows(Participant)) == 2


def test_one_browser_can_be_in_two_studies(owner, study, new_browser):
    browser = new_browser()
    screens = [browser.start(each) for each in (study, make_study(owner, name="Another"))]
    assert all(browser.visit(screen.url).concept for screen in screens)


def test_the_cookie_is_what_the_consent_text_says(study, new_browser):
    browser = new_browser()
    consent = browser.enter(study)
    assert "a cookie lets this browser return to your answers for 30 days" in consent.html
    reply = browser.client.post(consent.form["action"], data=consent.hidden)
    parts = set(reply.headers["Set-Cookie"].split("; "))
    assert {f"Max-Age={30 * 24 * 3600}", "HttpOnly", "SameSite=Lax"} <= parts


def test_an_invitation_is_the_owner_in_any_browser(study, new_browser):
    link, first, second = invite(study), new_browser(), new_browser()
    first.send(first.send(first.send(first.visit(link))), "private", action="more")
    assert first.visit(link).typed == ["private"]
    assert someone_else(second, second.visit(link)).ending == "invalid-link"
    resumed = second.send(second.visit(link.replace(link[-24:], link[-24:].upper())))
    assert resumed.typed == ["private"]
    second.client.post(resumed.withdraw)
    assert rows(Participant)[0].progress == "withdrawn"


@pytest.mark.parametrize(
    ("recruiter", "parameter", "people"),
    [("prolific", "PROLIFIC_PID", 1), ("connect", "participantId", 1), ("panel", "rid", 2)],
)
def test_an_id_in_capitals_is_the_same_id_unless_a_panel_may_tell_them_apart(
    study, new_browser, recruiter, parameter, people
):
    set_recruiter(study, recruiter, id_parameter="rid")
    browser = new_browser()
    for external_id in ("5F3A9C", "5f3a9c"):
        screen = browser.enter(study, f"{parameter}={external_id}")
        screen = browser.send(screen) if screen.step == "consent" else screen
        assert screen.step == "instructions" and screen.withdraw
    assert len(rows(Participant)) == people


class TestAGuessableIdInAnotherBrowser:
    @pytest.fixture
    def pages(self, study, new_browser):
        set_recruiter(study, "prolific", completion_code="DONE")
        self.owner, self.guest = new_browser(), new_browser()
        own = self.owner.send(self.owner.start(study, "PROLIFIC_PID=abc"), "private", action="more")
        return own, self.guest.send(self.guest.enter(study, "PROLIFIC_PID=abc"))

    def test_goes_on_but_sees_nothing_and_cannot_withdraw(self, study, pages):
        own, visited = pages
        token = rows(Participant)[0].token
        assert visited.concept == own.concept and "will not be sent" in visited.html
        assert "private" not in visited.html and token not in visited.html
        assert "give them this id: abc" in withdrawal_page(self.guest, visited).html
        assert self.guest.client.post(visited.withdraw).status_code == 404

        self.guest.send(visited, "later", action="more")
        again = self.guest.enter(study, "PROLIFIC_PID=abc")
        assert again.typed == ["later"]
        self.guest.finish(self.guest.send(again, "later"))
        assert stored_lists()[0] == ["later"]
        change(Study, study.id, status="closed")
        ending = self.guest.enter(study, "PROLIFIC_PID=abc")
        assert ending.exit.endswith("complete?cc=DONE") and token not in ending.html

    def test_leaves_the_owner_their_draft_to_add(self, study, pages):
        self.guest.finish(self.guest.send(pages[1], "later"))
        offered = self.owner.enter(study, "PROLIFIC_PID=abc")
        assert (offered.stored, offered.typed) == (["later"], ["private"])
        assert self.owner.send(offered, "private").ending == "finished"
        assert stored_lists()[0] == ["later", "private"]

    def test_neither_sees_nor_adds_to_a_list_that_the_owner_sent(self, pages):
        self.owner.send(pages[0], "private")
        told = self.guest.send(pages[1], "later", stored="1")
        assert "already been sent" in told.html and "private" not in told.html
        assert stored_lists() == [["private"]]

    def test_has_an_address_that_admits_nobody_else(self, pages, new_browser):
        other = new_browser()
        assert other.visit(pages[1].address).step == "resume"
        assert other.visit(f"/p/chosen?{pages[1].url.partition('?')[2]}").status == 404


def test_a_screened_out_id_is_not_invited_to_try_as_someone_else(study, new_browser):
    set_recruiter(study, "sona")
    question, browser = add_question(study, purpose="screening", accepted=["yes"]), new_browser()
    browser.answer(browser.send(browser.enter(study, "survey_code=12")), {question.id: "no"})
    assert new_browser().enter(study, "survey_code=12").ending == "screened-out"


class TestALabComputer:
    @pytest.fixture
    def computer(self, study, new_browser):
        set_recruiter(study, "lab")
        return new_browser()

    def test_reopening_the_link_ends_the_turn_of_whoever_left(self, study, computer, new_browser):
        left = computer.send(computer.start(study), "private", action="more")
        consent = computer.enter(study)
        assert computer.visit(left.url).status == 404
        assert computer.client.post(left.withdraw).status_code == 404
        own = computer.send(computer.send(consent))
        assert computer.visit(left.url).url == own.url
        assert new_browser().open(f"/p/{rows(Participant)[0].token}").typed == ["private"]

    def test_a_consent_page_that_was_already_open_ends_it_too(self, study, computer):
        waiting = computer.enter(study)
        left = computer.start(study)
        computer.send(waiting)
        assert computer.client.post(left.withdraw).status_code == 404

    def test_starting_the_next_participant_twice_is_harmless(self, study, computer):
        ending = computer.finish(computer.start(study))
        [first] = rows(Participant)
        assert first.token in ending.html and first.token not in ending.url
        for _ in range(2):
            url = f"{ending.url}/next-participant"
            fresh = computer.client.post(url, data=ending.hidden, follow_redirects=True)
            assert Screen(fresh).step == "consent"
        assert computer.visit(ending.url).status == 404
        assert computer.open(f"/p/{first.token}").ending == "finished"


def test_a_preview_s_address_must_be_signed_and_leaves_no_cookie(study, client, new_browser):
    browser, address = new_browser(), client.get(f"/studies/{study.id}/preview").location
    assert browser.visit(f"{address}x").status == 404
    browser.send(browser.visit(address))
    assert browser.visit(address).step == browser.enter(study).step == "consent"
