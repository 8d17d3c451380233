"""Changes to the codebook. Moving responses is logged as ordinary decisions."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.db.transactions import Session
from app.review.decisions.current import GOVERNS, INCLUDED_RESPONSES, read_decisions
from app.review.decisions.log import (
    Part,
    begin,
    change_code,
    codes_for,
    record,
    retire_codes,
)
from app.review.models import (
    Action,
    Code,
    Kind,
    Method,
    codes,
    decision_parts,
    decisions,
    phrases,
    primers,
    recoding_parts,
)
from app.review.types.services import hand_type_on
from app.studies.models import concepts
from app.studies.samples import mark_concepts_stale
from app.survey.models import responses
from coding.normalise import fold
from satura.errors import InputError

# A phrase's decision stays in force even while every response has one of its own.
_IS_CURRENT = (phrases.c.decision_id == decisions.c.id) | sa.exists().where(
    responses.c.id == decisions.c.response_id, responses.c.decision_id == decisions.c.id
).correlate(decisions)
_GIVEN = decision_parts.join(decisions).join(phrases, phrases.c.id == decisions.c.phrase_id)
RESPONSE_COUNT = (
    sa.select(sa.func.count())
    .select_from(INCLUDED_RESPONSES)
    .where(GOVERNS)
    .correlate(decisions)
    .scalar_subquery()
)


class Use(NamedTuple):
    """A phrase, or a part of a split one, that has a code."""

    part_id: int
    decision_id: int
    phrase_id: int
    response_id: int | None
    code_id: int
    text: str
    concept: str
    responses: int


@dataclass
class Usage:
    """How many responses have a code, and how many of them have each wording."""

    responses: int = 0
    texts: Counter[str] = field(default_factory=Counter)


def uses(code_ids: Iterable[int], visible: sa.ColumnElement[bool]) -> sa.Select[Any]:
    """Selects each `Use` of these codes, commonest first."""
    text = sa.func.coalesce(decision_parts.c.text, phrases.c.text).label("text")
    count = RESPONSE_COUNT.label("responses")
    return (
        sa.select(*decision_parts.c["id", "decision_id"], *decisions.c["phrase_id", "response_id"])
        .add_columns(decision_parts.c.code_id, text, concepts.c.label, count)
        .select_from(_GIVEN.join(concepts))
        .where(decision_parts.c.code_id.in_(list(code_ids)), visible, RESPONSE_COUNT > 0)
        .order_by(count.desc(), text, decision_parts.c.id)
    )


def usage(
    session: Session, code_ids: Iterable[int], visible: sa.ColumnElement[bool]
) -> dict[int, Usage]:
    """A split response counts once for a code, even if several of its parts have it."""
    found, counted = defaultdict[int, Usage](Usage), set()
    for use in map(Use._make, session.run(uses(code_ids, visible))):
        found[use.code_id].texts[fold(use.text)] += use.responses
        if (use.code_id, use.decision_id) not in counted:
            counted.add((use.code_id, use.decision_id))
            found[use.code_id].responses += use.responses
    return found


def _current_parts(code_id: int, *columns: sa.ColumnElement[Any]) -> sa.Select[Any]:
    """Selects from the parts that give a code, also those of excluded participants."""
    query = sa.select(*columns).select_from(_GIVEN)
    return query.where(decision_parts.c.code_id == code_id, _IS_CURRENT)


def mark_users_stale(session: Session, study_id: int, code_id: int) -> None:
    """Recompute the concepts that have a code: a merge into it changes their projections."""
    users = _current_parts(code_id, phrases.c.concept_id).distinct()
    mark_concepts_stale(session, study_id, session.run(users).scalars().all())


def in_use(session: Session, code: Code) -> bool:
    return not session.run(unused(code.study_id).where(codes.c.id == code.id)).first()


def unused(study_id: int) -> sa.Select[Any]:
    """Selects the codes that no decision in force, primer, second coding or merge refers to."""
    merged = codes.alias()
    merge_targets = sa.select(merged.c.merged_into_id).filter_by(study_id=study_id, key=None)
    given = sa.select(decisions.c.id).select_from(_GIVEN)
    return sa.select(codes.c.id).where(
        codes.c.study_id == study_id,
        ~codes.c.retired,
        ~given.where(decision_parts.c.code_id == codes.c.id, _IS_CURRENT).exists(),
        ~sa.exists().where(primers.c.code_id == codes.c.id),
        ~sa.exists().where(recoding_parts.c.code_id == codes.c.id),
        codes.c.id.not_in(merge_targets.where(merged.c.merged_into_id.is_not(None))),
    )


def add(session: Session, study_id: int, account_id: int, label: str, definition: str) -> Action:
    if session.run(sa.select(codes.c.id).filter_by(study_id=study_id, key=fold(label))).first():
        raise InputError(f"There is already a code “{label}”.")
    action = begin(session, study_id, Kind.ADD_CODE, account_id)
    codes_for(session, study_id, [label], action)[fold(label)].definition = definition
    return action


def edit(
    session: Session, code: Code, account_id: int, label: str, definition: str
) -> Action | None:
    if (label, definition) == (code.label, code.definition):
        return None
    action = _begin(session, code, Kind.EDIT_CODE, account_id)
    change_code(session, action, code, label=label, definition=definition)
    return action


def remove(session: Session, code: Code, account_id: int) -> Action:
    action = _begin(session, code, Kind.REMOVE_CODE, account_id)
    if in_use(session, code):
        raise InputError(f"“{code.label}” is in use. Merge it into another code instead.")
    retire_codes(session, action, [code.id])
    return action


def merge(session: Session, code: Code, into: Code, account_id: int) -> Action:
    _require_in_codebook(into)
    action = _begin(session, code, Kind.MERGE, account_id)
    merge_into(session, action, code, into.id)
    return action


def merge_into(session: Session, action: Action, code: Code, into_id: int) -> None:
    """Move all of a code's decisions to another. Each decision keeps its coder and method."""
    if code.id == into_id:
        raise InputError("A code cannot be merged into itself.")
    mark_users_stale(session, code.study_id, into_id)
    ids = session.run(_current_parts(code.id, decisions.c.id)).scalars().all()
    moved = read_decisions(session, ids).values()
    record(session, action, [decision.with_codes({code.id: into_id}) for decision in moved])
    change_code(session, action, code, retired=True, merged_into_id=into_id)
    if hand_type_on(session, code.id, into_id):
        action.details = action.details | {"gave_type": True}


