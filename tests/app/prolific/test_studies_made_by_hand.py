from datetime import timedelta

import pytest

from app.db.columns import now
from app.db.transactions import db
from app.prolific.polling import due_connections, poll_due_studies
from app.prolific.tasks import sweep
from app.recruiters.calls import CallFailed
from app.recruiters.links import handout
from app.recruiters.models import Connection
from app.studies.models import Study
from tests.app.factories import make_study, rows, settle, wait_until
from tests.app.html_forms import open_form
from tests.app.prolific.mock import TOKEN
from tests.app.prolific.studies import (
    begin,
    button,
    connect,
    keep_worker_away,
    let_time_pass,
    set_status,
    take_part,
    visit,
)
from tests.app.rounds.studies import open_by_hand
from tests.app.survey.protocols import change, set_recruiter


def save(client, study, **typed):
    form = open_form(client, f"/studies/{study.id}/recruiting")
    return form.send(**{"recruiter": "prolific", "completion_code": "DONE"} | typed).text


@pytest.fixture
def by_hand(app, owner, client, prolific):
    def make(groups=("all",), places=100, status="ACTIVE", **settings):
        study = make_study(owner, ["dog"], groups, **{"min_lists": 3, "max_lists": 3} | settings)
        set_recruiter(study, "prolific", completion_code="DONE")
        with app.test_request_context():
            links = handout(rows(Study, id=study.id)[0]).links
        terms = {"status": status, "total_available_places": places}
        remotes = [prolific.add_study(external_study_url=each.url, **terms) for each in links]
        connect(study)
        save(client, study, auto_pause="y", prolific_study=" ".join(r["id"] for r in remotes))
        return study, *remotes

    return make


def crowd(prolific, remote):
    """All whom Prolific lets in, of many who try."""
    return [*filter(None, (prolific.reserve(remote) for _ in range(20)))]


def enter(prolific, walker, submission):
    return walker.visit(prolific.start(submission).removeprefix("http://localhost"))


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("https://app.prolific.com/researcher/workspaces/studies/abc1/submissions?x=1", "abc1"),
        ("https://app.prolific.com/researcher/studies/abc1/\r\n def2, abc1", "abc1\ndef2"),
        ("app.prolific.com/researcher/studies/abc1#top", "abc1"),
        ("https://app.prolific.com/researcher/workspaces/projects/abc1", None),
    ],
)
def test_a_study_s_id_is_found_in_any_of_its_addresses(owner, client, prolific, typed, kept):
    page = save(client, make_study(owner), prolific_study=typed, prolific_token=TOKEN)
    assert [each.remote_id for each in rows(Connection)] == [kept] * bool(kept)
    assert ("Paste the address of a study’s page" in page) == (kept is None)
    assert TOKEN not in page


def test_a_token_alone_turns_nothing_on(by_hand, client, prolific):
    study, _ = by_hand()
    save(client, study, auto_pause=None)
    visit(study)
    assert not prolific.requests
    button(client, f"/studies/{study.id}/recruiting", "Delete Prolific’s token").send()
    assert not rows(Connection)


def test_one_free_sitting_lets_in_one_person(by_hand, prolific, walker):
    study, remote = by_hand()
    visit(study)
    first = crowd(prolific, remote)
    visit(study)
    assert len(first) == 3 and remote["status"] == "PAUSED", "Reservations outlive a pause."
    pages = [walker.send(walker.send(enter(prolific, walker, each))) for each in first]
    for submission, page in zip(first[:2], pages, strict=False):
        assert walker.finish(page).ending == "finished"
        prolific.submit(submission, "DONE")
    prolific.set_status(first[2], "TIMED-OUT")
    settle()
    visit(study)
    [replacement] = crowd(prolific, remote)
    assert enter(prolific, walker, replacement).ending is None
    assert prolific.transitions == ["PAUSE", "START"]


