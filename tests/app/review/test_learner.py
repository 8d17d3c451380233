import threading

import pytest

from app.db.transactions import db
from app.review.suggestions.suggesters import learner_of
from app.survey import services
from tests.app import factories
from tests.app.factories import add_list, code_phrases, make_study


def responses_learnt(study):
    with learner_of(study.id) as learner:
        return learner.suggester.responses


@pytest.fixture
def two_studies(owner):
    studies = make_study(owner), make_study(owner)
    for study in studies:
        add_list(study, "dog", ["barks"])
        code_phrases(study)
        assert responses_learnt(study) == 1
    return studies


def test_a_repeated_phrase_is_learnt_by_its_own_study_alone(two_studies):
    study, other = two_studies
    for expected in (2, 3):
        add_list(study, "dog", ["barks", "bites"])
        assert (responses_learnt(study), responses_learnt(other)) == (expected, 1)


def test_a_list_is_learnt_though_another_study_committed_a_later_one_first(
    two_studies, monkeypatch
):
    if db.is_sqlite:
        pytest.skip("SQLite commits one study after another")
    slow, quick = two_studies
    stored, may_commit = threading.Event(), threading.Event()

    def hand_in_slowly(session, participant, *arguments):
        services.hand_in(session, participant, *arguments)
        if participant.study_id == slow.id:
            stored.set()
            may_commit.wait(60)

    monkeypatch.setattr(factories, "hand_in", hand_in_slowly)
    (writer := threading.Thread(target=add_list, args=(slow, "dog", ["barks"]))).start()
    try:
        assert stored.wait(60)
        add_list(quick, "dog", ["barks"])
        assert responses_learnt(slow) == 1
    finally:
        may_commit.set()
        writer.join()
    assert responses_learnt(slow) == 2
