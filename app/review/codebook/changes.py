"""Changes to the codebook. Moving responses is logged as ordinary decisions."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Any

import sqlalchemy as sa

from app.db.transactions import Session
from app.review.decisions.current import GOVERNS, INCLUDED_RESPONSES, read_decisions
from app.review.decisions.log import (
    NewDecision,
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
from app.studies.models import concepts
from app.survey.models import responses
from coding.normalise import fold
from satura.errors import InputError

# A phrase's decision stays in force even while every response has one of its own.
IN_FORCE = (phrases.c.decision_id == decisions.c.id) | sa.exists().where(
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


def uses(code_ids: Iterable[int], visible: sa.ColumnElement[bool]) -> sa.Select[Any]:
    """The decisions that give these codes, with their text and responses; commonest first."""
    text = sa.func.coalesce(decision_parts.c.text, phrases.c.text).label("text")
    count = RESPONSE_COUNT.label("responses")
    return (
        sa.select(*decisions.c["id", "phrase_id", "response_id"], decision_parts.c.code_id)
        .add_columns(text, concepts.c.label.label("concept"), count)
        .select_from(_GIVEN.join(concepts))
        .where(decision_parts.c.code_id.in_(list(code_ids)), visible, RESPONSE_COUNT > 0)
        .order_by(count.desc(), text, decisions.c.id)
    )


def usage(
    session: Session, code_ids: Iterable[int], visible: sa.ColumnElement[bool]
) -> dict[int, Counter[str]]:
    """For each code, how many responses have each text."""
    found = defaultdict[int, Counter[str]](Counter)
    for use in session.run(uses(code_ids, visible)):
        found[use.code_id][fold(use.text)] += use.responses
    return found


def holders(session: Session, code_id: int) -> list[int]:
    """The decisions in force that give a code, whoever's responses they govern."""
    query = sa.select(decisions.c.id).select_from(_GIVEN)
    query = query.where(decision_parts.c.code_id == code_id, IN_FORCE)
    return list(session.run(query).scalars())


def in_use(session: Session, code: Code) -> bool:
    return not session.run(unused(code.study_id).where(codes.c.id == code.id)).first()


def unused(study_id: int) -> sa.Select[Any]:
    """Standing codes that no decision in force, primer, second coding or merged code leads to."""
    merged = codes.alias()
    successors = sa.select(merged.c.merged_into_id).filter_by(study_id=study_id, key=None)
    given = sa.select(decisions.c.id).select_from(_GIVEN)
    return sa.select(codes.c.id).where(
        codes.c.study_id == study_id,
        ~codes.c.retired,
        ~given.where(decision_parts.c.code_id == codes.c.id, IN_FORCE).exists(),
        ~sa.exists().where(primers.c.code_id == codes.c.id),
        ~sa.exists().where(recoding_parts.c.code_id == codes.c.id),
        codes.c.id.not_in(successors.where(merged.c.merged_into_id.is_not(None))),
    )


def add(session: Session, study_id: int, account_id: int, label: str, definition: str) -> Action:
    if session.run(sa.select(codes.c.id).filter_by(study_id=study_id, key=fold(label))).first():
        raise InputError(f"There is already a code “{label}”.")
    action = begin(session, study_id, Kind.ADD_CODE, account_id)
    codes_for(session, study_id, [label], action)[fold(label)].definition = definition
    return action


def edit(session: Session, code: Code, account_id: int, label: str, definition: str) -> Action:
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
    _check_standing(into)
    action = _begin(session, code, Kind.MERGE, account_id)
    merge_into(session, action, code, into.id)
    return action


def merge_into(session: Session, action: Action, code: Code, into_id: int) -> None:
    """Give another code all that this one has. Each decision keeps its coder and method."""
    if code.id == into_id:
        raise InputError("A code cannot be merged into itself.")
    moved = read_decisions(session, holders(session, code.id)).values()
    record(session, action, [_moved(decision, code.id, into_id) for decision in moved])
    change_code(session, action, code, retired=True, merged_into_id=into_id)


def split(
    session: Session, code: Code, decision_ids: Collection[int], label: str, account_id: int
) -> Action:
    """Move some of a code's phrases to another code, which is created if it is new."""
    if fold(label) == code.key:
        raise InputError("Give the phrases a label other than the one they have.")
    if not decision_ids:
        raise InputError("Tick the phrases that should move to the other code.")
    if not set(decision_ids) <= set(holders(session, code.id)):
        raise InputError("Some of these phrases have just been recoded. Check the list again.")
    action = _begin(session, code, Kind.SPLIT_CODE, account_id)
    other = codes_for(session, code.study_id, [label], action)[fold(label)]
    moved = [
        _moved(decision, code.id, other.id)._replace(method=Method.PERSON, account_id=account_id)
        for decision in read_decisions(session, decision_ids).values()
    ]
    record(session, action, moved)
    return action


def _begin(session: Session, code: Code, kind: Kind, account_id: int) -> Action:
    _check_standing(code)
    return begin(session, code.study_id, kind, account_id)


def _check_standing(code: Code) -> None:
    if code.retired:
        raise InputError(f"“{code.label}” has been merged or removed in the meantime.")


def _moved(decision: NewDecision, source: int, target: int) -> NewDecision:
    parts = [Part(target if code == source else code, text) for code, text in decision.parts]
    return decision._replace(parts=parts)
