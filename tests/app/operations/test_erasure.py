"""After each route to erasure, no byte of the data folder holds the text."""

import io
import os
import random
import subprocess
import sys
from datetime import timedelta

import pytest
import sqlalchemy as sa

from app.db.transactions import db
from app.exchange.imports.priming import prime, study_codebook
from app.jobs.models import Job, JobChunk, JobKind
from app.operations import erasure
from app.operations.backups import back_up, back_up_into, holding_backups
from app.operations.restoring import restore
from app.recruiters.models import Recruit
from app.review.models import phrases
from app.studies.models import Concept
from app.survey.models import Participant, Response
from app.survey.withdrawal import is_being_erased, withdraw
from tests.app.conftest import ON_CLUSTER
from tests.app.exchange.test_views import confirm, upload
from tests.app.factories import add_list, make_study, rows, settle
from tests.app.operations.contents import RELEASES, unpack_release
from tests.app.operations.erased import files_holding, finish
from tests.app.review.coder import Coder
from tests.app.survey.protocols import add_question, change
from tests.app.survey.walker import Walker
from tests.harness.servers import Process, environment_for, wait_until

sqlite_only = pytest.mark.skipif(ON_CLUSTER, reason="concerns SQLite's files")
own_folder = pytest.mark.skipif(ON_CLUSTER, reason="a separate worker has another data folder")

KILLED_IN_A_RESTORE = """
import os, pathlib, sys
from app.operations.restoring import restore
from app.operations.services import connect
from app.settings import Settings
connect(Settings())
restore(pathlib.Path(sys.argv[1]), Settings().data, lambda share: os._exit(9))
"""


@pytest.fixture
def study(owner):
    return make_study(owner)


@pytest.fixture
def personal_url(app, study, owner, client):
    """Of someone whose "zebra" has reached every place that text can reach."""
    walker, coder = Walker(app), Coder(client, study)
    question = add_question(study, kind="text")
    asked = walker.send(walker.enter(study))
    first = walker.send(walker.answer(asked, {question.id: "a zebra answer"}))
    walker.send(walker.send(first, "a Zebra bit me", "shared"), "zebra draft", action="more")
    add_list(study, first.concept, ["shared", "bites"])
    coder.decide("a zebra bit me", "A zebra bit me", concept=first.concept)
    coder.decide("bites", "dangerous", concept=first.concept)
    coder.change("dangerous", "edit", label="dangerous", definition="As in “a zebra bit me”")
    exclusion = f"/studies/{study.id}/participants/{rows(Participant)[0].id}"
    for action in ("exclude", "restore"):
        client.post(exclusion, data={"action": action, "reason": "wrote zebra"})
    settle()
    client.post(f"/studies/{study.id}/data/files", data={"name": "responses"})
    client.post(f"/studies/{study.id}/analysis/norms")
    exported = client.get(f"/studies/{study.id}/data/responses.csv").data
    for destination in (study, make_study(owner, name="Another")):
        form = {"holds": "responses", "responses-file": (io.BytesIO(exported), "export.csv")}
        client.post(f"/studies/{destination.id}/data/imports", data=form)
    client.post("/studies/restore", data={"file": (io.BytesIO(exported), "no archive.zip")})
    settle()
    return first.url


def by_the_participant(client, study, personal_url):
    client.application.test_client().post(f"{personal_url}/withdraw")


def by_a_researcher(client, study, personal_url):
    client.post(f"/studies/{study.id}/participants/{rows(Participant)[0].id}/erase")


def by_deleting_the_study(client, study, personal_url):
    client.post(f"/studies/{study.id}/delete", data={"confirmation": study.name})


ROUTES = [by_the_participant, by_a_researcher, by_deleting_the_study]


@pytest.mark.parametrize("erase", ROUTES)
def test_no_byte_is_left_nor_brought_back(database, client, study, personal_url, erase, tmp_path):
    back_up(tmp_path / "elsewhere.db")
    if not ON_CLUSTER:
        back_up_into(database.data, "backup")
    assert len(files_holding(database, "zebra")) >= (1 if ON_CLUSTER else 3)

    erase(client, study, personal_url)
    assert files_holding(database, "zebra") == []
    assert restore(tmp_path / "elsewhere.db", database.data).reapplied.total() == 1
    assert files_holding(database, "zebra") == []