def test_each_group_s_study_is_steered_by_its_own_room(by_hand, prolific, walker):
    study, full, open_ = by_hand(["a", "b"])
    for _ in range(3):
        begin(prolific, walker, full)
    visit(study)
    assert (full["status"], len(crowd(prolific, open_))) == ("PAUSED", 3)


def test_in_rounds_it_admits_the_round_s_number(by_hand, prolific, walker):
    study, remote = by_hand(in_rounds=True)
    visit(study)
    assert not crowd(prolific, remote)
    open_by_hand(study, 2, 1)
    visit(study)
    assert [enter(prolific, walker, each).ending for each in crowd(prolific, remote)] == [None] * 2


def test_a_study_with_just_enough_places_is_left_alone(by_hand, prolific, walker):
    study, remote = by_hand(places=2, in_rounds=True)
    open_by_hand(study, 2, 1)
    for _ in range(2):
        enter(prolific, walker, prolific.reserve(remote))
        visit(study)
    assert all(request.startswith("GET") for request in prolific.requests)


@pytest.mark.parametrize("status", ["PAUSED", "UNPUBLISHED", "COMPLETED"])
def test_a_study_that_satura_did_not_pause_is_never_started(by_hand, client, prolific, status):
    study, remote = by_hand(status=status)
    for here in ("paused", "live"):
        set_status(client, study, here)
        visit(study)
    assert remote["status"] == status and not prolific.transitions


def test_a_pause_whose_reply_was_lost_is_still_resumed(by_hand, client, prolific):
    study, _ = by_hand()
    set_status(client, study, "paused")
    prolific.fail_once("PAUSE", "lost reply")
    with pytest.raises(CallFailed):
        visit(study)
    set_status(client, study, "live")
    visit(study)
    assert prolific.transitions == ["PAUSE", "START"]


def is_due(study):
    let_time_pass(study, days=1)
    keep_worker_away(study, timedelta(0))
    with db.read() as session:
        return bool(due_connections(session))


def poll(study):
    """As the worker does. A worker that the test's presses have woken may get there first."""
    assert is_due(study)
    poll_due_studies()
    wait_until(lambda: not is_leased(rows(Connection)[0]))
    return rows(Connection)[0]


def is_leased(connection):
    return connection.next_call_at and not connection.failures


def test_the_sweep_has_the_worker_poll_without_any_press(by_hand, prolific):
    study, remote = by_hand()
    change(Study, study.id, status="paused")
    keep_worker_away(study, timedelta(0))
    sweep()
    wait_until(lambda: remote["status"] == "PAUSED" and not is_leased(rows(Connection)[0]))


def test_a_closed_study_is_stopped_and_polled_only_until_all_is_settled(by_hand, prolific, walker):
    study, remote = by_hand()
    submission = take_part(prolific, walker, remote)
    change(Study, study.id, status="closed")
    poll(study)
    assert remote["status"] == "COMPLETED"
    prolific.set_status(submission, "APPROVED")
    poll(study)
    assert not is_due(study)


@pytest.mark.parametrize(("status", "told"), [(401, "stopped asking"), (404, "does not know")])
def test_polling_ends_when_prolific_refuses_for_good(by_hand, client, prolific, status, told):
    study, remote = by_hand()
    prolific.before = lambda request: status
    poll(study)
    assert not is_due(study)
    assert told in client.get(f"/studies/{study.id}", follow_redirects=True).text
    prolific.before = lambda request: None
    button(client, f"/studies/{study.id}/prolific", "Ask Prolific now").send()
    wait_until(lambda: remote["submissions_config"]["max_concurrent_submissions"] == 3)


def test_passing_failures_are_waited_out_and_shown(by_hand, client, prolific):
    study, _ = by_hand()
    waits = []
    for fault in (500, "lost reply", 429):
        prolific.before = lambda request, fault=fault: fault
        waits.append(poll(study).next_call_at - now())
    assert waits[-1] > timedelta(seconds=60) > waits[0]
    assert "HTTP 429" in client.get(f"/studies/{study.id}/recruiting").text
    prolific.before = lambda request: None
    assert not poll(study).error
