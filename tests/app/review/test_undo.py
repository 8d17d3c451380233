from collections import Counter

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from app.db.transactions import db
from app.review.decisions.current import decision_for, read_log, rebuild
from app.review.models import Action, Phrase
from app.review.suggestions.learner import Learner, position
from app.review.suggestions.suggesters import learner_of
from app.studies.models import Concept
from app.survey.models import Response
from tests.app.factories import add_list, make_study, rows
from tests.app.review.coder import Coder, coding, labels


def test_a_bulk_decision_undoes_in_one_step_with_the_codes_it_made(study, ana):
    add_list(study, "dog", ["barks", "bites", "digs"])
    ana.decide("digs", "digs")
    bulk = [ana.ruling("barks", "loud"), ana.ruling("bites", "digs"), ana.ruling("digs", "loud")]
    ana.post("decisions", decisions=bulk, bulk=True)
    ana.post("undo")
    assert (coding(study), labels(study)) == (["barks: ?", "bites: ?", "digs: digs"], ["digs"])
    ana.post("undo")
    assert "nothing to undo" in ana.post("undo").json["error"]


def test_an_undo_keeps_what_others_have_done_since(study, ana, ben):
    add_list(study, "dog", ["barks", "bites", "yaps"])
    ana.post("decisions", decisions=[ana.ruling("barks", "loud"), ana.ruling("bites", "loud")])
    ben.decide("bites", "bites")
    ben.decide("yaps", "loud")
    assert ana.post("undo").json["kept"] == 1
    assert coding(study) == ["barks: ?", "bites: bites", "yaps: loud"]


def test_a_rename_is_not_undone_over_a_later_one(study, ana, ben):
    ben.submit("/codebook", label="a")
    ana.change("a", "edit", label="b")
    ben.change("b", "edit", label="c")
    assert "changed since" in ana.post("undo").json["error"]
    ben.post("undo")
    ana.post("undo")
    assert labels(study) == ["a"]


def test_only_a_researcher_undoes_anothers_step_and_only_once(study, ana, ben, researcher):
    add_list(study, "dog", ["barks"])
    action = ana.decide("barks", "barks")
    assert ben.post("undo", action=action).status_code == 403
    assert "Undid: “barks”" in researcher.submit(f"/coding/history/{action}/undo")
    assert "undone already" in ana.submit(f"/coding/history/{action}/undo")
    researcher.submit(f"/coding/history/{rows(Action)[-1].id}/undo")
    assert (coding(study), labels(study)) == (["barks: barks"], ["barks"])


TEXT, LABEL = st.sampled_from(["barks", "bites"]), st.sampled_from("abc")
RESPONSE = st.sampled_from([None, None, 0, 1])
STEP = st.one_of(
    st.tuples(st.just("code"), TEXT, RESPONSE, st.lists(LABEL, min_size=1, max_size=2)),
    st.tuples(st.just("code"), TEXT, RESPONSE, st.lists(LABEL, min_size=1, max_size=1)),
    st.tuples(st.sampled_from(["invalid", "reopen"]), TEXT, RESPONSE),
    st.tuples(st.sampled_from(["merge", "edit"]), LABEL, LABEL),
    st.tuples(st.just("undo"), st.integers(0, 3)),
)


def take(coder, kind, *step):
    if kind == "code":
        coder.decide(step[0], *step[2], response=step[1])
    elif kind in ("invalid", "reopen"):
        coder.decide(step[0], response=step[1], **{kind: kind == "reopen" or "off task"})
    elif kind == "undo":
        for action in rows(Action, study_id=coder.study.id)[::-1][step[0] :][:1]:
            coder.submit(f"/coding/history/{action.id}/undo")
    elif step[0] in labels(coder.study):
        coder.change(step[0], kind, into=step[1], label=step[1])


def knowledge(learner):
    lessons = Counter(lesson for own in learner._learnt.values() for lesson in own)
    return learner._retired, lessons, learner.suggester.responses


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(steps=st.lists(STEP, min_size=8, max_size=12))
def test_the_log_alone_gives_what_is_in_force_and_every_step_undoes(owner, client, steps):
    coder = Coder(client, study := make_study(owner, concepts=["dog"]))
    for _ in range(2):
        add_list(study, "dog", ["barks", "bites"])
    for step in steps:
        before, logged = (coding(study), labels(study)), len(rows(Action))
        take(coder, *step)
        if len(rows(Action)) > logged:
            after = coding(study), labels(study)
            for expected in (before, after):
                coder.client.post(f"{coder.root}/coding/history/{rows(Action)[-1].id}/undo")
                assert (coding(study), labels(study)) == expected
        with learner_of(study.id):
            pass
    add_list(study, "dog", ["barks"])

    own = rows(Phrase, concept_id=rows(Concept, study_id=study.id)[0].id)
    with db.read() as session, learner_of(study.id) as following:
        holding = rebuild(read_log(session, [phrase.id for phrase in own]))
        fresh = Learner(session, study.id)
        fresh.catch_up(session, position(session, study.id))
        assert knowledge(following) == knowledge(fresh)
    for phrase in own:
        assert phrase.decision_id == holding.get((phrase.id, None))
        for response in rows(Response, phrase_id=phrase.id):
            assert response.decision_id == decision_for(holding, phrase.id, response.id)
    in_use = {label for line in coding(study) for label in line.split(": ")[1].split(" + ")}
    assert in_use - {"?", "-"} <= set(labels(study))


def test_the_history_offers_to_redo_what_was_undone(study, ana):
    add_list(study, "dog", ["barks"])
    ana.decide("barks", "loud")
    assert "Redo" not in ana.page("/coding/history")
    ana.post("undo")
    assert "Redo" in ana.page("/coding/history")
