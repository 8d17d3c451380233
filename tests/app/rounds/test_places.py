"""An opened place is a promise."""

from datetime import timedelta

import pytest

from app.db.columns import now
from app.db.transactions import db
from app.recruiters.models import Recruiter
from app.rounds.models import Place, Round
from app.rounds.services import end_round, free_place, open_round
from app.rounds.tasks import sweep
from app.studies.models import Sample, Status, Study, StudyChange
from app.studies.services import set_sample_closed, set_status
from app.survey.models import Participant
from satura.errors import InputError
from tests.app.factories import make_study, rows, settle
from tests.app.rounds.studies import CODE, let_time_pass, open_by_hand, paid_study, sent
from tests.app.survey.protocols import change


@pytest.fixture
def study(owner):
    return paid_study(owner)


def lists_in(study):
    return [sample.used for sample in rows(Sample, study_id=study.id)]


def test_nobody_is_admitted_before_the_first_round(walker, study):
    assert walker.enter(study, sent("a")).ending == "not-open"


def test_a_place_is_held_from_the_consent_page_and_the_rest_are_told_before_it(walker, study):
    open_by_hand(study, 3, 2)
    screens = [walker.enter(study, sent(n)) for n in range(5)]
    assert [screen.ending for screen in screens] == [None, None, None, "waiting", "waiting"]
    assert "at most 2 in all" in screens[0].html
    assert walker.enter(study, sent(0)).step == "consent"
    for screen in screens[:3]:
        assert CODE in walker.finish(walker.send(walker.send(screen))).html
    assert lists_in(study) == [1] * 6
    assert walker.enter(study, sent(9)).ending == "full"


def test_a_round_ends_when_its_number_have_finished(walker, study):
    open_by_hand(study, 1, 6)
    walker.finish(walker.start(study, sent("a")))
    sweep()
    assert rows(Round)[0].ended_at
    assert [change.description for change in rows(StudyChange)] == [
        "Opened round 1: 1 participant with 6 concepts each, at 1.60 USD for 8 minutes.",
        "Ended round 1: 1 of its 1 participant had finished.",
    ]


def test_uneven_lists_are_dealt_exactly_though_their_samples_wait_for_coders(walker, owner):
    concepts = [(name, "", name[0]) for name in ("a1", "a2", "a3", "a4", "b1", "c1")]
    study = paid_study(owner, concepts, min_lists=2, separate_categories=True)
    open_by_hand(study, 5, 3, [5, 4, 3, 2, 1, 0])
    for n in range(5):
        walker.finish(walker.start(study, sent(n)))
        settle()
    assert lists_in(study) == [5, 4, 3, 2, 1, 0]


def test_declining_frees_the_place_at_once(walker, study):
    open_by_hand(study, 1, 6)
    assert walker.send(walker.enter(study, sent("a")), action="decline").ending == "declined"
    assert walker.enter(study, sent("b")).step == "consent"


@pytest.mark.parametrize("consents", [False, True])
def test_the_recruiter_can_free_a_leavers_place(walker, study, consents):
    open_by_hand(study, 1, 6)
    (walker.start if consents else walker.enter)(study, sent("a"))
    with db.write(study.id) as session:
        free_place(session, study.id, Recruiter.PROLIFIC, "id-a")
    assert not any(sample.reserved for sample in rows(Sample))
    assert walker.enter(study, sent("b")).step == "consent"


def test_a_replacement_gets_the_concepts_of_a_silent_leaver_who_may_still_finish(walker, owner):
    study = paid_study(owner, rule_kind="fixed", min_lists=2, max_lists=2)
    open_by_hand(study, 2, 6)
    leaver = walker.start(study, sent("leaver"))
    walker.finish(walker.start(study, sent("stayer")))
    walker.finish(walker.start(study, sent("replacement")))
    assert lists_in(study) == [2] * 6
    assert CODE in walker.finish(leaver).html


def test_a_recruiter_that_sends_far_too_many_is_stopped(walker, study):
    open_by_hand(study, 4, 3)
    admitted = 0
    for n in range(12):
        admitted += walker.enter(study, sent(n)).step == "consent"
        let_time_pass(seconds=11)
    assert admitted == 4 + 5


def test_on_an_open_link_a_reload_keeps_the_place_and_only_a_long_silence_frees_it(walker, owner):
    study = make_study(owner, in_rounds=True)
    open_by_hand(study, 1, 3)
    first = walker.enter(study)
    assert walker.visit(first.address).step == "consent"
    let_time_pass(minutes=1)
    assert walker.enter(study).ending == "waiting"
    let_time_pass(minutes=5)
    assert walker.enter(study).step == "consent"
    assert walker.finish(walker.send(walker.send(first))).ending == "finished"


@pytest.mark.parametrize("event", ["round ends", "paused", "closed", "concepts closed"])
def test_whoever_saw_the_consent_page_ends_with_the_code(walker, study, event):
    open_by_hand(study, 2, 3)
    reading = walker.enter(study, sent("a"))
    sample_ids = [sample.id for sample in rows(Sample)]
    with db.write(study.id) as session:
        stored = session.get_one(Study, study.id)
        if event == "round ends":
            end_round(session, stored, None)
        elif event == "concepts closed":
            for sample_id in sample_ids:
                set_sample_closed(session, session.get_one(Sample, sample_id), True)
        else:
            set_status(session, stored, Status(event), None)
    ending = walker.finish(walker.send(walker.send(reading)))
    assert (ending.ending, CODE in ending.html) == ("finished", True)
    assert rows(Participant)[0].round_id == rows(Round)[0].id


def test_whoever_did_not_consent_is_forgotten_after_the_round(walker, study):
    opened = open_by_hand(study, 2, 3)
    walker.enter(study, sent("reads"))
    walker.start(study, sent("agrees"))
    sweep()
    assert len(rows(Place)) == 2
    change(Round, opened.id, ended_at=now() - timedelta(hours=25))
    sweep()
    assert [place.visitor for place in rows(Place)] == [None]


def test_a_round_is_not_opened_twice(study):
    open_by_hand(study, 2, 3)
    with pytest.raises(InputError, match="opened already"), db.write(study.id) as session:
        open_round(session, session.get_one(Study, study.id), 1, [], None)
