"""A small invented study, part-way through and with a coding backlog."""

import secrets
from datetime import timedelta
from random import Random

import sqlalchemy as sa
from sqlmodel import select

from app.accounts.models import Account
from app.db.columns import now
from app.db.transactions import Session, db
from app.monitor.recompute import recompute
from app.quality.screening import screen
from app.rehearsal.demo.vocabulary import VOCABULARY
from app.review.decisions.log import NewDecision, Part, codes_for, record
from app.review.models import Action, DecisionOutcome, Kind, phrases
from app.studies.models import Group, Status, Study, concepts, samples
from app.studies.places import refusal
from app.studies.services import add_concepts, create_study
from app.survey.assignment import UPDATE_LISTING, advance
from app.survey.models import listings
from app.survey.services import Entry, enrol, hand_in
from coding.normalise import fold
from satura.reading.concepts import ConceptEntry, parse_concept

_PARTICIPANTS = 27
_LEFT_TO_CODE = 9
# Added near the end, so that some concepts are surely still open for the visitor.
_LATE_CONCEPTS, _LATE_PARTICIPANTS = ("bicycle", "trust", "luck"), 5
_CARELESS = 9
_CARELESS_LIST = ["no idea", "asdf"]

_PROPERTIES = {
    concept: [wordings.split("/") for wordings in text.split("; ")]
    for concept, (_, text) in VOCABULARY.items()
}
_CODE_OF = {
    (concept, fold(wording)): wordings[0]
    for concept, properties in _PROPERTIES.items()
    for wordings in properties
    for wording in wordings
}


def add_demo() -> None:
    """Unless the server has it already. It belongs to the server's owner, now or to come."""
    with db.write() as session:
        if session.exec(select(Study.id).where(Study.is_demo)).first():
            return
        study, rng = _create(session), Random(1)
        group_id = session.exec(select(Group.id).filter_by(study_id=study.id)).one()
    for number in range(_PARTICIPANTS):
        if number == _PARTICIPANTS - _LATE_PARTICIPANTS:
            with db.write(study.id) as session:
                add_concepts(session, study.id, map(_entry, _LATE_CONCEPTS))
        recompute(study.id)
        with db.write(study.id) as session:
            if not refusal(session, study, group_id):
                _take_part(session, study, group_id, rng, careless=number == _CARELESS)
            if number < _PARTICIPANTS - _LEFT_TO_CODE:
                _code_backlog(session, study)
    recompute(study.id)
    screen(study.id)


def _create(session: Session) -> Study:
    study = Study(
        name="Demo: concrete and abstract concepts",
        is_demo=True,
        status=Status.LIVE,
        concepts_per_participant=3,
        min_lists=10,
        max_lists=40,
    )
    entries = [_entry(concept) for concept in VOCABULARY if concept not in _LATE_CONCEPTS]
    owner_id = session.exec(select(Account.id).where(Account.is_server_owner)).first()
    return create_study(session, study, owner_id, entries)


def _entry(concept: str) -> ConceptEntry:
    return parse_concept(concept)._replace(category=VOCABULARY[concept][0])


def _take_part(session: Session, study: Study, group_id: int, rng: Random, careless: bool) -> None:
    participant = enrol(session, study, group_id, secrets.token_urlsafe())
    while listing_id := advance(session, study, participant):
        shown = sa.select(concepts.c.label).select_from(listings.join(samples).join(concepts))
        concept = session.run(shown.where(listings.c.id == listing_id)).scalar_one()
        texts = _CARELESS_LIST if careless else _invent_list(concept, rng)
        took = timedelta(seconds=1 if careless else rng.uniform(6, 12) * len(texts))
        session.run(UPDATE_LISTING, {"listing_id": listing_id, "shown_at": now() - took})
        hand_in(session, participant, listing_id, [Entry(text) for text in texts])


def _invent_list(concept: str, rng: Random) -> list[str]:
    """People agree less about abstract concepts, so there the weights fall off more slowly."""
    steepness, length = (1.2, 5) if VOCABULARY[concept][0] == "concrete" else (0.4, 3)
    clocks = {
        rng.expovariate(rank**-steepness): rng.choice(wordings)
        for rank, wordings in enumerate(_PROPERTIES[concept], 1)
    }
    return [clocks[time] for time in sorted(clocks)[: length + rng.randint(-1, 1)]]


def _code_backlog(session: Session, study: Study) -> None:
    undecided = (
        sa.select(*phrases.c["id", "text"], concepts.c.label)
        .join(concepts)
        .where(concepts.c.study_id == study.id, phrases.c.decision_id.is_(None))
    )
    labels = {id: _CODE_OF.get((concept, text)) for id, text, concept in session.run(undecided)}
    codes = codes_for(session, study.id, filter(None, labels.values()))
    decided = [
        NewDecision(phrase_id, DecisionOutcome.CODED, [Part(codes[fold(label)].id)])
        if label
        else NewDecision(phrase_id, DecisionOutcome.INVALID)
        for phrase_id, label in labels.items()
    ]
    record(session, Action(study_id=study.id, kind=Kind.DECIDE), decided)
