"""What importing a dataset would add to a study. Nothing is written."""

from collections import defaultdict
from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple

import sqlalchemy as sa

from app.db.transactions import Session
from app.exchange.imports.concept_lists import known_concepts, namesakes
from app.exchange.imports.corrections import Correction, find_correction
from app.exchange.imports.lifecycle import latest_import_id
from app.exchange.imports.overlap import Match, Person, Stored, count_untraceable, find_matches
from app.exchange.models import imports
from app.studies.groups import MAX_GROUPS
from app.studies.models import groups
from app.studies.services import DEFAULT_GROUP, MAX_NAME_LENGTH, concept_values
from app.survey.models import Source, participants
from coding.normalise import fold
from satura.dataset import Dataset, Response
from satura.errors import InputError
from satura.formats import counted, listed
from satura.reading.concepts import ConceptEntry, parse_concept
from satura.reading.options import FileError

MAX_CODE_LENGTH = 600


class Choices(NamedTuple):
    """`group` takes a file that has none. `same_people` answers for participants whom the study
    seems to have, and `corrects` lets the file change their lists."""

    coded: bool = True
    group: str | None = None
    same_people: bool | None = None
    corrects: bool = False
    # The user's word that the file holds none of `Plan.withdrawn`.
    without_withdrawn: bool = False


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
    # For the study's concepts that have none, by id.
    categories: dict[int, str] = field(default_factory=dict)
    # The labels of concepts that keep a category other than the file's.
    other_categories: list[str] = field(default_factory=list)
    # Those of the file's participants who give further or corrected lists to an earlier one.
    known_people: dict[Person, Stored] = field(default_factory=dict)
    known_lists: int = 0
    corrections: list[Correction] = field(default_factory=list)
    # The ids of those who may be earlier participants. The plan takes it that they are.
    doubtful_ids: list[str] = field(default_factory=list)

    # How many participants who withdrew, and whose ids are gone, may be among the new ones.
    withdrawn: int = 0

    @property
    def new_lists(self) -> list[NewList]:
        """Of a corrected list, only the responses that are new."""
        return [each for lists in self.lists.values() for each in lists]

    @property
    def is_empty(self) -> bool:
        return not self.lists and not self.categories

    @property
    def summary(self) -> str:
        corrected = {(each.person, each.concept) for each in self.corrections}
        whole = [
            each
            for concept, lists in self.lists.items()
            for each in lists
            if (each.person, concept) not in corrected
        ]
        parts = {
            f"{counted(sum(len(each.responses) for each in whole), 'response')} in "
            f"{counted(len(whole), 'list')} from "
            f"{counted(len({each.person for each in whole}), 'participant')}": bool(whole),
            f"corrections to {counted(len(corrected), 'list')}": bool(corrected),
            f"a category for {counted(len(self.categories), 'concept')}": bool(self.categories),
        }
        return listed(part for part, applies in parts.items() if applies)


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
    matches = find_matches(session, study_id, lists)
    if len(matches) < len(lists):
        plan.withdrawn = count_untraceable(session, matches)
    if choices.same_people is False:
        matches = {person: match for person, match in matches.items() if match.certain}
    plan.doubtful_ids = [person.name for person, match in matches.items() if not match.certain]
    for sample, by_name in dataset.listings.items():
        for name, found in by_name.items():
            new = NewList(person := Person(group_keys[sample.group], name), found)
            _add_list(session, plan, concept_keys[sample.concept], new, matches.get(person))
    labels = {r.code for each in plan.new_lists for r in each.responses if r.code}
    check_code_lengths(labels if choices.coded else set())
    return plan


def _add_list(
    session: Session, plan: Plan, concept: str, new: NewList, match: Match | None
) -> None:
    if match and concept in match.same:
        plan.known_lists += 1
        return
    if match:
        plan.known_people[new.person] = match.stored
    if match and concept in match.changed:
        correction = find_correction(session, new.person, match.stored.id, concept, new.responses)
        plan.corrections.append(correction)
        new = new._replace(responses=list(correction.added.values()))
    plan.lists.setdefault(concept, []).append(new)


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
    known = known_concepts(session, study_id)
    hinted = namesakes(known.values(), set(map(fold, dataset.concepts)))
    keys: dict[str, str] = {}
    for label in dataset.concepts:
        entry = parse_concept(label)._replace(category=dataset.categories.get(label, ""))
        key = concept_values(entry)["key"]
        senses = [key] if key in known else [each.key for each in hinted.get(key, ())]
        if len(senses) > 1:
            raise InputError(f"“{label}” could be {' or '.join(senses)}. Add the hint in the file.")
        if not senses:
            plan.new_concepts.append(entry)
        elif entry.category and not (concept := known[senses[0]]).category:
            plan.categories[concept.id] = entry.category
        elif entry.category and fold(entry.category) != fold(concept.category):
            plan.other_categories.append(concept.label)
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
