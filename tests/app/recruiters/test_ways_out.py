"""Nobody whom a paid recruiter sends is sent back unpaid for no fault of theirs."""

import pytest

from app.protocol.models import Question
from app.recruiters.models import Recruiting
from app.studies.models import Study
from tests.app.factories import make_study, rows
from tests.app.html_forms import open_form
from tests.app.rounds.studies import let_time_pass, open_by_hand
from tests.app.survey.protocols import add_question, set_recruiter, set_task

REQUIRED = "Prolific requires payment"
SCREENING = {"purpose": "screening", "accepted": ["yes"]}


@pytest.mark.parametrize(
    "screen",
    [lambda s: add_question(s, **SCREENING), lambda s: set_task(s, allocation="answer")],
    ids=["question", "group by answer"],
)
def test_a_study_that_screens_launches_only_with_a_code_for_it(owner, client, screen):
    study = make_study(owner, status="draft")
    set_recruiter(study, "prolific", completion_code="DONE")
    screen(study)

    def launch():
        client.post(f"/studies/{study.id}/status", data={"status": "live"})
        return rows(Study)[0].status

    assert launch() == "draft"
    recruiting = f"/studies/{study.id}/recruiting"
    assert REQUIRED in client.get(recruiting).text
    open_form(client, recruiting).send(screened_out_code="OUT")
    assert launch() == "live"
    assert REQUIRED in open_form(client, recruiting).send(screened_out_code="").text
    assert rows(Recruiting)[0].screened_out_code == "OUT"


def test_screening_cannot_be_added_to_a_live_study_without_one(study, client):
    set_recruiter(study, "prolific", completion_code="DONE")
    typed = {"prompt": "Adult?", "purpose": "screening", "options": "yes\nno", "accepted": "yes"}
    page = client.post(f"/studies/{study.id}/questions/new", data=typed | {"kind": "choice"})
    assert REQUIRED in page.text and not rows(Question)


def test_only_those_with_no_way_back_are_asked_to_return_their_submission(study, walker):
    def asked_after_declining():
        return "return your submission" in walker.send(walker.enter(study), action="decline").html

    assert not asked_after_declining()
    set_recruiter(study, "prolific", completion_code="DONE")
    assert asked_after_declining()
    assert "return your submission" not in walker.finish(walker.start(study)).html
    set_recruiter(study, "prolific", completion_code="DONE", declined_code="NO")
    assert not asked_after_declining()


def test_nobody_is_told_both_to_try_again_and_to_return(owner, walker):
    study = make_study(owner, ["dog"], min_lists=2, max_lists=2)
    set_recruiter(study, "prolific", completion_code="DONE")
    walker.start(study), walker.start(study)
    page = walker.enter(study)
    assert page.ending == "waiting" and "Try again" in page.html
    assert "return your submission" not in page.html


def test_a_round_on_connect_admits_its_number_and_their_replacements(owner, walker):
    study = make_study(owner, ["dog"], in_rounds=True)
    set_recruiter(study, "connect", completion_code="DONE")
    open_by_hand(study, 3, 1)
    first = [walker.start(study, f"participantId=P{number}") for number in range(3)]
    let_time_pass(seconds=30)
    replacement = walker.start(study, "participantId=P3")
    assert all("DONE" in walker.finish(page).html for page in (*first[1:], replacement))