def test_studies_primed_from_this_one_lose_the_text_too(database, owner, study, personal_url):
    later = make_study(owner, name="Primed")
    prime(later.id, "Earlier", study_codebook(study.id), source_study_id=study.id)
    add_job(later, "done")
    withdraw(study.id, rows(Participant)[0].id)
    assert files_holding(database, "zebra") == []


def test_another_studys_upload_stays_if_it_is_older_than_the_words(database, client, owner, study):
    other, table = make_study(owner, name="Another"), "participant,concept,response\nAda,dog,{}\n"
    older = upload(client, other, "older.csv", table.format("barks").encode())
    leaving = add_list(study, "dog", ["zebra"])
    upload(client, other, "export.csv", table.format("zebra").encode())
    withdraw(study.id, leaving.id)
    assert files_holding(database, "zebra") == []
    confirm(client, older, coded="yes")
    assert [each.text for each in rows(Response)] == ["barks"]


def test_an_imported_participants_file_goes_from_every_study(database, client, owner, study):
    table = b"participant,concept,response\nAda,dog,zebra\n"
    upload(client, make_study(owner, name="Another"), "pilot.csv", table)
    confirm(client, upload(client, study, "pilot.csv", table), coded="yes")
    withdraw(study.id, rows(Participant)[0].id)
    assert files_holding(database, "zebra") == []


def test_an_imported_participant_goes_with_their_codes_and_name(database, client, study):
    table = b"participant,concept,response\nAda Quagga,dog,zebra stripes\nBo,dog,barks\n"
    preview = upload(client, study, "pilot.csv", table)
    confirm(client, preview, coded="yes")
    assert files_holding(database, "zebra") and files_holding(database, "quagga")
    path = f"/studies/{study.id}/participants/{rows(Participant)[0].id}/erase"
    client.post(path, data={"with_id": "y"})
    assert files_holding(database, "zebra") == files_holding(database, "quagga") == []
    assert [each.text for each in rows(Response)] == ["barks"]


def test_erased_recruiter_ids_are_gone_and_stay_gone(database, client, study, tmp_path):
    done, at_work = add_list(study, "dog", ["barks"]), add_list(study, "dog", ["bites"])
    change(Participant, at_work.id, holds_until=at_work.started_at + timedelta(hours=1))
    with db.write(study.id) as session:
        for person, name in ((done, "zebra-id"), (at_work, "kept-id")):
            place = {"study_id": study.id, "participant_id": person.id}
            session.add(Recruit(**place, recruiter="panel", external_id=name))
    back_up(tmp_path / "elsewhere.db")
    client.post(f"/studies/{study.id}/recruiting/erase-ids")
    assert files_holding(database, "zebra") == []
    restore(tmp_path / "elsewhere.db", database.data)
    assert files_holding(database, "zebra") == []
    assert [each.external_id for each in rows(Recruit)] == [None, "kept-id"]


@own_folder
def test_the_copy_that_a_killed_restore_left_is_erased(database, study, tmp_path):
    leaving = add_list(study, "dog", ["zebra"])
    back_up(tmp_path / "backup.db")
    command = [sys.executable, "-c", KILLED_IN_A_RESTORE, tmp_path / "backup.db"]
    assert subprocess.run(command, env=environment_for(database), check=False).returncode == 9
    assert "copy.db" in files_holding(database, "zebra")
    withdraw(study.id, leaving.id)
    assert files_holding(database, "zebra") == []


@own_folder
def test_a_rewritten_backup_keeps_everyone_else_and_its_date(database, study):
    earlier = back_up_into(database.data, "backup")
    untouched = earlier.read_bytes()
    leaving, _ = add_list(study, "dog", ["zebra"]), add_list(study, "dog", ["barks"])
    later = back_up_into(database.data, "backup")
    os.utime(later, (10**9, 10**9))
    (database.data / "backups" / "damaged.db").write_bytes(untouched[:5000])
    back_up(database.data / "monday")
    withdraw(study.id, leaving.id)
    assert files_holding(database, "zebra") == []
    assert (earlier.read_bytes(), later.stat().st_mtime) == (untouched, 10**9)
    assert later.stat().st_mode & 0o077 == 0
    restore(later, database.data)
    finish()
    assert [each.text for each in rows(Response)] == ["barks"]


