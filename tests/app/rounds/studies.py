"""Studies that run in rounds, and the people whom a recruiter sends them."""

from datetime import timedelta

import sqlalchemy as sa

from app.db.transactions import db
from app.recruiters.models import Recruiter
from app.recruiters.setup import choose_recruiter
from app.rounds.history import rounds_of
from app.rounds.models import places
from app.rounds.services import open_round, priced
from app.studies.models import Group, Sample, Study
from app.survey.models import participants
from tests.app.factories import make_study, rows, settle

CODE = "C0DE"
SIX = ("dog", "cat", "hammer", "chair", "freedom", "justice")


def paid_study(owner, concepts=SIX, **settings):
    study = make_study(owner, concepts, in_rounds=True, **settings)
    with db.write(study.id) as session:
        choose_recruiter(session, study.id, Recruiter.PROLIFIC, completion_code=CODE)
    return study


def open_by_hand(study, people, concepts_each, lists=None):
    """The same round in each group. `lists` is in the order of the concepts, or else even."""
    offered = []
    for group in rows(Group, study_id=study.id):
        ids = [sample.id for sample in rows(Sample, group_id=group.id)]
        each = lists or [people * concepts_each // len(ids)] * len(ids)
        quotas = {id: count for id, count in zip(ids, each, strict=True) if count}
        offered.append(priced(study, group.id, people, concepts_each, quotas))
    with db.write(study.id) as session:
        number = len(rounds_of(session, study.id)) + 1
        return open_round(session, session.get_one(Study, study.id), number, offered, None)


def sent(name):
    return f"PROLIFIC_PID=id-{name}"


def let_time_pass(**length):
    """As if everybody had last been heard of that much earlier."""
    with db.write() as session:
        for column in (places.c.seen_at, places.c.present_until, participants.c.holds_until):
            table = column.table
            for id, moment in session.run(sa.select(table.c.id, column)).all():
                earlier = moment and moment - timedelta(**length)
                session.run(table.update().filter_by(id=id).values({column: earlier}))


def play(walker, study, names):
    """Each lists one thing that everybody does, and one of their own."""
    for name in names:
        screen = walker.start(study, sent(name))
        while not screen.ending:
            screen = walker.send(screen, "is known", f"word {name}")
    settle()
