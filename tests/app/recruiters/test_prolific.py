import pytest

from app.db.columns import now
from app.recruiters.models import Connection
from app.recruiters.prolific import steer_studies
from app.recruiters.tasks import sweep
from app.studies.models import Study
from tests.app.factories import make_study, rows, wait_until
from tests.app.recruiters.mock import TOKEN
from tests.app.survey.protocols import change

SETTINGS = {"recruiter": "prolific", "completion_code": "DONE", "prolific_study": "abc123"}


def save(client, study, **fields):
    url = f"/studies/{study.id}/recruiting"
    return client.post(url, data=SETTINGS | fields, follow_redirects=True).text


@pytest.fixture
def steered(study, client, recruiters):
    save(client, study, prolific_token=TOKEN, auto_pause="y")
    return study


def steer_when(study, status):
    change(Study, study.id, status=status)
    change(Connection, rows(Connection)[0].id, next_call_at=now())
    steer_studies()
    return rows(Connection)[0]


def test_only_those_with_no_way_back_are_asked_to_return_their_submission(study, client, walker):
    def asked_after_declining():
        return "return your submission" in walker.send(walker.enter(study), action="decline").html

    assert not asked_after_declining()
    save(client, study)
    assert asked_after_declining()
    assert "return your submission" not in walker.finish(walker.start(study)).html
    save(client, study, declined_code="NO")
    assert not asked_after_declining()


def test_recruiting_pauses_while_no_place_is_free_and_resumes(owner, client, walker, recruiters):
    study = make_study(owner, ["dog"], min_lists=2, max_lists=2)
    save(client, study, prolific_token=TOKEN, auto_pause="y")
    steer_studies()
    assert not recruiters.requests
    walker.start(study)
    leaving = walker.start(study)
    sweep()
    wait_until(
        lambda: recruiters.transitions and (rows(Connection)[0].next_call_at - now()).seconds < 60
    )
    walker.client.post(f"{leaving.url}/withdraw")
    steer_studies()
    assert recruiters.transitions == ["PAUSE"]
    assert not steer_when(study, "live").paused_by_us
    assert recruiters.transitions == ["PAUSE", "START"]
    assert {method for method, _ in recruiters.requests} == {"GET", "POST"}


def test_a_token_alone_turns_nothing_on_and_is_never_shown(study, client, recruiters):
    assert TOKEN not in save(client, study, prolific_token=TOKEN)
    assert TOKEN not in save(client, study, prolific_token=TOKEN, completion_code="")
    save(client, study)
    assert steer_when(study, "paused").token == TOKEN and not recruiters.requests
    client.post(f"/studies/{study.id}/recruiting/forget-token/prolific")
    assert not rows(Connection)


@pytest.mark.parametrize("status", ["PAUSED", "UNPUBLISHED", "COMPLETED"])
def test_a_study_that_satura_did_not_pause_is_never_started(steered, recruiters, status):
    recruiters.status = status
    steer_when(steered, "paused"), steer_when(steered, "live")
    assert recruiters.status == status and not recruiters.transitions


def test_failures_back_off_are_shown_and_pass(steered, client, recruiters):
    recruiters.faults = [500, "garbled", None, 400, 429]
    waits = [steer_when(steered, "paused").next_call_at - now() for _ in range(4)]
    assert waits == sorted(waits) and waits[-1].seconds > 60
    assert "HTTP 429" in client.get(f"/studies/{steered.id}/recruiting").text
    assert not steer_when(steered, "paused").error and recruiters.transitions == ["PAUSE"]


def test_a_pause_whose_reply_was_lost_is_still_resumed(steered, recruiters):
    recruiters.faults = [None, "lost reply"]
    assert steer_when(steered, "paused").error
    recruiters.status = "PAUSING"
    assert steer_when(steered, "live").paused_by_us
    recruiters.status = "PAUSED"
    steer_when(steered, "live")
    assert recruiters.transitions == ["PAUSE", "START"]
