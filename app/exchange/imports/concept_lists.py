"""Applies a concept list to a study: new concepts join it, known ones get hints and categories."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from app.db.transactions import Session, in_batches
from app.studies.models import Study, concepts
from app.studies.services import SHOWN, add_concepts, concept_values, log_if_launched
from coding.normalise import fold
from satura.errors import InputError
from satura.formats import named
from satura.reading.concepts import ConceptEntry

_EXAMPLES = 3
_UPDATE = concepts.update().where(concepts.c.id == sa.bindparam("concept_id"))


class KnownConcept(NamedTuple):
    id: int
    key: str
    label: str
    name: str
    hint: str
    category: str


def known_concepts(session: Session, study_id: int) -> dict[str, KnownConcept]:
    """By key, oldest first."""
    found = sa.select(*concepts.c[KnownConcept._fields]).filter_by(study_id=study_id)
    return {row.key: KnownConcept(*row) for row in session.run(found.order_by(concepts.c.id))}


def namesakes(
    known: Iterable[KnownConcept], listed: Collection[str]
) -> dict[str, list[KnownConcept]]:
    """The study's concepts whose keys a file does not list, under their names without a hint."""
    by_name = defaultdict(list)
    for concept in known:
        if concept.key not in listed:
            by_name[fold(concept.name)].append(concept)
    return by_name


def apply_concept_list(
    session: Session, study: Study, entries: Iterable[ConceptEntry], account_id: int | None
) -> str:
    """All or nothing. What the list leaves empty stays as it is. Returns what to tell the user."""
    matches = _match(session, study.id, entries)
    new = [entry for entry, old in matches if old is None]
    known = [(_filled_in(old, entry), old) for entry, old in matches if old is not None]
    hinted = [(entry, old) for entry, old in known if entry.hint != old.hint]
    categorised = [(entry, old) for entry, old in known if entry.category != old.category]
    _check_not_shown(session, [old.id for _, old in hinted])
    changed = {old.id: concept_values(entry) for entry, old in hinted + categorised}
    session.run(_UPDATE, [values | {"concept_id": id_} for id_, values in changed.items()])
    add_concepts(session, study.id, new)
    changes = _told("Concepts added", [entry.label for entry in new])
    changes += _told("Hints added", [entry.label for entry, _ in hinted])
    changes += _told("Categories set", [_new_category(entry, old) for entry, old in categorised])
    if changes:
        log_if_launched(session, study, " ".join(changes), account_id)
    same = len(known) - len(changed)
    rest = [f"The study already had {same:,}, with nothing to change."] if same else []
    return " ".join(changes + rest)


def _match(
    session: Session, study_id: int, entries: Iterable[ConceptEntry]
) -> list[tuple[ConceptEntry, KnownConcept | None]]:
    """Each entry with the concept that it means, or None. "bat" and "bat (animal)" may be one."""
    listed: dict[str, ConceptEntry] = {}
    for entry in entries:
        if entry.category or fold(entry.label) not in listed:
            listed[fold(entry.label)] = entry
    known = known_concepts(session, study_id)
    unlisted = namesakes(known.values(), listed)
    rivals = Counter(fold(entry.name) for key, entry in listed.items() if key not in known)
    matches = []
    for key, entry in listed.items():
        name = fold(entry.name)
        alike = [old for old in unlisted.get(name, ()) if not (old.hint and entry.hint)]
        if key not in known and alike and len(alike) + rivals[name] > 2:
            labels = " and ".join(f"“{old.label}”" for old in alike)
            raise InputError(
                f"It is unclear whether “{entry.label}” is a new concept, since the study has "
                f"{labels}. Put {labels} in the list too, and the rest will be added as new."
            )
        matches.append((entry, known.get(key) or next(iter(alike), None)))
    return matches


def _filled_in(old: KnownConcept, entry: ConceptEntry) -> ConceptEntry:
    # A label that was stored whole as a name matches by key, and has no hint to gain.
    hint = old.hint if old.hint or old.key == fold(entry.label) else entry.hint
    return ConceptEntry(old.name, hint, entry.category or old.category)


def _check_not_shown(session: Session, concept_ids: Iterable[int]) -> None:
    for ids in in_batches(concept_ids):
        shown = sa.select(concepts.c.label).where(concepts.c.id.in_(ids), SHOWN)
        if labels := session.run(shown.order_by(concepts.c.id)).scalars().all():
            raise InputError(
                f"Participants have been given {_some(labels)}, and a hint would change the task "
                "for the rest. Nothing was changed. Leave the hint out or, to add a second "
                "concept, list the word both with and without it."
            )


def _new_category(entry: ConceptEntry, old: KnownConcept) -> str:
    return f"{entry.label}: {entry.category}" + (f", was {old.category}" if old.category else "")


def _told(what: str, texts: Sequence[str]) -> list[str]:
    return [f"{what}: {len(texts):,} ({_some(texts)})."] if texts else []


def _some(texts: Sequence[str]) -> str:
    """Few and short, since a message travels in a cookie."""
    return named((f"“{t if len(t) <= 60 else t[:60] + '…'}”" for t in texts), _EXAMPLES)
