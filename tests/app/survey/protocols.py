"""Sets up a study's protocol through the services that its pages use."""

from app.db.transactions import db
from app.protocol.models import Question, TaskOptions
from app.protocol.questions import save_question
from app.protocol.services import change_settings, protocol_of
from app.protocol.texts import save_texts
from app.recruiters.models import PersonalLink
from app.recruiters.roster import make_links
from app.recruiters.setup import choose_recruiter
from app.studies.models import Study
from app.survey.models import Response
from tests.app.factories import rows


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


def invite(study):
    """Switch to single-use links, and return a new one."""
    set_recruiter(study, "personal")
    with db.write(study.id) as session:
        make_links(session, study.id, study.link_token, 1)
    return f"/s/{study.link_token}?invitation={rows(PersonalLink)[-1].code}"


def stored_lists():
    """The texts of each list, in the order in which the lists were first sent."""
    lists = {}
    for response in rows(Response):
        lists.setdefault(response.listing_id, []).append(response.text)
    return list(lists.values())


def add_question(study, prompt="Well?", **values):
    question = Question(study_id=study.id, prompt=prompt, **{"options": ["yes", "no"]} | values)
    with db.write(study.id) as session:
        save_question(session, question)
    return question


def change(model, row_id, **values):
    with db.write() as session:
        session.get_one(model, row_id).sqlmodel_update(values)
