"""Sets up a study's protocol through the services that its pages use."""

from app.db.transactions import db
from app.protocol.models import Question, TaskOptions
from app.protocol.questions import save_question
from app.protocol.services import change_settings, protocol_of
from app.protocol.texts import save_texts
from app.recruiters.setup import choose_recruiter
from app.studies.models import Study


def set_task(study, **options):
    with db.write(study.id) as session:
        change_settings(session, TaskOptions, study.id, **options)


def set_texts(study, group=None, **texts):
    with db.write(study.id) as session:
        protocol = protocol_of(session, session.get_one(Study, study.id))
        save_texts(session, study.id, protocol, group, texts)


def set_recruiter(study, recruiter, **values):
    with db.write(study.id) as session:
        choose_recruiter(session, study.id, recruiter, **values)


def add_question(study, prompt="Well?", **values):
    question = Question(study_id=study.id, prompt=prompt, **{"options": ["yes", "no"]} | values)
    with db.write(study.id) as session:
        save_question(session, question)
    return question


def change(model, row_id, **values):
    with db.write() as session:
        session.get_one(model, row_id).sqlmodel_update(values)
