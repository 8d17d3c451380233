import pytest

from app.db.transactions import db
from app.review.automatic import jobs, modes
from app.review.automatic.modes import audit_record, coding_sentence
from app.review.automatic.new_phrases import code_new_phrases
from app.review.decisions.log import NewDecision, Part, begin, codes_for, record
from app.review.models import (
    Action,
    Audit,
    Decision,
    DecisionOutcome,
    FittedRanker,
    Kind,
    Method,
    Phrase,
)
from app.review.settings import settings_of
from app.review.suggestions.fitting import refit
from app.review.suggestions.suggesters import learner_of
from app.studies.models import Study, StudyChange
from tests.app.factories import (
    add_list,
    code_phrases,
    make_study,
    rows,
    sample_of,
    settle,
    wait_until,
)
from tests.app.html_forms import open_form
from tests.app.review.coder import Coder, coding, labels

PROPERTIES = ["is dangerous", "has 4 legs", "eats meat", "lives outside", "runs quickly"]
PROPERTIES += ["sleeps often", "smells badly", "makes noise", "needs water", "looks pretty"]


def choose(researcher, mode, **more):
    form = {"coding_mode": mode, "precision": 0.9, "audit_share": 0.01} | more
    assert "is saved" in researcher.submit("/coding-mode", **form)


def sentence(study):
    with db.read() as session:
        return coding_sentence(session, session.get_one(Study, study.id))


@pytest.fixture
def practised(owner, client):
    """A study whose coders have given the same ten phrases their codes in twelve concepts."""
    names = [f"animal {letter}" for letter in "abcdefghijkl"]
    study = make_study(owner, concepts=[*names, "dog", "cat"])
    for name in names:
        add_list(study, name, PROPERTIES)
    code_phrases(study)
    return Coder(client, study)


def test_by_default_nothing_is_coded_without_a_person_and_the_ranker_is_fitted(practised):
    add_list(practised.study, "dog", ["eats meat"])
    code_new_phrases(practised.study.id)
    assert coding(practised.study)[-1] == "eats meat: ?"
    refit(practised.study.id)
    [stored] = rows(FittedRanker)
    with learner_of(practised.study.id) as learner:
        assert (learner.fitted_on, learner.suggester.ranker.to_dict()) == (120, stored.ranker)


def test_automatic_mode_accepts_nothing_without_evidence(study, researcher):
    add_list(study, "cat", ["has fur"])
    code_phrases(study)
    add_list(study, "dog", ["has fur"])
    choose(researcher, "automatic")
    code_new_phrases(study.id)
    assert coding(study)[-1] == "has fur: ?"
    assert "Nothing is being accepted yet" in researcher.page("/coding-mode")


def test_automatic_mode_takes_the_sure_ones_and_leaves_what_a_person_took_back(practised):
    study = practised.study
    doubtful = ["is not dangerous", "has 2 legs", "eats meat and makes noise", "dog", "purple"]
    add_list(study, "dog", [*PROPERTIES, *doubtful])
    choose(practised, "automatic")
    accepted = wait_until(lambda: rows(Decision, method=Method.AUTOMATIC))
    assert len(accepted) >= 5 and coding(study)[-5:] == [f"{text}: ?" for text in doubtful]
    assert all(line.split(": ")[1] in (line.split(": ")[0], "?") for line in coding(study))
    choose(practised, "manual", precision=0.99)
    assert "were accepted automatically" in sentence(study) and "manual" not in sentence(study)
    assert "at least 90% of the time; no coder had audited" in sentence(study)
    with learner_of(study.id) as learner:
        assert learner.suggester.responses == 120

    practised.post("undo", action=rows(Action, kind="machine")[0].id)
    choose(practised, "automatic")
    code_new_phrases(study.id)
    assert len(rows(Decision, method=Method.AUTOMATIC)) == len(accepted)


