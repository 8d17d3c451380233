import logging
from datetime import timedelta

import pytest

from app.db.columns import now
from app.recruiters import calls
from app.recruiters.models import Recruit
from app.recruiters.sona import MAX_ATTEMPTS, grant_due_credits
from app.recruiters.tasks import sweep
from tests.app.factories import rows, wait_until
from tests.app.recruiters.mock import TOKEN
from tests.app.survey.protocols import change, set_recruiter


def connect_sona(client, study, token=TOKEN):
    url = f"https://uni.sona-systems.com/webstudy_credit.aspx?experiment_id=7&credit_token={token}"
    data = {"recruiter": "sona", "sona_url": f"{url}&survey_code=XXXX"}
    return client.post(f"/studies/{study.id}/recruiting", data=data, follow_redirects=True)


def recruit_once(**state):
    return wait_until(lambda: rows(Recruit, **state))[0]


def test_credit_is_granted_once_and_the_token_never_shows(
    study, client, walker, recruiters, caplog
):
    caplog.set_level(logging.INFO)
    saved = connect_sona(client, study)
    screen = walker.start(study, "survey_code=1234")
    last = walker.send(walker.send(screen, "a"), "b")
    assert not recruiters.requests
    ending = walker.send(last, "c")
    recruit_once(credit="granted")
    walker.send(last, "c", "d"), walker.enter(study, "survey_code=1234")
    grant_due_credits()
    assert recruiters.credited == ["1234"]
    assert recruiters.requests == [("GET", "/sona/uni/services/SonaAPI.svc/WebstudyCredit")]
    assert TOKEN not in saved.text + ending.html + caplog.text


@pytest.mark.parametrize(("fault", "wait"), [(500, 5), (429, 120), ("garbled", 5)])
def test_a_passing_failure_is_tried_again_later(study, client, walker, recruiters, fault, wait):
    connect_sona(client, study)
    recruiters.faults = [fault]
    before = now()
    walker.finish(walker.start(study, "survey_code=1234"))
    recruit = wait_until(lambda: [each for each in rows(Recruit) if each.error])[0]
    assert before <= recruit.next_attempt_at - timedelta(seconds=wait) <= now()
    assert "will try again" in client.get(f"/studies/{study.id}/recruiting").text
    change(Recruit, recruit.id, next_attempt_at=now())
    sweep()
    assert not recruit_once(credit="granted").error and recruiters.credited == ["1234"]


def test_a_lagging_call_holds_up_nobody_and_is_not_made_twice(study, client, walker, recruiters):
    connect_sona(client, study)
    recruiters.faults = ["lag"]
    assert walker.finish(walker.start(study, "survey_code=1234")).ending == "finished"
    wait_until(lambda: recruiters.requests)
    grant_due_credits()
    recruiters.lag_over.set()
    recruit_once(credit="granted")
    assert len(recruiters.requests) == 1


def test_the_last_attempt_timing_out_is_a_failure(study, client, walker, recruiters, monkeypatch):
    connect_sona(client, study)
    walker.start(study, "survey_code=1234")
    due = {"credit": "due", "next_attempt_at": now(), "attempts": MAX_ATTEMPTS - 1}
    change(Recruit, rows(Recruit)[0].id, **due)
    monkeypatch.setattr(calls, "TIMEOUT_SECONDS", 0.2)
    recruiters.faults = ["lag"]
    grant_due_credits()
    assert "did not answer in time" in recruit_once(credit="failed").error


def test_refusals_are_listed_and_can_be_retried(study, client, walker, recruiters):
    connect_sona(client, study, token="wrong-token")
    for query in ("survey_code=1234", "survey_code=%SURVEY_CODE%"):
        walker.finish(walker.start(study, query))
    wait_until(lambda: sweep() or len(rows(Recruit, credit="failed")) == 2)
    page = client.get(f"/studies/{study.id}/recruiting").text
    assert "Authentication failed" in page and "without a survey code" in page
    assert "failed for 2 participants" in page and "wrong-token" not in page
    connect_sona(client, study)
    client.post(f"/studies/{study.id}/recruiting/retry-credits")
    wait_until(lambda: sweep() or rows(Recruit, credit="granted"))
    assert recruiters.credited == ["1234"]


@pytest.mark.parametrize("query", ["survey_code=1234", ""])
def test_the_ending_says_when_credit_has_failed(study, walker, query):
    set_recruiter(study, "sona")
    ending = walker.finish(walker.start(study, query))
    assert query or "could not be granted" in ending.html
    recruit_once(credit="failed")
    html = walker.open(ending.url).html
    assert "could not be granted" in html and "is granted" not in html
