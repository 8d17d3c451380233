import pytest

from app.db.columns import now
from app.db.transactions import db
from app.monitor import tasks
from app.monitor.recompute import assess_stale, store
from app.studies import services
from app.studies.models import Sample, StateChange, Study, samples
from tests.app.factories import add_list, code_phrases, make_study, rows, sample_of


@pytest.fixture
def study(owner):
    return make_study(owner, min_lists=4, max_lists=8)


def complete_dog(study):
    for extra in ("wags", "wags", "bites", "fetches"):
        add_list(study, "dog", ["barks", "furry", "loyal", extra])
    code_phrases(study)
    assert sample_of(study, "dog").state == "complete"


def test_one_rich_list_or_three_that_agree_complete_nothing(owner):
    study = make_study(owner)
    add_list(study, "dog", list("abcdefgh"))
    for _ in range(3):
        add_list(study, "cat", ["purrs", "furry"])
    code_phrases(study)
    dog, cat = sample_of(study, "dog"), sample_of(study, "cat")
    assert (dog.state, dog.coverage, dog.need) == ("collecting", None, 14)
    assert (cat.state, cat.coverage, cat.need) == ("collecting", 1, 12)


def test_only_coded_responses_complete_a_sample(study):
    for _ in range(4):
        add_list(study, "dog", ["barks", "furry"])
    waiting = sample_of(study, "dog")
    assert (waiting.state, waiting.coverage, waiting.backlog, waiting.places) == (
        "waiting",
        0,
        8,
        0,
    )
    code_phrases(study)
    assert sample_of(study, "dog").state == "complete"


def test_a_participant_counts_once_for_a_code_and_invalid_lists_do_not_count(study):
    add_list(study, "dog", ["barks", "Barks ", "it barks"])
    add_list(study, "dog", ["no idea"])
    code_phrases(study, {"barks": "barks", "it barks": "barks", "no idea": None})
    sample = sample_of(study, "dog")
    assert (sample.T, sample.U, sample.S_obs, sample.used) == (1, 1, 1, 2)


def test_a_decision_covers_later_responses_in_its_concept_only(study):
    add_list(study, "dog", ["furry"])
    code_phrases(study)
    add_list(study, "dog", ["FURRY"])
    add_list(study, "cat", ["furry"])
    assert (sample_of(study, "dog").backlog, sample_of(study, "cat").backlog) == (0, 1)


def test_a_recode_reopens_a_sample_and_each_change_is_logged_with_its_figures(study):
    complete_dog(study)
    code_phrases(study, {"barks": None, "furry": None, "loyal": None})
    sample = sample_of(study, "dog")
    assert sample.state == "collecting"
    assert sample.places > 0
    log = [(change.state, change.U) for change in rows(StateChange, sample_id=sample.id)]
    assert log[-2:] == [("complete", 16), ("collecting", 4)]


def test_a_higher_target_reopens_a_sample(study):
    complete_dog(study)
    with db.write(study.id) as session:
        services.change_rule(session, session.get(Study, study.id), {"target": 0.95}, None)
    assert sample_of(study, "dog").state == "collecting"


def test_a_late_list_makes_a_complete_sample_wait_until_it_is_coded(study):
    complete_dog(study)
    add_list(study, "dog", ["zq", "xw", "vk", "jj", "yy"])
    assert sample_of(study, "dog").state == "waiting"
    code_phrases(study)
    assert sample_of(study, "dog").state == "collecting"


def test_a_sample_is_capped_at_its_maximum_which_counts_skips(study):
    for number in range(6):
        add_list(study, "dog", [f"unique {number}"])
    add_list(study, "dog", [])
    add_list(study, "dog", [])
    code_phrases(study)
    assert sample_of(study, "dog").state == "capped"


def test_a_mostly_skipped_concept_waits_for_the_researcher(owner):
    study = make_study(owner)
    for _ in range(6):
        add_list(study, "freedom", [])
    sample = sample_of(study, "freedom")
    assert sample.state == "waiting"
    with db.write(study.id) as session:
        services.accept_skips(session, session.get(Sample, sample.id))
    assert sample_of(study, "freedom").state == "collecting"


def make_stale_silently(sample):
    with db.write(sample.study_id) as session:
        stale = {"stale_since": now(), "data_version": samples.c.data_version + 1, "T": 99}
        session.run(samples.update().filter_by(id=sample.id).values(stale))


def test_an_older_result_never_overwrites_a_newer_one(study):
    make_stale_silently(sample_of(study, "dog"))
    old = assess_stale(study.id)
    add_list(study, "dog", ["barks"])
    tasks.sweep()
    assert sample_of(study, "dog").T == 1
    with db.write(study.id) as session:
        store(session, old)
    assert sample_of(study, "dog").T == 1


def test_the_sweep_makes_up_for_a_lost_message(study):
    make_stale_silently(sample_of(study, "dog"))
    tasks.sweep()
    assert sample_of(study, "dog").T == 0
