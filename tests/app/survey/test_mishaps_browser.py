"""Slow and lost connections, tabs, double clicks, Back and phones, in a real browser."""

import pytest
from playwright.sync_api import expect

from app.protocol.models import Answer
from app.survey.models import Listing, Participant
from tests.app.accessibility import assert_accessible
from tests.app.factories import make_study, rows, wait_until
from tests.app.survey.browsing import (
    PHONE,
    box,
    disconnect,
    expect_boxes,
    go_on,
    new_tab,
    slow,
    start,
    type_and_save,
)
from tests.app.survey.protocols import (
    add_question,
    change,
    invite,
    set_recruiter,
    set_task,
    stored_lists,
)

# Stops a new page's first half second from passing, however busy the machine is.
FREEZE = "Animation.setPlaybackRate"


@pytest.fixture
def page(new_page):
    return slow(new_page())


def stored_in_browser(page):
    return page.evaluate("Object.values(localStorage).join()")


def test_each_address_copied_from_the_address_bar_leads_to_a_new_person(page, new_page, study):
    page.goto(f"/s/{study.link_token}")
    at_consent = page.url
    go_on(page), go_on(page)
    type_and_save(page, "private")
    other = start(slow(new_page()), at_consent)
    expect_boxes(other)
    another = slow(new_page())
    another.goto(page.url)
    assert "private" not in another.content()
    another.get_by_role("button", name="someone else").dblclick()
    expect(another.get_by_role("heading")).to_have_text("Before you begin")
    assert len(rows(Participant)) == 2


def test_a_full_list_comes_back_with_its_unsent_corrections(page, study):
    set_task(study, max_properties=3)
    link = invite(study)
    type_and_save(start(page, link), "one\ntow\nthree")
    disconnect(page)
    box(page, 2).fill("two")
    page.close()
    again = new_tab(page, link)
    expect_boxes(again, "one", "two", "three")
    go_on(again)
    assert stored_lists() == [["one", "two", "three"]]


def test_what_is_typed_before_the_script_arrives_is_saved(page, study):
    held = []
    page.goto(f"/s/{study.link_token}")
    go_on(page)
    page.route("**/page.js*", lambda route: held.append(route), times=1)
    page.get_by_role("button", name="Start").press("Enter")
    box(page, 1).fill("early")
    wait_until(lambda: page.title() and held)[0].continue_()
    expect(page.locator("#saved")).to_have_text("Saved")


def test_words_typed_offline_are_there_when_the_link_is_opened_again(page, study):
    link = invite(study)
    type_and_save(start(page, link), "one\ntwo\nthree\n")
    disconnect(page)
    page.keyboard.type("four\nfive")
    page.get_by_role("button", name="Next").press("Enter")
    expect(page.locator("#status")).to_contain_text("no connection")
    page.close()
    again = new_tab(page, link)
    expect_boxes(again, "one", "two", "three", "four", "five")
    expect(box(again, 6)).to_be_focused()
    go_on(again)
    assert stored_lists() == [["one", "two", "three", "four", "five"]]
    wait_until(lambda: not stored_in_browser(again))

    again.locator("#withdraw").click()
    again.get_by_role("button", name="Withdraw and erase").click()
    expect(again.locator("main")).to_have_attribute("data-ending", "withdrawn")


def test_words_left_unsent_are_offered_even_after_the_list_went_from_elsewhere(
    page, new_page, study
):
    link = invite(study)
    type_and_save(start(page, link), "one\n")
    disconnect(page)
    page.evaluate("navigator.sendBeacon = () => false")
    page.keyboard.type("two")
    page.close()
    phone = new_page(**PHONE)
    phone.goto(link)
    assert_accessible(phone)
    go_on(phone), go_on(phone)
    again = page.context.new_page()
    again.goto(link, wait_until="commit")
    expect(again.locator("#stored")).to_have_text("one")
    expect_boxes(again, "two")
    assert_accessible(again)
    go_on(again)
    assert stored_lists() == [["one", "two"]]


