import sqlalchemy as sa
from sqlmodel import SQLModel

from app.db.transactions import db
from app.jobs.models import Job
from app.jobs.services import save_file
from app.quality.services import set_excluded
from app.studies.places import paid_participants
from app.survey.models import Participant
from tests.app.factories import add_list, code_phrases, make_study, rows, sample_of, settle
from tests.app.operations.erased import files_holding, finish
from tests.app.survey.protocols import add_question
from tests.app.survey.walker import Screen


def withdraw(walker, screen):
    return Screen(walker.client.post(f"{screen.url}/withdraw", follow_redirects=True))


def everything_stored():
    with db.read() as session:
        return repr([session.run(sa.select(t)).all() for t in SQLModel.metadata.sorted_tables])


def add_job(study, status):
    with db.write() as session:
        session.add(job := Job(study_id=study.id, title="Export", kind="export", status=status))
    return job


def test_withdrawal_erases_the_text_wherever_it_went(database, study, walker):
    question = add_question(study, kind="text")
    first = walker.send(
        walker.answer(walker.send(walker.enter(study)), {question.id: "zebra answer"})
    )
    second = walker.send(first, "zebra response", "shared")
    walker.send(second, "zebra draft", action="more")
    add_list(study, first.concept, ["shared"])
    code_phrases(study)
    save_file(add_job(study, "done"), "export", [b"zebra response"])
    assert sample_of(study, first.concept).T == 2 and "zebra" in everything_stored()

    assert walker.open(f"{first.url}/withdraw").status == 200 and "zebra" in everything_stored()
    assert withdraw(walker, first).ending == "withdrawn"
    assert walker.send(second, "zebra late").ending == "withdrawn"
    sample = sample_of(study, first.concept)
    assert (sample.T, sample.S_obs, sample_of(study, second.concept).reserved) == (1, 1, 0)
    assert files_holding(database, "zebra") == []


def test_another_study_loses_the_analyses_that_drew_on_this_one(study, walker, owner, client):
    screen = walker.send(walker.start(study), "zebra")
    code_phrases(study)
    other = make_study(owner, [screen.concept], name="Another")
    add_list(other, screen.concept, ["horse"])
    code_phrases(other)
    for versus in (study.id, ""):
        client.post(f"/studies/{other.id}/analysis/norms", data={"versus": versus})
    settle()
    assert ["zebra" in str(job.result) for job in rows(Job)] == [True, False]
    withdraw(walker, screen)
    finish()
    assert [job.arguments["versus"] for job in rows(Job)] == [None]
    assert "zebra" not in everything_stored()


def test_withdrawal_erases_answers_that_were_never_sent(study, walker):
    question = add_question(study, kind="text")
    asking = walker.send(walker.enter(study))
    walker.send(asking, action="withdraw", **{f"answer-{question.id}": "zebra"})
    assert "zebra" in everything_stored()
    withdraw(walker, asking)
    assert "zebra" not in everything_stored()


def test_someone_who_withdraws_after_finishing_keeps_their_code(study, walker):
    ending = withdraw(walker, walker.finish(walker.start(study)))
    assert ending.ending == "withdrawn" and rows(Participant)[0].pseudonym in ending.html
    assert 'id="code"' not in withdraw(walker, walker.start(study)).html
    with db.read() as session:
        assert paid_participants(session, study.id) == 1


def test_withdrawal_erases_a_researchers_quotation_of_them(study, walker):
    screen = walker.send(walker.start(study), "zebra")
    with db.write(study.id) as session:
        participant = session.get(Participant, rows(Participant)[0].id)
        set_excluded(session, participant, True, "wrote zebra", None)
    withdraw(walker, screen)
    assert "zebra" not in everything_stored()
