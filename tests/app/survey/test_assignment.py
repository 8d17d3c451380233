import secrets
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from app.db.columns import now
from app.db.transactions import db
from app.studies.models import Group, Sample, Study
from app.studies.places import Refusal, refusal
from app.studies.services import set_sample_closed, set_status
from app.survey import tasks
from app.survey.assignment import advance
from app.survey.models import Listing, Participant, Response, Source, participants
from app.survey.services import Entry, enrol, hand_in
from tests.app.factories import add_list, code_phrases, make_study, rows, sample_of, settle

MANY = [f"concept {number}" for number in range(12)]


def arrive(study, source=Source.LIVE):
    group_id = rows(Group, study_id=study.id)[0].id
    with db.write(study.id) as session:
        study = session.get(Study, study.id)
        turned_away = source == Source.LIVE and refusal(session, study, group_id)
        return turned_away or enrol(session, study, group_id, secrets.token_urlsafe(), source)


def step(participant, answer=None):
    """Answer the current concept, if `answer` is given, and return the listing now shown."""
    with db.write(participant.study_id) as session:
        study = session.get(Study, participant.study_id)
        participant = session.get(Participant, participant.id)
        current = advance(session, study, participant)
        if answer is not None:
            hand_in(session, participant, current, [Entry(text) for text in answer])
            current = advance(session, study, participant)
    return current


def finish(participant, answer=("a",)):
    while step(participant, answer):
        pass
    return rows(Listing, participant_id=participant.id)


def abandon(participant):
    with db.write(participant.study_id) as session:
        overdue = {"holds_until": now() - timedelta(minutes=1)}
        session.run(participants.update().filter_by(id=participant.id).values(overdue))
    tasks.sweep()


def test_a_participant_gets_distinct_concepts_with_their_positions(owner):
    done = finish(arrive(make_study(owner, MANY)))
    assert len({listing.sample_id for listing in done}) == 10
    assert sorted(listing.position for listing in done) == list(range(1, 11))
    assert rows(Participant)[0].progress == "finished"


def test_places_go_to_the_greatest_need_net_of_reservations(owner):
    study = make_study(owner, MANY, concepts_per_participant=4)
    for _ in range(6):
        arrive(study)
    assert {sample.reserved for sample in rows(Sample)} == {2}


def test_a_concept_that_stops_before_it_is_reached_is_replaced(owner):
    study = make_study(owner, MANY, concepts_per_participant=3)
    participant = arrive(study)
    step(participant)
    [stopping, _] = [each.sample_id for each in rows(Listing) if each.position is None]
    with db.write(study.id) as session:
        set_sample_closed(session, session.get(Sample, stopping), True)
    done = finish(participant)
    assert len(done) == 3
    assert stopping not in [listing.sample_id for listing in done]


def test_a_skip_is_replaced_at_most_three_times(owner):
    done = finish(arrive(make_study(owner, MANY, concepts_per_participant=2)), answer=[])
    assert [listing.state for listing in done] == ["skipped"] * 5


def test_someone_who_runs_out_of_concepts_finishes_normally(owner):
    assert len(finish(arrive(make_study(owner)))) == 3
    assert rows(Participant)[0].progress == "finished"


def test_an_abandoned_place_is_freed_and_a_late_submission_kept(owner):
    study = make_study(owner, ["dog", "cat"], min_lists=2, max_lists=2)
    late, _ = arrive(study), arrive(study)
    shown = step(late)
    assert arrive(study) == Refusal.WAITING
    abandon(late)
    assert [listing.state for listing in rows(Listing, participant_id=late.id)] == ["expired"]
    assert isinstance(arrive(study), Participant)
    assert step(late) == shown
    assert step(late, ["barks"]) is None
    assert [response.text for response in rows(Response)] == ["barks"]


def test_fifty_at_once_take_no_more_than_the_places_left(owner):
    study = make_study(owner, ["dog"], min_lists=3)
    with ThreadPoolExecutor(25) as pool:
        outcomes = list(pool.map(arrive, [study] * 50))
    assert outcomes.count(Refusal.WAITING) == 47
    assert sample_of(study, "dog").reserved == 3


def test_handing_in_again_adds_to_the_end_of_a_list(owner):
    study = make_study(owner)
    participant = arrive(study)
    listing_id = step(participant)
    for texts in (["a", "b", "a"], [], ["c"]):
        with db.write(study.id) as session:
            hand_in(session, participant, listing_id, [Entry(text) for text in texts])
    assert [(r.position, r.text) for r in rows(Response)] == list(enumerate("abac", 1))
    assert rows(Listing, id=listing_id)[0].state == "submitted"


def test_a_preview_reaches_no_count_or_estimate(owner):
    study = make_study(owner, status="draft")
    preview = arrive(study, Source.PREVIEW)
    assert {sample.reserved for sample in rows(Sample)} == {0}
    assert len(finish(preview)) == 3
    settle()
    assert {(sample.used, sample.T) for sample in rows(Sample)} == {(0, 0)}
    assert not rows(Response)


def test_each_reason_to_turn_someone_away(owner):
    assert arrive(make_study(owner, status="paused")) == Refusal.NOT_OPEN
    budgeted = make_study(owner, participant_budget=1)
    arrive(budgeted)
    assert arrive(budgeted) == Refusal.FULL
    study = make_study(owner, ["dog"], min_lists=2)
    add_list(study, "dog", ["barks"])
    add_list(study, "dog", ["barks"])
    settle()
    assert arrive(study) == Refusal.WAITING
    code_phrases(study)
    settle()
    assert arrive(study) == Refusal.FULL


def test_closing_a_study_lets_participants_finish_the_concept_in_hand(owner):
    study = make_study(owner)
    participant = arrive(study)
    step(participant)
    with db.write(study.id) as session:
        set_status(session, session.get(Study, study.id), "closed", None)
    assert [listing.state for listing in finish(participant)] == ["submitted"]


def test_concepts_of_one_category_are_kept_apart(owner):
    concepts = [(name, "", f"kind {number % 4}") for number, name in enumerate(MANY)]
    study = make_study(owner, concepts, concepts_per_participant=4, separate_categories=True)
    kinds = {sample.id: number % 4 for number, sample in enumerate(rows(Sample))}
    for _ in range(3):
        assert {kinds[listing.sample_id] for listing in finish(arrive(study))} == {0, 1, 2, 3}