def test_a_correction_in_a_second_tab_survives_closing_the_first(page, study):
    type_and_save(start(page, study), "has fru\nwrong idea")
    second = new_tab(page, page.url)
    box(second, 1).fill("has fur")
    box(second, 2).fill("")
    expect(second.locator("#saved")).to_have_text("Saved")
    page.close(run_before_unload=True)
    go_on(second)
    assert stored_lists() == [["has fur"]]


def test_a_tab_catches_up_when_it_is_looked_at_or_sent(page, study):
    type_and_save(start(page, study), "one\n")
    second = new_tab(page, page.url)
    type_and_save(second, "two")
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect_boxes(page, "one", "two")
    page.wait_for_load_state()
    box(page, 3).fill("three")
    expect(page.locator("#saved")).to_have_text("Saved")
    go_on(second)
    expect(second.locator("#error")).to_contain_text("changed on another page")
    assert not stored_lists()
    go_on(second)
    assert stored_lists() == [["one", "two", "three"]]


def click_twice(page, name, then):
    """The second click comes as soon as the next page is there, which shows that it is ignored."""
    button = page.get_by_role("button", name=name)
    button.hover()
    page.context.new_cdp_session(page).send(FREEZE, {"playbackRate": 0})
    with page.expect_navigation():
        page.mouse.down(), page.mouse.up()
    place = page.get_by_role("button", name=then).bounding_box()
    cover, clear = page.locator("#cover"), "rgba(0, 0, 0, 0)"
    expect(cover).to_have_css("background-color", clear)
    page.mouse.move(place["x"] + 20, place["y"] + 20)
    page.mouse.down()
    expect(cover).not_to_have_css("background-color", clear)
    page.mouse.up()
    # A click that had been taken would by now have been sent, and answered before this.
    expect(page.locator("form[aria-busy=true]")).to_have_count(0)
    page.reload()


@pytest.mark.parametrize("script", [True, False])
def test_a_second_click_does_not_skip_the_next_concept(new_page, study, script):
    page = start(slow(new_page(java_script_enabled=script)), study)
    click_twice(page, "I don’t know", then="I don’t know")
    assert len(rows(Listing, state="skipped")) == 1


@pytest.mark.parametrize("script", [True, False])
def test_a_double_click_starts_the_next_participant_once(new_page, owner, script):
    study = make_study(owner, ["dog"])
    set_recruiter(study, "lab")
    page = start(slow(new_page(java_script_enabled=script)), study)
    box(page, 1).fill("barks")
    go_on(page)
    page.get_by_role("button", name="Start the next participant").dblclick(delay=30)
    expect(page.get_by_role("heading")).to_have_text("Before you begin")
    assert len(rows(Participant)) == 1


def test_the_next_person_at_a_lab_computer_finds_nothing_by_back_or_in_a_tab(page, study):
    set_recruiter(study, "lab")
    type_and_save(start(page, study), "private")
    left_open = new_tab(page, page.url)
    page.goto(f"/s/{study.link_token}")
    expect(left_open.locator("main")).to_have_attribute("data-ending", "invalid-link")
    page.go_back()
    expect(page.locator("main")).to_have_attribute("data-ending", "invalid-link")
    assert_accessible(page)
    page.go_forward()
    go_on(page), go_on(page)
    own = page.url
    page.go_back()
    expect(page).to_have_url(own)
    expect_boxes(page)


@pytest.mark.parametrize("script", [True, False])
def test_answers_survive_an_error_back_and_a_reload(new_page, study, script):
    town, income = (
        add_question(study, "Town?", kind="text"),
        add_question(study, "Pay?", kind="number"),
    )
    add_question(study)
    page = slow(new_page(java_script_enabled=script))
    page.goto(f"/s/{study.link_token}")
    go_on(page)
    page.get_by_label("Town?").fill("Talca")
    page.get_by_label("no", exact=True).press("Space")
    if script:
        page.reload()
    page.get_by_label("Pay?").fill("30,000")
    go_on(page)
    expect(page.get_by_text("either 30000 or 30.")).to_be_visible()
    page.goto("/health")
    page.go_back()
    expect(page.get_by_label("Town?")).to_have_value("Talca")
    page.get_by_label("Pay?").fill("30000")
    go_on(page)
    given = {answer.question_id: answer.text for answer in rows(Answer)}
    assert (given.pop(town.id), given.pop(income.id), *given.values()) == ("Talca", "30000", "no")


