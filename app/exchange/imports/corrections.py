"""Corrects an imported list from a later copy of its file.

Only the responses that differ are taken out or put in, so the others keep their coding.
"""

from dataclasses import dataclass, field

import sqlalchemy as sa

from app.db.transactions import Session, in_batches
from app.exchange.imports.overlap import Person
from app.exchange.imports.removal import referred_to
from app.exchange.models import ImportKind, additions, imports
from app.review.decisions.phrases import phrase_text
from app.review.models import audits, codes, decision_parts, decisions, phrases
from app.review.types.models import typed_codes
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
    removed: list[int] = []
    kept, moved, emptied = [], [], []
    for each in corrections:
        staged = {"staged": staged_ids[each.person], "sample": each.sample_id}
        removed += each.removed
        kept += [{"response": id_, "position": at} for id_, at in each.kept.items()]
        moved += [
            staged | {"staged_position": number, "listing_id": each.listing_id, "position": at}
            for number, at in enumerate(each.added, 1)
        ]
        emptied.append(staged)
    session.run(responses.update().where(_RESPONSE), kept)
    session.run(responses.update().where(_STAGED_RESPONSE), moved)
    session.run(listings.delete().where(_STAGED_LISTING), emptied)
    for ids in in_batches(removed):
        _delete_without_trace(session, ids)


def _delete_without_trace(session: Session, response_ids: list[int]) -> None:
    """With the phrases and imported codes that only they had: a typo, or somebody's name."""
    chosen = responses.c.id.in_(response_ids)
    phrase_ids = session.run(sa.select(responses.c.phrase_id).where(chosen)).scalars().all()
    given = sa.select(decision_parts.c.code_id).join(decisions).distinct()
    code_ids = session.run(given.where(decisions.c.phrase_id.in_(phrase_ids))).scalars().all()
    session.run(responses.delete().where(chosen))
    written = sa.exists().where(responses.c.phrase_id == phrases.c.id)
    session.run(phrases.delete().where(phrases.c.id.in_(phrase_ids), ~written))
    with_lists = sa.select(additions.c.code_id).join(imports)
    with_lists = with_lists.where(imports.c.kind == ImportKind.RESPONSES)
    imported = codes.c.id.in_(code_ids) & codes.c.id.in_(with_lists)
    session.run(codes.delete().where(imported, ~referred_to(codes, audits, typed_codes)))
