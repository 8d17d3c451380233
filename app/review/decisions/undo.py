"""Undoes any action in one step, by logging another. It needs nothing but the database."""

from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlmodel import col, select

from app.db.transactions import Session
from app.review.codebook.changes import merge_into, unused
from app.review.decisions.current import IDS, Target, read_decisions, read_log, rebuild, rows_by_ids
from app.review.decisions.deciding import standing
from app.review.decisions.log import NewDecision, Part, begin, change_code, record, retire_codes
from app.review.models import (
    Action,
    Code,
    CodeChange,
    DecisionOutcome,
    Kind,
    actions,
    codes,
    decisions,
)
from app.review.reliability import second_coding
from satura.errors import InputError

_undoing = actions.alias("undoing")
IS_UNDONE = sa.exists().where(_undoing.c.undoes_id == actions.c.id)


class Undone(NamedTuple):
    """`kept` counts the decisions that someone has changed since, which stay as they are."""

    action: Action
    restored: list[Target]
    kept: int


def can_undo(action: Any) -> bool:
    """Imports are removed on their own page. A second coding that was taken back is made anew."""
    return action.kind in list(Kind) and not action.details.get("final")


def still_to_undo(account_id: int, second_coding: bool) -> sa.ColumnElement[bool]:
    """What someone did, in one of the two codings, and has not undone."""
    kinds = [Kind.RECODE] if second_coding else sorted(set(Kind) - {Kind.UNDO, Kind.RECODE})
    return (actions.c.account_id == account_id) & actions.c.kind.in_(kinds) & ~IS_UNDONE


def latest_of(session: Session, study_id: int, account_id: int, second_coding: bool) -> Action:
    own = (
        select(Action).filter_by(study_id=study_id).where(still_to_undo(account_id, second_coding))
    )
    own = own.order_by(col(Action.id).desc())
    if action := session.exec(own.limit(1)).first():
        return action
    raise InputError("You have nothing to undo.")


def undo(session: Session, action: Action, account_id: int) -> Undone:
    if not can_undo(action):
        raise InputError("This step cannot be undone here.")
    if session.run(sa.select(actions.c.id).filter_by(undoes_id=action.id)).first():
        raise InputError("This step has been undone already.")
    kind = Kind.REDO if action.kind == Kind.UNDO else Kind.UNDO
    reverse = begin(session, action.study_id, kind, account_id)
    reverse.undoes_id = action.id
    changes = session.exec(select(CodeChange).filter_by(action_id=action.id)).all()
    for change in changes:
        if not change.retired:
            _restore_code(session, reverse, change)
    if action.kind == Kind.RECODE:
        second_coding.take_back(session, action.id)
        reverse.details = {"final": True}
    earlier, kept = _earlier_decisions(session, action, reverse)
    record(session, reverse, earlier)
    brought_in = [change for change in changes if change.retired]
    stayed = _retire_codes(session, reverse, brought_in)
    if stayed and not (earlier or kept or action.kind == Kind.RECODE):
        raise InputError("The code is in use by now. Merge it into another code instead.")
    return Undone(reverse, [Target(each.phrase_id, each.response_id) for each in earlier], kept)


def _restore_code(session: Session, reverse: Action, change: CodeChange) -> None:
    code = session.get_one(Code, change.code_id)
    later = (
        sa.select(col(CodeChange.id))
        .join(actions)
        .where(
            col(CodeChange.code_id) == code.id,
            col(CodeChange.id) > change.id,
            actions.c.kind != Kind.UNDO,
            ~IS_UNDONE,
        )
    )
    if session.run(later.limit(1)).first():
        raise InputError(f"“{code.label}” has been changed since. Undo that first.")
    before = {"label": change.label, "definition": change.definition}
    change_code(session, reverse, code, **before, retired=False, merged_into_id=None)


def _retire_codes(session: Session, reverse: Action, changes: list[CodeChange]) -> bool:
    """Codes that the action brought in go again. Returns whether any has found other uses."""
    for change in changes:
        if change.merged_into_id and not (code := session.get_one(Code, change.code_id)).retired:
            merge_into(session, reverse, code, standing(session, reverse, change.merged_into_id))
    created = [change.code_id for change in changes if not change.merged_into_id]
    spare = rows_by_ids(session, unused(reverse.study_id).where(codes.c.id.in_(IDS)), created)
    retire_codes(session, reverse, [code.id for code in spare])
    return len(spare) < len(created)


def _earlier_decisions(
    session: Session, action: Action, reverse: Action
) -> tuple[list[NewDecision], int]:
    """What held before the action wherever its own decision still does, and how often not."""
    own = sa.select(*decisions.c["phrase_id", "response_id"]).filter_by(action_id=action.id)
    targets = list(dict.fromkeys(Target(*row) for row in session.run(own.order_by(decisions.c.id))))
    log = read_log(session, (target.phrase_id for target in targets))
    before = rebuild(entry for entry in log if entry.action_id < action.id)
    after = rebuild(entry for entry in log if entry.action_id <= action.id)
    current = rebuild(log)
    ids = {holding.get(target) for holding in (before, after, current) for target in targets}
    found = read_decisions(session, ids)

    def held(holding: dict[Target, int], target: Target) -> NewDecision | None:
        return found.get(holding.get(target, 0))

    untouched = [each for each in targets if held(current, each) == held(after, each)]
    earlier = [held(before, each) or _cleared(each, reverse) for each in untouched]
    code_ids = {part.code_id for decision in earlier for part in decision.parts}
    now = {code_id: standing(session, reverse, code_id) for code_id in sorted(code_ids)}
    return [
        decision._replace(parts=[Part(now[code], text) for code, text in decision.parts])
        for decision in earlier
    ], len(targets) - len(untouched)


def _cleared(target: Target, reverse: Action) -> NewDecision:
    return NewDecision(
        target.phrase_id,
        DecisionOutcome.CLEARED,
        account_id=reverse.account_id,
        response_id=target.response_id,
    )
