"""A list is stored as its sender saw it, whatever other tabs have done."""

import pytest

from app.survey.models import Listing, Participant
from tests.app.factories import rows
from tests.app.survey.protocols import add_question, change, set_task, stored_lists


@pytest.fixture
def tabs(study, walker):
    """Two tabs that both show the same saved draft."""
    first = walker.send(walker.start(study), "has fru", "wrong idea", action="more")
    return first, walker.open(first.url)


def test_what_one_tab_corrects_or_deletes_the_other_cannot_bring_back(walker, tabs):
    first, second = tabs
    second = walker.send(second, "has fur", "", action="more")
    assert walker.send(first, "has fru", "wrong idea", action="more").typed == ["has fur"]
    walker.send(second, "has fur")
    told = walker.send(first, "has fru", "wrong idea")
    assert "already been sent" in told.html and told.concept != first.concept
    assert stored_lists() == [["has fur"]]


@pytest.mark.parametrize("action", ["", "skip"])
def test_a_tab_that_has_missed_something_shows_it_before_anything_is_stored(study, walker, action):
    first = walker.start(study)
    second = walker.open(first.url)
    walker.send(first, "pet", "fur", action="more")
    own = [] if action else ["petted"]
    together = walker.send(second, *own, action=action)
    assert together.typed == ["pet", "fur", *own] and "changed on another page" in together.html
    assert not stored_lists()
    assert "changed on another page" not in walker.send(together, "pet").html
    assert stored_lists() == [["pet"]]
    assert "changed on another page" not in walker.open(together.address).html


def test_two_tabs_that_add_up_to_more_than_the_maximum_lose_nothing_unasked(study, walker):
    set_task(study, max_properties=2)
    first = walker.start(study)
    second = walker.open(first.url)
    walker.send(first, "a", "b", action="more")
    refused = walker.send(walker.send(second, "c"), "a", "b", "c")
    assert refused.typed == ["a", "b", "c"] and not stored_lists()


def test_a_list_sent_again_is_stored_once_and_may_grow(study, walker):
    first = walker.start(study)
    second = walker.send(first, "barks", "", "  has fur ")
    again = walker.send(first, "barks", "", "has fur")
    assert (again.status, again.concept) == (200, second.concept)
    walker.send(first, "barks", "", "has fur", "bites")
    assert stored_lists() == [["barks", "has fur", "bites"]]


@pytest.mark.parametrize("kept", [["wags"], []])
def test_words_that_arrive_after_the_list_are_offered_beside_it(walker, tabs, kept):
    first, second = tabs
    walker.finish(walker.send(second, "has fur"))
    offered = walker.send(first, "has fru", "wrong idea", "wags")
    assert (offered.concept, offered.stored, offered.typed) == (
        first.concept,
        ["has fur"],
        ["wags"],
    )
    assert walker.send(offered, *kept).ending == "finished"
    assert stored_lists()[0] == ["has fur", *kept]


def test_a_page_that_is_sent_again_does_not_undo_a_correction(study, walker):
    first = walker.start(study)
    second = walker.send(first, "has fru", "wags", action="more")
    walker.send(second, "has fur", "wags", action="more")
    assert walker.send(first, "has fru", "", action="more").typed == ["has fur"]

    walker.send(walker.open(first.url), "has fur")
    assert walker.send(first, "has fru", "").concept != first.concept


def test_a_sent_list_leaves_no_text_in_its_draft(walker, tabs):
    walker.send(tabs[1], "has fur")
    assert "has f" not in str([listing.draft for listing in rows(Listing)])


def test_a_save_that_arrives_late_does_not_undo_a_newer_one(study, walker):
    screen = walker.start(study)
    for edited, text in [(2, "new"), (1, "old")]:
        boxes = f'[["t1-000", {edited}, "{text}"]]'
        walker.send(screen, text, boxes=boxes, timed="1", action="draft")
    assert walker.open(screen.url).typed == ["new"]


@pytest.mark.parametrize("boxes", ["[", "[[1]]", '[["a", -1, ""]]', '[["<", 1, ""]]', "[" * 5000])
def test_nonsense_about_the_boxes_loses_no_word(study, walker, boxes):
    walker.send(walker.start(study), "barks", boxes=boxes, stored="7")
    assert stored_lists() == [["barks"]]


def test_a_page_that_the_database_no_longer_knows_is_never_acknowledged(study, walker):
    question = add_question(study, kind="text", after_task=True)
    screen = walker.start(study)
    for fields in ({"sample": "0"}, {"listing": "0"}, {"step": "last-questions"}):
        told = walker.send(screen, "barks", **fields, **{f"answer-{question.id}": "fine"})
        assert told.status == 409 and "could not be saved" in told.html and "barks" in told.html
    change(Participant, rows(Participant)[0].id, token="another")
    told = walker.send(screen, "barks")
    assert told.status == 404 and "barks" in told.html and not stored_lists()
