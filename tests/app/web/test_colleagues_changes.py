"""A page that was opened before a colleague's change never undoes it."""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.accounts.models import Membership
from app.protocol.models import OwnText, Picture, Question, TaskOptions
from app.recruiters.models import Recruiting
from app.review.models import Code
from app.studies.models import Concept, Group, Study
from tests.app.factories import add_list, code_phrases, make_account, make_study, rows
from tests.app.html_forms import GIF, HtmlPage, open_form
from tests.app.survey.protocols import add_question, set_recruiter


@pytest.fixture
def study(owner):
    return make_study(owner, groups=["blind", "sighted"])


@pytest.fixture
def both(client, client_for, study):
    """Opens one form as two people: mine, and a colleague's."""
    colleague = client_for(make_account("colleague", study, "owner"))
    return lambda path, button="Save": [
        open_form(each, f"/studies/{study.id}/{path}", button) for each in (client, colleague)
    ]


@pytest.mark.parametrize(
    ("path", "model", "theirs", "mine"),
    [
        ("rule", Study, {"participant_budget": 40}, {"target": 0.8}),
        ("settings", Study, {"concepts_per_participant": 2}, {"name": "Renamed"}),
        ("concepts/{id}", Concept, {"max_lists": 30}, {"category": "pets"}),
        ("groups/{id}", Group, {"language": "es"}, {"name": "Renamed"}),
        ("task", TaskOptions, {"time_limit_seconds": 60}, {"min_properties": 2}),
        ("questions/{id}", Question, {"after_task": True}, {"prompt": "Really?"}),
        ("recruiting", Recruiting, {"declined_code": "NO"}, {"completion_code": "NEW"}),
        ("codebook/{id}", Code, {"definition": "Any sound"}, {"label": "makes noise"}),
    ],
)
def test_changes_to_different_fields_are_both_kept(study, both, path, model, theirs, mine):
    add_list(study, "cat", ["purrs"], "blind")
    code_phrases(study)
    add_question(study)
    set_recruiter(study, "prolific", completion_code="OLD")
    my_form, their_form = both(path.format(id=rows(model)[0].id if "{" in path else None))
    their_form.send(**theirs)
    assert "while your page was open. That is kept." in my_form.send(**mine).text
    assert rows(model)[0].model_dump(include={*theirs, *mine}) == theirs | mine


def test_a_field_that_both_changed_is_refused_once_and_keeps_what_was_typed(client, both):
    mine, theirs = both("rule")
    theirs.send(target="0.9")
    page = mine.send(target="0,8", max_lists="50")
    assert "Someone changed this to 0.9. Save again" in page.text
    assert (rows(Study)[0].target, rows(Study)[0].max_lists) == (0.9, 100)
    HtmlPage(client, page).forms[-1].send()
    assert (rows(Study)[0].target, rows(Study)[0].max_lists) == (0.8, 50)


def test_the_same_change_made_by_both_is_no_conflict(both):
    mine, theirs = both("rule")
    theirs.send(target="80%")
    assert "The stopping rule is saved." in mine.send(target="0.8").text


def test_a_typing_mistake_does_not_hide_a_colleagues_change(both):
    mine, theirs = both("rule")
    theirs.send(participant_budget="40")
    assert "Someone changed this to 40." in mine.send(participant_budget="many").text


def test_the_two_changes_are_checked_together(both):
    mine, theirs = both("rule")
    theirs.send(min_lists="40")
    assert "cannot be below the minimum of 40" in mine.send(max_lists="30").text


def test_saves_at_the_same_moment_lose_nothing(client_for, owner, study):
    changes = {"target": 0.8, "min_lists": 20, "max_lists": 70, "participant_budget": 9}
    forms = {name: open_form(client_for(owner), f"/studies/{study.id}/rule") for name in changes}
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: forms[name].send(**{name: changes[name]}), changes))
    assert rows(Study)[0].model_dump(include=set(changes)) == changes


def test_texts_left_alone_follow_a_colleagues_new_language(both):
    mine, theirs = both("texts")
    theirs.send(language="es", consent="De Ana")
    mine.send(context="En casa")
    assert rows(Study)[0].language == "es"
    assert {t.key: t.text for t in rows(OwnText)} == {"consent": "De Ana", "context": "En casa"}


def test_a_colleagues_whole_text_is_shown_before_it_can_be_replaced(both):
    mine, theirs = both("texts")
    theirs.send(consent="Long. " * 500 + "The end.")
    assert "Long. The end.”. Save again" in mine.send(consent="Mine").text


def test_an_old_resume_button_does_not_reopen_a_closed_study(both):
    both("progress", "Pause")[0].send()
    resume = both("progress", "Resume")[0]
    both("progress", "Close")[1].send()
    assert "someone set the study to “closed”" in resume.send().text
    assert rows(Study)[0].status == "closed"


def test_an_old_team_page_does_not_give_a_role_back(study, both):
    make_account("Ann", study, "researcher")
    mine, theirs = both("team", "Change")
    theirs.send(role="coder")
    mine.send()
    assert rows(Membership)[-1].role == "coder"


def test_two_people_moving_a_question_up_move_it_once(study, both):
    for prompt in "ABC":
        add_question(study, prompt)
    for form in both("questions", "Move up"):
        form.send()
    assert [question.position for question in rows(Question)] == [2, 1, 3]


def test_an_old_remove_button_does_not_remove_a_newer_question(study, both):
    add_question(study, "Old")
    mine, theirs = both("questions", "Remove")
    theirs.send()
    add_question(study, "New")
    assert "Someone may have just removed it" in mine.send().text
    assert [question.prompt for question in rows(Question)] == ["New"]


def test_answers_are_not_led_to_groups_by_a_question_that_has_changed(study, both):
    question = add_question(study, purpose="group")
    mine = both("groups")[0]
    both(f"questions/{question.id}")[1].send(options="no\nyes")
    page = mine.send(allocation="answer", **{"option-0": rows(Group)[0].id})
    assert "someone changed the question that chooses the group" in page.text
    assert [group.answers for group in rows(Group)] == [[], []]


def test_an_old_pictures_page_keeps_a_colleagues_text_and_picture(both):
    def upload():
        both("pictures", "Upload")[1].send(files=(io.BytesIO(GIF), "dog.gif"))

    upload()
    mine, theirs = both("pictures")
    theirs.send(alt="A brown dog")
    mine.send()
    upload()
    mine.send("Remove")
    assert [picture.alt for picture in rows(Picture)] == ["A brown dog"]
