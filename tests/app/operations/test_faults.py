"""Each fault strikes a real server under load. An audit then compares what is stored with what
was acknowledged, and the estimates with a rebuild."""

import threading
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from app.db.transactions import db
from app.review.models import Decision, Phrase
from app.studies.models import Sample, samples
from app.survey.models import Listing, Participant, Progress, responses
from tests.app.conftest import ON_CLUSTER
from tests.app.factories import rows
from tests.app.operations.conftest import require_server_programs, satura
from tests.conftest import skip_outside_ci
from tests.harness import clients, faults
from tests.harness.audit import audit
from tests.harness.deployments import deployed
from tests.harness.servers import wait_until
from tests.harness.services import is_root
from tests.harness.studies import add_study, is_current

AT_ONCE = 50
cluster_only = pytest.mark.skipif(not ON_CLUSTER, reason="needs SATURA_TEST_CLUSTER=1")


@pytest.fixture(scope="module")
def server(migrated):
    if ON_CLUSTER:
        require_server_programs()
    size = faults.SMALL_DISK_MEGABYTES if is_root() else None
    with deployed(cluster=ON_CLUSTER, breakable=True, megabytes=size) as deployment:
        yield deployment


@pytest.fixture(autouse=True)
def _connected(server):
    db.open(server.settings.database)
    server.wait_until_ready()


def test_killed_processes_lose_and_repeat_nothing(server):
    crowd = faults.survive(server, faults.kill, times=3)
    assert crowd.failures
    assert crowd.problems() == []


def test_late_and_repeated_tasks_change_no_estimate(server):
    assert faults.survive(server, faults.repeat_tasks, times=8).problems() == []


@cluster_only
def test_participants_go_on_while_redis_is_down_and_estimates_follow(server):
    crowd = faults.survive(server, faults.lose_broker, times=1)
    assert not crowd.failures
    assert crowd.problems() == []


@cluster_only
def test_a_cut_database_connection_loses_and_repeats_nothing(server):
    crowd = faults.survive(server, faults.cut_database, times=4)
    assert set(crowd.failures) == {503}
    assert crowd.problems() == []


def test_a_full_disk_refuses_lists_until_there_is_room(server):
    if not is_root():
        skip_outside_ci("only root can mount a small disk")
    crowd = faults.survive(server, faults.fill_disk, times=1)
    assert set(crowd.failures) == {503}
    assert crowd.problems() == []
    assert ("53100" if ON_CLUSTER else "SQLITE_FULL") in server.log()


def together(work):
    """Call each function at the same moment."""
    barrier = threading.Barrier(len(work))
    with ThreadPoolExecutor(len(work)) as threads:
        return list(threads.map(lambda each: (barrier.wait(), each())[1], work))


@pytest.fixture
def browser_on(server):
    opened = []
    yield lambda: (opened.append(clients.Browser(server.address)), opened[-1])[1]
    for browser in opened:
        browser.close()


@pytest.fixture
def arrive(server, browser_on):
    return lambda study: clients.Participant(browser_on(), Random(1)).arrive(server.link_to(study))


@cluster_only
def test_sign_in_stays_possible_and_limited_while_redis_is_down(server, browser_on):
    study, (owner, *_) = add_study(1)
    server.broker.stop()
    try:
        assert study.name in clients.sign_in(browser_on(), owner).get("/").text
        guesser = browser_on()
        with pytest.raises(clients.Failure, match="429"):
            for _ in range(25):
                clients.sign_in(guesser, "nobody@example.org")
    finally:
        server.broker.start()


def hand_in(person, texts):
    assert person.reach_concept()
    return {person.submit(texts): texts}


def problems(study, acknowledged):
    wait_until(lambda: is_current(study))
    return audit(study, acknowledged)


@pytest.mark.parametrize("limit", [{"min_lists": 2, "max_lists": 2}, {"participant_budget": 2}])
def test_the_last_place_goes_to_one_of_fifty(arrive, limit):
    study, _ = add_study(1, **limit)
    acknowledged = hand_in(arrive(study), ["barks"])
    wait_until(lambda: is_current(study))
    admitted = together([arrive(study).reach_concept for _ in range(AT_ONCE)])
    assert sum(admitted) == 1
    assert len(rows(Participant, study_id=study.id)) == 2
    assert problems(study, acknowledged) == []


def test_one_new_phrase_from_fifty_people_is_one_phrase_and_gets_one_decision(arrive, browser_on):
    study, (_, coder, _) = add_study(1, min_lists=AT_ONCE)
    people = [arrive(study) for _ in range(AT_ONCE)]
    assert all(person.reach_concept() for person in people)
    listings = together([lambda person=person: person.submit(["barks"]) for person in people])
    [sample] = rows(Sample, study_id=study.id)
    [phrase] = rows(Phrase, concept_id=sample.concept_id)

    headers = clients.sign_in(browser_on(), coder).headers

    def decide(number):
        browser, ruling = browser_on(), {"phrase": phrase.id, "codes": [f"code {number}"]}
        browser.headers = headers
        url = f"/studies/{study.id}/coding/api/decisions"
        return browser.send_json(url, {"decisions": [ruling]})

    answers = together([lambda number=number: decide(number) for number in range(AT_ONCE)])
    assert sum(not answer["conflicts"] for answer in answers) == 1
    assert len(rows(Decision, phrase_id=phrase.id)) == 1
    assert problems(study, {listing: ["barks"] for listing in listings}) == []


def test_fifty_copies_of_a_last_list_finish_a_participant_once(arrive, browser_on):
    study, _ = add_study(5, concepts_per_participant=1)
    person, texts = arrive(study), ["barks", "has a tail"]
    assert person.reach_concept()
    fields = person.page.hidden | {"response": texts}
    tabs = [browser_on() for _ in range(AT_ONCE)]
    for tab in tabs:
        tab.headers |= person.browser.headers
    pages = together([lambda tab=tab: tab.post(person.page.url, fields) for tab in tabs])
    [participant] = rows(Participant, study_id=study.id)
    [listing] = rows(Listing, participant_id=participant.id)
    assert participant.progress == Progress.FINISHED
    assert all(participant.pseudonym in page.text for page in pages)
    assert problems(study, {listing.id: texts}) == []


def test_the_audit_notices_a_lost_response_and_a_wrong_estimate(arrive):
    study, _ = add_study(1)
    acknowledged = hand_in(arrive(study), ["barks", "has a tail"])
    assert problems(study, acknowledged) == []
    with db.write(study.id) as session:
        session.run(samples.update().filter_by(study_id=study.id).values(Q2=9))
        lost = responses.c.listing_id.in_(acknowledged) & (responses.c.position == 2)
        session.run(responses.delete().where(lost))
    found = "\n".join(audit(study, acknowledged))
    assert "is not stored as it was acknowledged" in found
    assert "has Q2 9" in found


def test_backup_and_restore_work_while_serving(server, arrive, tmp_path):
    study, _ = add_study(3)
    person = arrive(study)
    acknowledged = hand_in(person, ["before the backup"])
    assert satura(server.settings, "backup", tmp_path / "backup.db").returncode == 0
    person.follow()
    hand_in(person, ["after the backup"])
    assert satura(server.settings, "restore", tmp_path / "backup.db", "--yes").returncode == 0

    # The same link leads to the concept that they had reached, and takes another list.
    acknowledged |= hand_in(person.arrive(person.page.url), ["after the restore"])
    assert problems(study, acknowledged) == []
