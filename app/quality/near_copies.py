"""Finds the lists behind a "near copy" flag.

They are looked up when asked for, so that no flag keeps text that a withdrawal must erase.
"""

from dataclasses import dataclass, field
from datetime import datetime

import sqlalchemy as sa

from app.db.transactions import Session
from app.quality.checks import are_twins
from app.studies.models import concepts, samples
from app.survey.models import listings, participants, responses


@dataclass
class WrittenList:
    participant_id: int
    pseudonym: str
    ended_at: datetime | None
    # Each response as typed, by its phrase.
    texts: dict[int, str] = field(default_factory=dict)


@dataclass
class NearCopy:
    concept: str
    own: WrittenList
    # The most alike come first.
    others: list[WrittenList]


_LISTS = (
    sa.select(
        *listings.c["id", "participant_id", "ended_at"],
        *responses.c["phrase_id", "text"],
        participants.c.pseudonym,
    )
    .select_from(samples.join(listings).join(responses))
    .join(participants, participants.c.id == listings.c.participant_id)
    .where(samples.c.concept_id == sa.bindparam("concept_id"))
    .order_by(listings.c.id, responses.c.position)
)


def near_copies(session: Session, participant_id: int) -> list[NearCopy]:
    theirs = (
        sa.select(*concepts.c["id", "label"], listings.c.id.label("listing_id"))
        .select_from(listings.join(samples).join(concepts))
        .where(listings.c.participant_id == participant_id)
        .order_by(listings.c.position)
    )
    found = []
    for concept in session.run(theirs).all():
        lists = _lists_for(session, concept.id)
        if own := lists.pop(concept.listing_id, None):
            phrases = own.texts.keys()
            others = [each for each in lists.values() if are_twins(phrases, each.texts.keys())]
            others.sort(key=lambda each: len(phrases ^ each.texts.keys()))
            if others:
                found.append(NearCopy(concept.label, own, others))
    return found


def _lists_for(session: Session, concept_id: int) -> dict[int, WrittenList]:
    lists: dict[int, WrittenList] = {}
    for row in session.run(_LISTS, {"concept_id": concept_id}):
        if row.id not in lists:
            lists[row.id] = WrittenList(row.participant_id, row.pseudonym, row.ended_at)
        lists[row.id].texts.setdefault(row.phrase_id, row.text)
    return lists