@pytest.mark.skipif(not ON_CLUSTER, reason="needs SATURA_TEST_CLUSTER=1")
def test_beat_reaches_backups_that_no_worker_can_see(database, study, tmp_path):
    leaving = add_list(study, "dog", ["zebra"])
    add_list(study, "dog", ["barks"])
    backup = back_up_into(database.data, "backup")
    assert b"zebra" in backup.read_bytes()
    with Process(["beat"], database, log=tmp_path / "beat.log"):
        withdraw(study.id, leaving.id)
        wait_until(lambda: b"zebra" not in backup.read_bytes())
    assert b"barks" in backup.read_bytes()


@own_folder
def test_a_backup_made_by_the_first_release_is_reached_too(database, tmp_path):
    (database.data / "backups").mkdir()
    old = unpack_release(RELEASES / "0.1.0.sql", database.data / "backups" / "old.db")
    restore(old, database.data)
    assert "old.db" in files_holding(database, "is loyal")
    leaving = rows(Participant)[2]
    withdraw(leaving.study_id, leaving.id)
    assert files_holding(database, "is loyal") == []
    assert "old.db" in files_holding(database, "has a tail")


@sqlite_only
def test_the_traces_that_moved_rows_leave_in_pages_are_erased(database, study):
    """SQLite's `secure_delete` alone leaves about one row in a thousand readable."""
    chance, dog = random.Random(1), rows(Concept)[0]
    texts = [f"{chance.random()} {chance.choice(['zebra', 'horse'])}" for _ in range(20_000)]
    with db.write(study.id) as session:
        session.run(phrases.insert(), [{"concept_id": dog.id, "text": text} for text in texts])
        session.run(phrases.delete().where(phrases.c.text.endswith("zebra")))
    assert db.empty_log() and files_holding(database, "zebra") == ["satura.db"]
    withdraw(study.id, add_list(study, "cat", ["purrs"]).id)
    assert files_holding(database, "zebra") == []


def add_job(study, status):
    with db.write() as session:
        job = Job(study_id=study.id, title="Export", kind=JobKind.EXPORT, status=status)
        session.add(job)
        session.flush()
        session.add(JobChunk(job_id=job.id, name="export", number=0, content=b"zebra"))
    return job


def still_being_erased(participant):
    erasure.finish_erasures()
    with db.read() as session:
        return is_being_erased(session, participant.id)


def test_a_job_under_way_loses_its_files_once_it_ends(study):
    leaving, job = add_list(study, "dog", ["zebra"]), add_job(study, "running")
    withdraw(study.id, leaving.id)
    later = add_job(study, "done")
    assert still_being_erased(leaving)
    change(Job, job.id, status="done")
    finish()
    assert [each.id for each in rows(Job)] == [later.id]
    assert not still_being_erased(leaving)


@sqlite_only
def test_an_erasure_is_not_finished_while_a_reader_or_a_backup_needs_the_old_data(database, study):
    first, second = (add_list(study, "dog", ["zebra"]) for _ in range(2))
    with db.read() as session:
        session.run(sa.select(phrases)).all()
        withdraw(study.id, first.id)
        assert still_being_erased(first)
    with holding_backups(database.data):
        withdraw(study.id, second.id)
        assert still_being_erased(second)
    assert files_holding(database, "zebra") == []


@sqlite_only
def test_a_large_database_is_not_rewritten_at_once_while_people_work(app, study, monkeypatch):
    monkeypatch.setattr(erasure, "_REWRITTEN_AT_ONCE_MB", -1000)
    Walker(app).start(study)
    leaving = add_list(study, "dog", ["zebra"])
    withdraw(study.id, leaving.id)
    assert still_being_erased(leaving)
    change(Participant, rows(Participant)[0].id, holds_until=None)
    finish()
    assert not still_being_erased(leaving)


def test_the_page_says_that_all_is_erased_only_once_it_is(app, study):
    walker = Walker(app)
    screen, job = walker.start(study), add_job(study, "running")
    page = walker.client.post(f"{screen.url}/withdraw", follow_redirects=True).text
    assert "being erased" in page and "has been erased" not in page
    change(Job, job.id, status="done")
    finish()
    assert "has been erased" in walker.open(screen.url).html
