"""What importing a dataset would add to a study. Nothing is written."""

from collections import defaultdict
from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple

import sqlalchemy as sa

from app.db.transactions import Session
from app.exchange.imports.concept_lists import namesakes
from app.exchange.imports.lifecycle import latest_import_id
from app.exchange.imports.overlap import Person, find_overlap
from app.exchange.models import imports
from app.studies.groups import MAX_GROUPS
from app.studies.models import concepts, groups
from app.studies.services import DEFAULT_GROUP, MAX_NAME_LENGTH
from app.survey.models import Source, participants
from coding.normalise import fold
from satura.dataset import Dataset, Response
from satura.errors import InputError
from satura.formats import counted
from satura.reading.concepts import ConceptEntry, parse_concept
from satura.reading.options import FileError

MAX_CODE_LENGTH = 600


class Choices(NamedTuple):
    """`group` takes a file that has none. `same_people` answers for ids that the study knows."""

    coded: bool = True
    group: str | None = None
    same_people: bool | None = None


class NewList(NamedTuple):
    person: Person
    responses: list[Response]


@dataclass
class Plan:
    """Groups and concepts are named by their keys in the study."""

    after_import_id: int | None
    fingerprint: str = ""
    lists: dict[str, list[NewList]] = field(default_factory=dict)
    new_concepts: list[ConceptEntry] = field(default_factory=list)
    new_groups: list[str] = field(default_factory=list)
    # The name that the study's one, still empty, group takes from the file.
    first_group: str | None = None
    # Those of the file's participants whose lists join an earlier participant's.
    known_people: dict[Person, int] = field(default_factory=dict)
    known_lists: int = 0
    # Ids that the study knows with other lists. Nothing is imported until the user says whose.
    doubtful_ids: list[str] = field(default_factory=list)

    @property
    def new_lists(self) -> list[NewList]:
        return [each for lists in self.lists.values() for each in lists]

    @property
    def summary(self) -> str:
        lists = self.new_lists
        return (
            f"{counted(sum(len(each.responses) for each in lists), 'response')} in "
            f"{counted(len(lists), 'list')} from "
            f"{counted(len({each.person for each in lists}), 'participant')}"
        )


def plan_import(session: Session, study_id: int, dataset: Dataset, choices: Choices) -> Plan:
    plan = Plan(latest_import_id(session, study_id))
    group_keys = _match_groups(session, study_id, dataset, choices, plan)
    concept_keys = _match_concepts(session, study_id, dataset, plan)
    lists: dict[Person, dict[str, list[Response]]] = defaultdict(dict)
    for sample, by_name in dataset.listings.items():
        for name, found in by_name.items():
            lists[Person(group_keys[sample.group], name)][concept_keys[sample.concept]] = found
    plan.fingerprint = _fingerprint(lists)
    same_file = sa.select(imports.c.id).filter_by(study_id=study_id, fingerprint=plan.fingerprint)
    if session.run(same_file).first():
        plan.known_lists = sum(map(len, lists.values()))
        return plan
    overlap = find_overlap(session, study_id, lists, choices.same_people)
    plan.known_people, plan.doubtful_ids = overlap.people, overlap.doubtful_ids
    plan.known_lists = len(overlap.lists)
    for sample, by_name in dataset.listings.items():
        concept = concept_keys[sample.concept]
        for name, found in by_name.items():
            if ((person := Person(group_keys[sample.group], name)), concept) not in overlap.lists:
                plan.lists.setdefault(concept, []).append(NewList(person, found))
    return plan


def check_code_lengths(labels: set[str]) -> None:
    for label in labels:
        if len(fold(label)) > MAX_CODE_LENGTH:
            raise InputError(f"The code “{label[:40]}…” has over {MAX_CODE_LENGTH} characters.")


def _match_groups(
    session: Session, study_id: int, dataset: Dataset, choices: Choices, plan: Plan
) -> dict[str, str]:
    found = sa.select(*groups.c["key", "name"]).filter_by(study_id=study_id).order_by(groups.c.id)
    known: dict[str, str] = dict(session.run(found).all())
    if not dataset.groups:
        if len(known) == 1 and not choices.group:
            return {"": next(iter(known))}
        if fold(choices.group or "") not in known:
            raise FileError(
                f"Which group are these lists from? The study has: {', '.join(known.values())}.",
                "Choose one with --group NAME.",
            )
        return {"": fold(choices.group or "")}
    keys = {name: fold(name) for name in dataset.groups}
    plan.new_groups = [name for name, key in keys.items() if key not in known]
    if list(known) == [DEFAULT_GROUP] and DEFAULT_GROUP not in keys.values():
        real = participants.c.source != Source.PREVIEW
        if not session.run(
            sa.select(participants.c.id).filter_by(study_id=study_id).where(real).limit(1)
        ).first():
            plan.first_group = plan.new_groups.pop(0)
    if len(known) + len(plan.new_groups) > MAX_GROUPS or max(map(len, keys)) > MAX_NAME_LENGTH:
        raise FileError(
            f"The group column would give the study over {MAX_GROUPS} groups, "
            f"or one with a name of over {MAX_NAME_LENGTH} characters.",
            "If it holds no groups, add --column group=",
        )
    return keys


def _match_concepts(
    session: Session, study_id: int, dataset: Dataset, plan: Plan
) -> dict[str, str]:
    """A file's "bat" is the study's "bat (animal)", if that is its only bat."""
    known = session.run(sa.select(*concepts.c["key", "name"]).filter_by(study_id=study_id)).all()
    exact, in_file = {key for key, _ in known}, set(map(fold, dataset.concepts))
    hinted = namesakes(known, in_file)
    keys: dict[str, str] = {}
    for label in dataset.concepts:
        entry = parse_concept(label)._replace(category=dataset.categories.get(label, ""))
        key = fold(entry.label)
        senses = [key] if key in exact else [each.key for each in hinted.get(key, ())]
        if len(senses) > 1:
            raise InputError(f"“{label}” could be {' or '.join(senses)}. Add the hint in the file.")
        if not senses:
            plan.new_concepts.append(entry)
        keys[label] = senses[0] if senses else key
    return keys


def _fingerprint(lists: dict[Person, dict[str, list[Response]]]) -> str:
    digest = sha256()
    for person in sorted(lists):
        for concept, found in sorted(lists[person].items()):
            digest.update(
                "\0".join([*person, concept, *(r.text.strip() for r in found), ""]).encode()
            )
    return digest.hexdigest()
