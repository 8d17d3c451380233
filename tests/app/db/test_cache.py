from app.db import cache
from app.db.cache import StudyCache
from app.db.transactions import db
from app.jobs.runner import RunningJob
from app.studies.deletion_jobs import delete_study
from tests.app.factories import make_study


def test_a_value_is_kept_until_its_stamp_changes():
    kept = StudyCache()
    first = kept.get(list, 1, list, stamp="a")
    assert kept.get(list, 1, list, stamp="a") is first
    assert kept.get(list, 2, list, stamp="a") is not first
    assert kept.get(list, 1, list, stamp="b") is not first


def test_the_least_recently_used_value_goes_when_there_are_too_many(monkeypatch):
    monkeypatch.setattr(cache, "MOST_VALUES", 2)
    kept = StudyCache()
    values = {study_id: kept.get(list, study_id, list) for study_id in (1, 2, 1, 3)}
    assert kept.get(list, 1, list) is values[1]
    assert kept.get(list, 2, list) is not values[2]


def test_an_idle_value_goes(monkeypatch):
    kept = StudyCache()
    idle = kept.get(list, 1, list)
    monkeypatch.setattr(cache, "IDLE_SECONDS", 0)
    kept.get(list, 2, list)
    assert kept.get(list, 1, list) is not idle


def test_deleting_a_study_frees_its_values_and_no_others(owner):
    deleted, other = make_study(owner), make_study(owner)
    values = [db.cache.get(list, study.id, list) for study in (deleted, other)]
    delete_study(RunningJob(0, None, None, attempts=1), deleted.id)
    assert db.cache.get(list, deleted.id, list) is not values[0]
    assert db.cache.get(list, other.id, list) is values[1]
