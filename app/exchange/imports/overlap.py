"""Which of a file's participants a study already has, and whether their lists are the same."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import sqlalchemy as sa

from app.db.transactions import Session
from app.exchange.models import imported_participants
from app.review.decisions.phrases import phrase_text
from app.review.models import phrases
from app.studies.models import concepts, groups, samples
from app.survey.models import Progress, listings, participants, responses
from satura.dataset import Response

# One participant's phrases, by the concept's key.
Phrases = dict[str, frozenset[str]]

# How many stored participants are compared in full with one who has no identical twin.
_CANDIDATES = 5


class Person(NamedTuple):
    """A participant of the file."""

    group: str
    name: str


class Stored(NamedTuple):
    """A participant of the study. `name` is their id in the imported file, which archives omit."""

    id: int
    group: str
    pseudonym: str
    name: str | None
    import_id: int | None
    withdrawn: bool


class Match(NamedTuple):
    """A stored participant, and the concepts for which the file has the same list or another."""

    stored: Stored
    same: set[str]
    changed: set[str]
    # Whether nobody needs to be asked if this is the same person.
    certain: bool


_PHRASES = (
    sa.select(concepts.c.key, phrases.c.text)
    .select_from(listings.join(samples).join(concepts))
    .outerjoin(responses, responses.c.listing_id == listings.c.id)
    .outerjoin(phrases, phrases.c.id == responses.c.phrase_id)
    .where(listings.c.participant_id == sa.bindparam("participant_id"))
)


def find_matches(
    session: Session, study_id: int, lists: Mapping[Person, Mapping[str, list[Response]]]
) -> dict[Person, Match]:
    """By their id or their pseudonym in an export, and otherwise by what they listed."""
    everyone = _stored_people(session, study_id)
    namesakes = defaultdict(list)
    for stored in everyone:
        for name in filter(None, (stored.pseudonym, stored.name)):
            namesakes[Person(stored.group, name)].append(stored)
    matches = {}
    for person in filter(namesakes.__contains__, lists):
        listed = _phrases_in(lists[person])
        found = [_match(each, _phrases_of(session, each), listed) for each in namesakes[person]]
        matches[person] = max(found, key=lambda match: (len(match.same), match.stored.id))
    unknown = {person: own for person, own in lists.items() if person not in matches}
    return matches | _match_by_content(session, everyone, matches, unknown)


def count_untraceable(session: Session, matches: Mapping[Person, Match]) -> int:
    """Those of the imports that the file repeats who have neither lists nor an id left to match."""
    sources = {match.stored.import_id for match in matches.values() if match.same} - {None}
    return session.run(
        sa.select(sa.func.count())
        .select_from(imported_participants.join(participants))
        .where(imported_participants.c.data_import_id.in_(sources))
        .where(imported_participants.c.name.is_(None))
        .where(participants.c.progress == Progress.WITHDRAWN)
    ).scalar_one()


def _stored_people(session: Session, study_id: int) -> list[Stored]:
    found = session.run(
        sa.select(participants.c.id, groups.c.key, participants.c.pseudonym)
        .add_columns(*imported_participants.c["name", "data_import_id"])
        .add_columns(participants.c.progress == Progress.WITHDRAWN)
        .select_from(participants.join(groups).outerjoin(imported_participants))
        .where(participants.c.study_id == study_id)
        .order_by(participants.c.id)
    )
    return list(map(Stored._make, found))


def _phrases_in(lists: Mapping[str, list[Response]]) -> Phrases:
    return {key: frozenset(phrase_text(r.text) for r in found) for key, found in lists.items()}


def _phrases_of(session: Session, stored: Stored) -> Phrases:
    texts = defaultdict(set)
    for concept, text in session.run(_PHRASES, {"participant_id": stored.id}).all():
        # A phrase that an upgrade kept apart from its twin still has its older text.
        texts[concept].add(text and phrase_text(text))
    return {concept: frozenset(found) for concept, found in texts.items()}


def _match(stored: Stored, theirs: Phrases, listed: Phrases) -> Match:
    if stored.withdrawn:
        # An old file must not bring back what a withdrawal erased.
        return Match(stored, set(listed), set(), certain=True)
    shared = theirs.keys() & listed.keys()
    # What a participant typed on this server is never changed by a file.
    changed = {key for key in shared if stored.import_id and theirs[key] != listed[key]}
    return Match(stored, shared - changed, changed, shared - changed == listed.keys())


def _match_by_content(
    session: Session,
    everyone: list[Stored],
    by_id: Mapping[Person, Match],
    unknown: Mapping[Person, Mapping[str, list[Response]]],
) -> dict[Person, Match]:
    """Finds those whose ids an archive left out, or whose ids were corrected in the file.

    Two people can give the same short list. So a match counts for less, or for nothing, unless the
    file repeats most of the import that the stored participant came in.
    """
    sizes = Counter(stored.import_id for stored in everyone)
    repeated = Counter(match.stored.import_id for match in by_id.values() if match.same)
    taken = {match.stored.id for match in by_id.values()}
    candidates = {
        stored: _phrases_of(session, stored)
        for stored in (everyone if unknown else ())
        if stored.import_id and stored.id not in taken and not stored.withdrawn
        if stored.name is None or 2 * repeated[stored.import_id] >= sizes[stored.import_id]
    }
    if not candidates:
        return {}
    found = dict(
        _pair_up({person: _phrases_in(own) for person, own in unknown.items()}, candidates)
    )
    unchanged = repeated + Counter(m.stored.import_id for m in found.values() if not m.changed)
    alike = repeated + Counter(match.stored.import_id for match in found.values())
    matches = {}
    for person, match in found.items():
        source, nameless = match.stored.import_id, match.stored.name is None
        if not match.changed:
            certain = match.certain and nameless and 2 * unchanged[source] > sizes[source]
            matches[person] = match._replace(certain=certain)
        elif nameless and 2 * alike[source] >= sizes[source]:
            matches[person] = match
    return matches


def _pair_up(
    people: dict[Person, Phrases], candidates: dict[Stored, Phrases]
) -> Iterator[tuple[Person, Match]]:
    """One to one: first those with identical lists, then the most alike. Empties its arguments."""
    twins = defaultdict(list)
    for stored, theirs in reversed(candidates.items()):
        twins[stored.group, frozenset(theirs.items())].append(stored)
    for person, listed in list(people.items()):
        if waiting := twins.get((person.group, frozenset(listed.items()))):
            stored = waiting.pop()
            yield person, _match(stored, candidates.pop(stored), people.pop(person))
    for _, person, stored in sorted(_similar(people, candidates), key=lambda pair: pair[0]):
        if person in people and stored in candidates:
            yield person, _match(stored, candidates.pop(stored), people.pop(person))


def _similar(
    people: dict[Person, Phrases], candidates: dict[Stored, Phrases]
) -> Iterator[tuple[tuple[int, int], Person, Stored]]:
    """Pairs that share half their phrases on the concepts that both have, with a sort key."""
    holders = defaultdict(list)
    in_order = sorted(candidates, key=lambda stored: sum(map(len, candidates[stored].values())))
    for place, stored in enumerate(in_order):
        for concept, texts in candidates[stored].items():
            for text in texts:
                holders[stored.group, concept, text].append(place)
    for person, listed in people.items():
        common: Counter[int] = Counter()
        for concept, texts in listed.items():
            for text in texts:
                common.update(holders.get((person.group, concept, text), ()))
        for place in sorted(common, key=lambda place: (-common[place], place))[:_CANDIDATES]:
            theirs = candidates[in_order[place]]
            total = sum(
                len(theirs[key]) + len(listed[key]) for key in theirs.keys() & listed.keys()
            )
            if (differing := total - 2 * common[place]) <= total / 2:
                yield (differing - common[place], differing), person, in_order[place]