def test_audited_phrases_go_to_a_person_whose_verdict_is_reported(practised):
    add_list(practised.study, "dog", PROPERTIES)
    choose(practised, "automatic", audit_share=1)
    drawn = wait_until(lambda: rows(Audit))
    assert not rows(Decision, method=Method.AUTOMATIC)
    rulings = [{"phrase": audit.phrase_id, "codes": [audit.code_id]} for audit in drawn]
    rulings[0]["codes"] = ["something else"]
    practised.post("decisions", decisions=rulings)
    assert sentence(practised.study).startswith("The study used manual coding.")
    with db.read() as session:
        assert audit_record(session, practised.study.id) == (len(drawn), len(drawn), len(drawn) - 1)
    choose(practised, "automatic")
    add_list(practised.study, "cat", PROPERTIES)
    wait_until(lambda: code_new_phrases(practised.study.id) or rows(Decision, method="automatic"))
    assert f"confirmed {len(drawn) - 1} of {len(drawn)} such" in sentence(practised.study)


def test_bag_of_words_needs_no_coder_and_stays_named_until_it_is_taken_back(study, researcher):
    choose(researcher, "bag-of-words")
    add_list(study, "dog", ["has long tails", "is not dangerous", "dog"])

    def all_coded():
        code_new_phrases(study.id)
        return not sample_of(study, "dog").backlog

    wait_until(all_coded)
    coded = ["has long tails: long + tail", "is not dangerous: not dangerous", "dog: -"]
    assert coding(study) == coded
    with db.read() as session:
        assert settings_of(session, study.id).languages == "en"
    choose(researcher, "manual")
    assert "100.0% were coded by their content words" in sentence(study)
    assert "does not join synonyms" in sentence(study) and "manual" not in sentence(study)
    assert "to manual coding" in rows(StudyChange)[-1].description
    researcher.submit("/coding-mode/return")
    assert (sample_of(study, "dog").backlog, labels(study)) == (3, [])
    assert sentence(study) == "No response had been coded."
    researcher.post("undo")
    assert coding(study) == coded


def test_many_decisions_are_taken_back_in_steps_that_spare_a_persons(
    study, researcher, monkeypatch
):
    monkeypatch.setattr(jobs, "RETURNED_AT_ONCE", 2)
    choose(researcher, "bag-of-words")
    add_list(study, "dog", ["long tail", "long ears", "barks", "soft ears"])
    wait_until(lambda: code_new_phrases(study.id) or not sample_of(study, "dog").backlog)
    choose(researcher, "manual")
    with db.read() as session:
        ids = modes.automatic_decisions(session, study.id)
    researcher.decide("barks", "loud")
    with db.write(study.id) as session:
        jobs.return_to_queue(session, study.id, None, ids[:1], last=False)
    assert labels(study) == ["bark", "ear", "long", "loud", "soft"]
    researcher.post("undo", action=rows(Action)[-1].id)

    started = researcher.client.post(f"{researcher.root}/coding-mode/return")
    settle()
    assert "taken back" in researcher.client.get(started.location).text
    assert (sample_of(study, "dog").backlog, labels(study)) == (3, ["loud"])
    with db.write(study.id) as session:
        jobs.return_to_queue(session, study.id, None, ids, last=True)
    assert coding(study) == ["long tail: ?", "long ears: ?", "barks: loud", "soft ears: ?"]


def test_an_audited_phrase_that_a_machine_coded_later_is_not_checked(study):
    add_list(study, "dog", ["barks"])
    [phrase] = rows(Phrase)
    with db.write(study.id) as session:
        code = codes_for(session, study.id, ["barks"])["barks"]
        session.add(Audit(study_id=study.id, phrase_id=phrase.id, code_id=code.id))
        made = NewDecision(phrase.id, DecisionOutcome.CODED, [Part(code.id)], Method.BAG_OF_WORDS)
        record(session, begin(session, study.id, Kind.AUTOMATIC, None), [made])
        assert audit_record(session, study.id) == (1, 0, 0)


def test_an_earlier_page_does_not_change_the_mode_back(study, researcher):
    earlier = open_form(researcher.client, f"{researcher.root}/coding-mode")
    choose(researcher, "bag-of-words", audit_share=0.1)
    earlier.send(audit_share="0.5")
    with db.read() as session:
        mode, settings = modes.mode_of(session, study.id), settings_of(session, study.id)
    assert (mode, settings.audit_share) == ("bag-of-words", 0.5)
