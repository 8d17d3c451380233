import sqlalchemy as sa
from sqlmodel import SQLModel

from app.accounts.models import Account
from app.db.transactions import db
from app.exchange.imports.priming import prime, study_codebook
from app.review.decisions.erasure import erase_responses
from tests.app.factories import add_list, make_study, rows
from tests.app.review.coder import coding, labels


def everything_stored():
    with db.read() as session:
        tables = SQLModel.metadata.sorted_tables
        return str([session.run(sa.select(table)).all() for table in tables]).lower()


def test_nothing_that_only_they_wrote_is_left_anywhere(study, researcher, ana, ben):
    theirs = ["barks", "Zorba bit me", "zorba is big and smells", "like zorba", "zorba again"]
    leaving = add_list(study, "dog", theirs)
    add_list(study, "dog", ["barks", "bites", "loyal", "faithful"])
    ana.decide("barks", "barks")
    ana.decide("zorba bit me", "Zorba bit me")
    ana.decide("bites", "Zorba bit me")
    parts = [{"code": part, "text": part} for part in ("zorba is big", "smells")]
    ana.decide("zorba is big and smells", *parts)
    ana.decide("like zorba", "like zorba")
    ana.decide("loyal", "like zorba")
    ana.change("like zorba", "edit", label="friendly")
    ana.decide("zorba again", "zorba")
    ana.post("undo")
    researcher.submit("/reliability", coder=rows(Account, name="Ben")[0].id, share=1)
    second = [{"phrase": ana.phrase("like zorba")["id"], "codes": ["like Zorba"]}]
    assert ben.post("decisions", decisions=second, recoding=True).json["action"]
    ana.next()

    with db.write(study.id) as session:
        erase_responses(session, study.id, leaving.id)
    assert "zorba" not in everything_stored()
    assert coding(study) == ["barks: barks", "bites: bites", "loyal: friendly", "faithful: ?"]
    assert labels(study) == ["barks", "bites", "friendly"]
    assert "zorba" not in (str(ana.next()) + ana.page("/coding/history")).lower()


def withdraw(study, participant):
    with db.write(study.id) as session:
        erase_responses(session, study.id, participant.id)


def test_a_label_that_is_older_or_that_others_wrote_stays(study, ana):
    ana.submit("/codebook", label="has fur", definition="Any coat")
    leaving = add_list(study, "dog", ["Has fur", "red"])
    add_list(study, "dog", ["red and round"])
    ana.decide("has fur", "has fur")
    ana.decide("red", "red")
    ana.decide("red and round", *[{"code": part, "text": part} for part in ("red", "round")])
    withdraw(study, leaving)
    assert labels(study) == ["has fur", "red", "round"]


def test_a_tidied_label_and_the_studies_primed_with_it_lose_their_words(owner, study, ana):
    leaving = add_list(study, "dog", ["Zorba bit me.", "zorba drools"])
    add_list(study, "dog", ["bites"])
    ana.decide("zorba bit me.", "Zorba bit me")
    ana.decide("bites", "Zorba bit me")
    ana.decide("zorba drools", "zorba drools")
    later = make_study(owner)
    prime(later.id, "Earlier", study_codebook(study.id), source_study_id=study.id)
    withdraw(study, leaving)
    assert "zorba" not in everything_stored()
    assert labels(study) == labels(later) == ["bites"]
