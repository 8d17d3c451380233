"""Finds the responses that may identify someone, and erases the text of one."""

from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from app.db.sorting import mentions
from app.db.transactions import Session, in_batches
from app.retractions.ledger import record
from app.retractions.models import RetractionKind
from app.review.decisions.current import read_decisions
from app.review.decisions.erasure import erase_responses
from app.review.decisions.log import append
from app.review.decisions.phrases import phrases_for
from app.review.models import codes, decisions, phrases
from app.studies.models import concepts, samples
from app.studies.samples import mark_stale
from app.studies.services import log_change
from app.survey.models import Source, listings, participants, responses
from coding.normalise import fold
from coding.personal import REDACTED, personal_wordings

_WHOSE = responses.join(listings).join(participants, participants.c.id == listings.c.participant_id)
_ENTRIES = (
    sa.select(*responses.c["id", "text"], concepts.c.label, participants.c.pseudonym)
    .add_columns(listings.c.sample_id, responses.c.position)
    .select_from(_WHOSE.join(samples, samples.c.id == listings.c.sample_id).join(concepts))
    .where(participants.c.source != Source.PREVIEW)
    .order_by(responses.c.id)
)


class Entry(NamedTuple):
    """A response. Its last three fields name it in every backup, where its id may differ."""

    id: int
    text: str
    concept: str
    pseudonym: str
    sample_id: int
    position: int


class Doubts(NamedTuple):
    """Each with what it seems to hold."""

    responses: list[tuple[Entry, str]]
    # As (id, label, what it seems to hold). They are labels that no doubtful response explains.
    codes: list[tuple[int, str, str]]


def entries(study_id: int) -> sa.Select[tuple[int, str, str, str, int, int]]:
    return _ENTRIES.where(participants.c.study_id == study_id)


def search(study_id: int, typed: str) -> sa.Select[tuple[int, str, str, str, int, int]]:
    words = (mentions(phrases.c.text, word) for word in fold(typed).split()[:10])
    return entries(study_id).join(phrases, phrases.c.id == responses.c.phrase_id).where(*words)


def find_doubts(session: Session, study_id: int) -> Doubts:
    """Among the responses of the participants who count, and the labels in the codebook."""
    counting = (participants.c.study_id == study_id) & participants.c.included
    people = sa.func.count(participants.c.id.distinct())
    written = sa.select(responses.c.text, people).select_from(_WHOSE).where(counting)
    writers = dict(session.run(written.group_by(responses.c.text)).all())
    listed = sa.select(*codes.c["id", "label"]).filter_by(study_id=study_id, retired=False)
    labels = {label: id_ for id_, label in session.run(listed) if label not in writers}
    kinds = personal_wordings(dict.fromkeys(labels, 1) | writers)
    order = {text: at for at, text in enumerate(kinds)}
    found = sorted(_with_texts(session, study_id, kinds), key=lambda entry: order[entry.text])
    explained = {fold(entry.text) for entry in found}
    return Doubts(
        [(entry, kinds[entry.text]) for entry in found],
        [
            (labels[t], t, kind)
            for t, kind in kinds.items()
            if t in labels and fold(t) not in explained
        ],
    )


def _with_texts(session: Session, study_id: int, texts: Collection[str]) -> list[Entry]:
    counting = entries(study_id).where(participants.c.included)
    batches = (counting.where(responses.c.text.in_(batch)) for batch in in_batches(texts))
    return [Entry(*row) for batch in batches for row in session.run(batch)]


def redact(session: Session, study_id: int, entry: Entry, account_id: int | None) -> str:
    """Returns the subject of its entry in the ledger. The worker then removes the copies."""
    place = {"pseudonym": entry.pseudonym, "sample_id": entry.sample_id, "position": entry.position}
    erase_text(session, study_id, **place)  # type: ignore[arg-type]
    subject = " ".join(map(str, place.values()))
    record(session, RetractionKind.REDACTION, study_id, subject, **place)
    log_change(session, study_id, f"Redacted a response for “{entry.concept}”.", account_id)
    return subject


def erase_text(
    session: Session, study_id: int, pseudonym: str, sample_id: int, position: int
) -> bool:
    """Replace a response by one with its place, times and codes, but no words of the participant's.

    Returns False if there is no such response, or it has been redacted already.
    """
    old = session.run(
        sa.select(responses, listings.c.participant_id)
        .select_from(_WHOSE)
        .where(participants.c.study_id == study_id, participants.c.pseudonym == pseudonym)
        .where(listings.c.sample_id == sample_id, responses.c.position == position)
        .where(responses.c.text != REDACTED)
    ).first()
    if old is None:
        return False
    concept_id = session.run(sa.select(samples.c.concept_id).filter_by(id=sample_id)).scalar_one()
    [phrase] = phrases_for(session, concept_id, [REDACTED])
    kept = {
        name: old._mapping[name] for name in ("listing_id", "position", "started_ms", "ended_ms")
    }
    new = responses.insert().values(
        text=REDACTED, phrase_id=phrase.id, decision_id=phrase.decision_id, **kept
    )
    response_id = session.run(new.returning(responses.c.id)).scalar_one()
    for decision_id, decision in read_decisions(session, [old.decision_id]).items():
        parts = [part._replace(text=part.text and REDACTED) for part in decision.parts]
        moved = decision._replace(phrase_id=phrase.id, response_id=response_id, parts=parts)
        action = sa.select(decisions.c.action_id).filter_by(id=decision_id)
        append(session, session.run(action).scalar_one(), [moved])
    erase_responses(session, study_id, old.participant_id, only_id=old.id)
    session.run(
        listings.update().filter_by(id=old.listing_id).values(draft=[], has_late_words=False)
    )
    mark_stale(session, study_id, [sample_id])
    return True