@pytest.mark.parametrize("script", [True, False])
def test_looking_at_the_withdrawal_page_keeps_what_was_typed(new_page, study, script):
    page = start(slow(new_page(java_script_enabled=script)), study)
    if script:
        disconnect(page)
        page.on("dialog", lambda dialog: dialog.accept())
    box(page, 1).fill("barks")
    page.get_by_role("link" if script else "button", name="Withdraw").press("Enter")
    page.get_by_role("link", name="Go back").press("Enter")
    expect_boxes(page, "barks")


def test_text_stays_on_the_screen_if_the_server_no_longer_knows_the_page(page, study):
    type_and_save(start(page, study), "barks")
    change(Listing, rows(Listing, position=1)[0].id, position=None)
    page.get_by_role("button", name="Next").press("Enter")
    expect(page.locator("#error")).to_contain_text("could not be saved")
    expect(page.locator("#saved")).to_be_empty()
    expect_boxes(page, "barks")
    with page.expect_navigation():
        page.get_by_role("link", name="Continue").press("Enter")
    assert not stored_lists()


def start_with_stopped_clock(page, study):
    set_task(study, time_limit_seconds=600)
    page.clock.install(time=0)
    start(page, study)
    page.clock.pause_at(300)


def test_typing_on_past_the_time_limit_does_not_reach_the_next_concept(page, study):
    start_with_stopped_clock(page, study)
    sent = "document.querySelector('form').ariaBusy === 'true'"
    page.clock.fast_forward((int(page.locator("#timer").inner_text().split()[-1]) - 2) * 1000)
    page.clock.run_for(400)
    page.keyboard.type("barks")
    page.clock.run_for(1900)
    expect(page.locator("#over")).to_have_text("The time is up.")
    for word in (" at", " the", " postman"):
        assert not page.evaluate(sent)
        page.keyboard.type(word)
        page.clock.run_for(1000)
    with page.expect_navigation():
        page.clock.run_for(1400)
    assert stored_lists() == [["barks"]]
    expect_boxes(page)


def test_the_end_of_the_time_does_not_hide_a_lost_connection(page, study):
    start_with_stopped_clock(page, study)
    disconnect(page)
    page.keyboard.type("barks")
    page.clock.run_for(1000)
    expect(page.locator("#status")).to_contain_text("no connection")
    page.clock.fast_forward(600_000)
    expect(page.locator("#bar")).to_contain_text("The time is up")
    expect(page.locator("#bar")).to_contain_text("no connection")


@pytest.mark.parametrize("concept", ["dog", "a concept whose name runs on and on " * 3])
def test_on_a_phone_the_box_the_countdown_and_messages_stay_in_view(new_page, owner, concept):
    study = make_study(owner, [concept])
    set_task(study, time_limit_seconds=600)
    page = start(slow(new_page(**PHONE)), study)
    # As with the keyboard open.
    page.set_viewport_size({"width": 320, "height": 360})
    disconnect(page)
    page.keyboard.type("word\n" * 12)
    expect(page.locator("#status")).to_contain_text("no connection")
    is_on_top = """element => {
      const {x, y, width, height} = element.getBoundingClientRect();
      const isSeen = (at) => document.elementFromPoint(x + width / 2, at) === element;
      return isSeen(y + 2) && isSeen(y + height - 2);
    }"""
    expect(page.locator("#cover")).to_be_hidden()
    for _ in range(12):
        page.keyboard.press("Shift+Tab")
        for selector in ("input:focus", "#timer", "#status"):
            assert page.locator(selector).evaluate(is_on_top), selector
