"""Stored studies to import into and export from."""

import csv
import io

import sqlalchemy as sa
from sqlmodel import select

from app.db.transactions import db
from app.exchange.archive.contents import archived_tables, rows_of_study
from app.exchange.archive.writing import write_archive
from app.exchange.exports.catalogue import export_csv
from app.exchange.imports.lifecycle import discard, withdraw_import
from app.exchange.imports.plan import Choices
from app.exchange.imports.priming import prime
from app.exchange.imports.removal import study_imports
from app.exchange.imports.responses import import_responses
from app.protocol.models import Answer, Picture, Question
from app.recruiters.models import Connection, Recruit, Recruiter, Recruiting
from app.review.decisions.log import NewDecision, Part, codes_for, record
from app.review.models import Action, DecisionOutcome, Phrase
from app.studies.samples import mark_study_stale
from app.survey.models import Listing, Participant, Source
from satura.reading.codebooks import read_codebook
from satura.reading.responses import read_dataset
from tests.app.factories import add_list, code_phrases, make_study, rows, sample_of, settle

AWKWARD = ["=1+1", "+ calor", "-cold", "'=x", "👩‍🔬", "甘い", "حلو", "NA", "two\nlines"]


def load(study, text, **choices):
    data = text if isinstance(text, bytes) else text.encode()
    message = import_responses(study.id, None, "pilot.csv", read_dataset(data), Choices(**choices))
    settle()
    return message


def remove_latest(study):
    with db.write(study.id) as session:
        withdraw_import(session, record := study_imports(session, study.id)[0], None)
    staying = discard(record.id, sa.true())
    settle()
    return staying


def archive_of(study):
    write_archive(study.id, file := io.BytesIO())
    return file


def exported(study, name):
    settle()
    return b"".join(export_csv(study, name))


def table(study, name, *columns):
    found = list(csv.DictReader(io.StringIO(exported(study, name).decode("utf-8-sig"), newline="")))
    return [tuple(row[column] for column in columns) for row in found] if columns else found


def row_counts(study):
    """Without the logs, which rightly remember an import that was removed."""
    with db.read() as session:
        return {
            each.name: session.run(
                sa.select(sa.func.count()).select_from(each).where(rows_of_study(each, study.id))
            ).scalar()
            for each in archived_tables()
            if each.name not in ("statechange", "studychange")
        }


def varied_study(owner):
    """Live and imported lists, every kind of decision, and things that must never leave."""
    concepts = [("bat", "animal", "animals"), "piña"]
    study = make_study(owner, concepts, groups=("blind", "sighted"), min_lists=2, target=0.5)
    first = add_list(study, "bat (animal)", ["black and small", "no idea", *AWKWARD], "blind")
    add_list(study, "bat (animal)", ["black", "flies"], "blind")
    add_list(study, "piña", [], "blind", first)
    left_out = add_list(study, "piña", ["asdf"], "sighted")
    code_phrases(study, {"black": "black", "no idea": None, "=1+1": "=sum", "cold": "cold"})
    load(
        study,
        "id,concept,response,code\nANA-LOPEZ,piña,dulce,sweet\n2,piña,dulce,sweet\n3,piña,dulce,nice",
        group="blind",
    )
    prime(
        study.id,
        "old.csv",
        read_codebook(b"concept,response,code,definition\nfig,sugary,sweet,Of sugar"),
    )
    [compound] = rows(
        Phrase,
        text="black and small",
        concept_id=sample_of(study, "bat (animal)", "blind").concept_id,
    )
    with db.write(study.id) as session:
        codes = codes_for(session, study.id, ["black", "small"])
        parts = [Part(code.id, label) for label, code in codes.items()]
        action = Action(
            study_id=study.id,
            kind="decide",
            account_id=owner.id,
            details={"code_id": codes["small"].id},
        )
        record(
            session,
            action,
            [NewDecision(compound.id, DecisionOutcome.CODED, parts, account_id=owner.id)],
        )
        session.get(Participant, left_out.id).sqlmodel_update(
            {"included": False, "exclusion_reason": "Typed nonsense"}
        )
        _add_the_rest(session, study, first, compound.concept_id)
        mark_study_stale(session, study.id)
    settle()
    secrets = ["PROLIFIC-123", "API-KEY", "PAY-CODE", "ANA-LOPEZ", "UNSENT", "P-preview"]
    return study, [*secrets, first.token, study.link_token, owner.email, owner.password_hash]


def _add_the_rest(session, study, participant, concept_id):
    own = {"study_id": study.id, "recruiter": Recruiter.PROLIFIC}
    question = Question(study_id=study.id, prompt="Your age", options=["young", "old"])
    preview = Participant(
        study_id=study.id,
        group_id=participant.group_id,
        pseudonym="P-preview",
        source=Source.PREVIEW,
        included=False,
    )
    session.add_all([question, preview])
    session.flush()
    listing = session.exec(select(Listing).filter_by(participant_id=participant.id)).first()
    listing.draft = ["UNSENT"]
    session.add_all(
        [
            Answer(participant_id=participant.id, question_id=question.id, text="old"),
            Listing(participant_id=preview.id, sample_id=listing.sample_id),
            Picture(concept_id=concept_id, alt="", media_type="image/png", content=b"\xfb\0PNG"),
            Recruit(**own, participant_id=participant.id, external_id="PROLIFIC-123"),
            Connection(**own, token="API-KEY"),
            Recruiting(**own, completion_code="PAY-CODE"),
        ]
    )