def split(
    session: Session, code: Code, part_ids: Collection[int], label: str, account_id: int
) -> Action:
    """Move some of a code's uses to another code, which is created if it is new."""
    if fold(label) == code.key:
        raise InputError("Give the phrases a label other than the one they have.")
    if not part_ids:
        raise InputError("Tick the phrases that should move to the other code.")
    given = _current_parts(code.id, *decision_parts.c["id", "decision_id", "text"])
    wanted = set(part_ids)
    chosen = [part for part in session.run(given) if part.id in wanted]
    if len(chosen) < len(wanted):
        raise InputError("Some of these phrases have just been recoded. Check the list again.")
    action = _begin(session, code, Kind.SPLIT_CODE, account_id)
    other = codes_for(session, code.study_id, [label], action)[fold(label)]
    action.details = {"from_code_id": code.id, "to_code_id": other.id}
    moving = {(part.decision_id, Part(code.id, part.text)) for part in chosen}
    moved = []
    for id_, decision in read_decisions(session, (part.decision_id for part in chosen)).items():
        parts = (Part(other.id, p.text) if (id_, p) in moving else p for p in decision.parts)
        own = decision._replace(method=Method.PERSON, account_id=account_id)
        moved.append(own._replace(parts=list(dict.fromkeys(parts))))
    record(session, action, moved)
    return action


def _begin(session: Session, code: Code, kind: Kind, account_id: int) -> Action:
    _require_in_codebook(code)
    return begin(session, code.study_id, kind, account_id)


def _require_in_codebook(code: Code) -> None:
    if code.retired:
        raise InputError(f"“{code.label}” has been merged or removed in the meantime.")
