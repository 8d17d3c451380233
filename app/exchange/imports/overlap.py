"""Which of a file's participants and lists a study already has."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import sqlalchemy as sa

from app.db.transactions import Session
from app.exchange.models import imported_participants
from app.review.decisions.phrases import phrase_text
from app.review.models import phrases
from app.studies.models import concepts, groups, samples
from app.survey.models import Progress, listings, participants, responses
from satura.dataset import Response
from satura.errors import InputError


class Person(NamedTuple):
    group: str
    name: str


@dataclass
class Overlap:
    lists: set[tuple[Person, str]] = field(default_factory=set)
    people: dict[Person, int] = field(default_factory=dict)
    doubtful_ids: list[str] = field(default_factory=list)


class _Match(NamedTuple):
    """A stored participant with the same id, and the concepts on which the file agrees or not."""

    same: set[str]
    different: set[str]
    participant_id: int


_LISTS = (
    sa.select(concepts.c.key, phrases.c.text)
    .select_from(listings.join(samples).join(concepts))
    .outerjoin(responses, responses.c.listing_id == listings.c.id)
    .outerjoin(phrases, phrases.c.id == responses.c.phrase_id)
    .where(listings.c.participant_id == sa.bindparam("participant_id"))
)


def find_overlap(
    session: Session,
    study_id: int,
    lists: Mapping[Person, Mapping[str, list[Response]]],
    same_people: bool | None,
) -> Overlap:
    """The same id with the same lists is the same data. With other lists, the user must say."""
    matches = {
        person: max(
            (_compare(session, stored, lists[person]) for stored in namesakes),
            key=lambda match: (len(match.same), match.participant_id),
        )
        for person, namesakes in _stored_people(session, study_id).items()
        if person in lists
    }
    doubtful = [person for person, match in matches.items() if match.same != set(lists[person])]
    if doubtful and same_people is None:
        return Overlap(doubtful_ids=[person.name for person in doubtful])
    if not same_people:
        matches = {p: match for p, match in matches.items() if match.same == set(lists[p])}
        doubtful = []
    if clashes := [(p.name, concept) for p in doubtful for concept in sorted(matches[p].different)]:
        lines = [f"Participant {name} already has another list for “{c}”." for name, c in clashes]
        raise InputError("\n".join([*lines[:20], "A stored list is never replaced."]))
    known = {(person, concept) for person, match in matches.items() for concept in match.same}
    return Overlap(known, {person: matches[person].participant_id for person in doubtful})


def _stored_people(session: Session, study_id: int) -> dict[Person, list[tuple[int, bool]]]:
    """By their id in an earlier file, and by the pseudonym that an export gives them."""
    found = session.run(
        sa.select(*participants.c["id", "progress", "pseudonym"], groups.c.key)
        .add_columns(imported_participants.c.name)
        .select_from(participants.join(groups).outerjoin(imported_participants))
        .where(participants.c.study_id == study_id)
    )
    people = defaultdict(list)
    for participant_id, progress, pseudonym, group, earlier_name in found:
        for name in filter(None, (pseudonym, earlier_name)):
            people[Person(group, name)].append((participant_id, progress == Progress.WITHDRAWN))
    return people


def _compare(
    session: Session, stored: tuple[int, bool], lists: Mapping[str, list[Response]]
) -> _Match:
    participant_id, withdrawn = stored
    if withdrawn:
        # An old export must not bring back what a withdrawal erased.
        return _Match(set(lists), set(), participant_id)
    texts = defaultdict(set)
    for concept, text in session.run(_LISTS, {"participant_id": participant_id}).all():
        texts[concept].add(text)
    shared = texts.keys() & lists.keys()
    same = {c for c in shared if texts[c] == {phrase_text(r.text) for r in lists[c]}}
    return _Match(same, shared - same, participant_id)
