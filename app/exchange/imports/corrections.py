"""Corrects an imported list from a later copy of its file.

Only the responses that differ are taken out or put in, so the others keep their coding.
"""

from dataclasses import dataclass, field

import sqlalchemy as sa

from app.db.transactions import Session
from app.exchange.imports.overlap import Person
from app.review.decisions.phrases import phrase_text
from app.studies.models import concepts, samples
from app.survey.models import listings, responses
from satura.dataset import Response

_STORED = (
    sa.select(*responses.c["id", "text", "listing_id"], listings.c.sample_id)
    .select_from(responses.join(listings).join(samples).join(concepts))
    .where(listings.c.participant_id == sa.bindparam("participant_id"))
    .where(concepts.c.key == sa.bindparam("concept"))
    .order_by(responses.c.position)
)
_RESPONSE = responses.c.id == sa.bindparam("response")
_STAGED_LISTING = (listings.c.participant_id == sa.bindparam("staged")) & (
    listings.c.sample_id == sa.bindparam("sample")
)
_STAGED_RESPONSE = (
    responses.c.listing_id == sa.select(listings.c.id).where(_STAGED_LISTING).scalar_subquery()
) & (responses.c.position == sa.bindparam("staged_position"))


@dataclass
class Correction:
    person: Person
    concept: str
    listing_id: int
    sample_id: int
    # The text of each stored response that goes, and the new position of each that stays, by id.
    removed: dict[int, str]
    kept: dict[int, int] = field(default_factory=dict)
    # By position.
    added: dict[int, Response] = field(default_factory=dict)


def find_correction(
    session: Session, person: Person, participant_id: int, concept: str, listed: list[Response]
) -> Correction:
    stored = session.run(_STORED, {"participant_id": participant_id, "concept": concept}).all()
    texts = {row.id: row.text for row in stored}
    correction = Correction(person, concept, stored[0].listing_id, stored[0].sample_id, texts)
    ids: dict[str, list[int]] = {}
    for row in stored:
        ids.setdefault(phrase_text(row.text), []).append(row.id)
    for response in listed:
        position = len(correction.kept) + len(correction.added) + 1
        unused = ids.get(phrase_text(response.text))
        if unused is None:
            correction.added[position] = response
        elif unused:  # An export repeats a split response for each of its parts.
            del correction.removed[unused[0]]
            correction.kept[unused.pop(0)] = position
    return correction


def apply_corrections(
    session: Session, corrections: list[Correction], staged_ids: dict[Person, int]
) -> None:
    """The added responses wait in a list of the staged participant, which is then deleted."""
    removed, kept, moved, emptied = [], [], [], []
    for each in corrections:
        staged = {"staged": staged_ids[each.person], "sample": each.sample_id}
        removed += [{"response": id_} for id_ in each.removed]
        kept += [{"response": id_, "position": at} for id_, at in each.kept.items()]
        moved += [
            staged | {"staged_position": number, "listing_id": each.listing_id, "position": at}
            for number, at in enumerate(each.added, 1)
        ]
        emptied.append(staged)
    session.run(responses.delete().where(_RESPONSE), removed)
    session.run(responses.update().where(_RESPONSE), kept)
    session.run(responses.update().where(_STAGED_RESPONSE), moved)
    session.run(listings.delete().where(_STAGED_LISTING), emptied)
