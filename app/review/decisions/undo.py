"""Undoes any action in one step, by logging another. It needs nothing but the database."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlmodel import col, select

from app.db.transactions import Session, db
from app.review.codebook.changes import mark_users_stale, merge_into, unused
from app.review.decisions.current import (
    IDS,
    Target,
    final_codes,
    latest_decisions,
    read_decisions,
    read_log,
    rows_by_ids,
)
from app.review.decisions.deciding import usable_code
from app.review.decisions.log import NewDecision, begin, change_code, record, retire_codes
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
from app.review.types.services import take_type_back
from satura.errors import InputError

_undoing = actions.alias("undoing")
IS_UNDONE = sa.exists().where(_undoing.c.undoes_id == actions.c.id)
CODEBOOK_CHANGES = (Kind.ADD_CODE, Kind.EDIT_CODE, Kind.REMOVE_CODE, Kind.MERGE)


class Undone(NamedTuple):
    """`kept` counts the decisions that someone has changed since, which stay as they are."""

    original: Action
    undo: Action
    restored: list[Target]
    kept: int


def can_undo(kind: str, details: dict[str, Any]) -> bool:
    """False for an import, which is removed on its own page, and for an undone second coding."""
    return kind in list(Kind) and not details.get("final")


def still_to_undo(account_id: int, recoding: bool) -> sa.ColumnElement[bool]:
    """Selects a coder's actions that they have not undone, in the first or the second coding."""
    # A whole table of codes is too much to undo by one keystroke too many.
    others = {Kind.UNDO, Kind.RECODE, Kind.OUTSIDE, Kind.PROPOSE}
    kinds = [Kind.RECODE] if recoding else sorted(set(Kind) - others)
    return (actions.c.account_id == account_id) & actions.c.kind.in_(kinds) & ~IS_UNDONE


def undo_latest(study_id: int, account_id: int, recoding: bool) -> Undone:
    """Undo a coder's last step. One that cannot be undone is reported once, then passed over."""
    own = select(Action).filter_by(study_id=study_id).where(still_to_undo(account_id, recoding))
    own = own.order_by(col(Action.id).desc()).limit(1)
    while True:
        try:
            with db.write(study_id) as session:
                if (action := session.exec(own).first()) is None:
                    break
                action_id, details = action.id, action.details
                return undo(session, action, account_id)
        except InputError as error:
            if recoding:
                raise
            if not details.get("undo_refused"):
                with db.write(study_id) as session:
                    refused = actions.update().values(details=details | {"undo_refused": True})
                    session.run(refused.filter_by(id=action_id))
                raise InputError(f"{error} Undo again for the step before it.") from error
            own = own.where(col(Action.id) < action_id)
    raise InputError("You have nothing to undo.")


def undo(session: Session, action: Action, account_id: int) -> Undone:
    """Raises if nothing would change, so the caller's transaction must roll back on an error."""
    if not can_undo(action.kind, action.details):
        raise InputError("This step cannot be undone here.")
    if session.run(sa.select(actions.c.id).filter_by(undoes_id=action.id)).first():
        raise InputError("This step has been undone already.")
    kind = Kind.REDO if action.kind == Kind.UNDO else Kind.UNDO
    reverse = begin(session, action.study_id, kind, account_id)
    reverse.undoes_id = action.id
    if action.kind == Kind.RECODE:
        second_coding.take_back(session, action.id, account_id)
        reverse.details = {"final": True}
        return Undone(action, reverse, [], 0)
    changes = session.exec(select(CodeChange).filter_by(action_id=action.id)).all()
    for change in changes:
        if not change.retired:
            _restore_code(session, reverse, change)
    earlier, kept = _decisions_to_restore(session, action, reverse)
    first_kind = first_of_chain(session, action.id).kind
    about_a_code = first_kind in CODEBOOK_CHANGES
    # Proposals hold for as long as their step is not undone.
    if not earlier and not about_a_code and first_kind != Kind.PROPOSE:
        raise InputError("This step cannot be undone: all its decisions have been changed since.")
    record(session, reverse, earlier)
    if _retire_added_codes(session, reverse, changes) and about_a_code and not earlier:
        raise InputError("This step cannot be undone: its code has been used or changed since.")
    restored = [Target(each.phrase_id, each.response_id) for each in earlier]
    return Undone(action, reverse, restored, kept)


def first_of_chain(session: Session, action_id: int) -> Action:
    """The action itself or, for an undo or a redo, the step that it undid or redid."""
    action = session.get_one(Action, action_id)
    while action.undoes_id:
        action = session.get_one(Action, action.undoes_id)
    return action


def not_undone(session: Session, study_id: int, action_ids: Iterable[int]) -> set[int]:
    """Those of the actions that were never undone, or were redone afterwards."""
    undos = sa.select(*actions.c["undoes_id", "id"]).where(actions.c.undoes_id.is_not(None))
    undone_by = dict(session.run(undos.filter_by(study_id=study_id)).all())

    def stands(action_id: int) -> bool:
        return action_id not in undone_by or not stands(undone_by[action_id])

    return set(filter(stands, action_ids))


def code_after(session: Session, change: CodeChange) -> CodeChange | Code:
    """The code as the change's action left it."""
    later = select(CodeChange).filter_by(code_id=change.code_id)
    later = later.where(col(CodeChange.action_id) > change.action_id).order_by(col(CodeChange.id))
    return session.exec(later.limit(1)).first() or session.get_one(Code, change.code_id)


def _changed_since(session: Session, change: CodeChange) -> bool:
    fields = {"label", "definition", "retired", "merged_into_id"}
    then, now = code_after(session, change), session.get_one(Code, change.code_id)
    return any(getattr(then, name) != getattr(now, name) for name in fields)


def _restore_code(session: Session, reverse: Action, change: CodeChange) -> None:
    code = session.get_one(Code, change.code_id)
    if _changed_since(session, change):
        raise InputError(f"This step cannot be undone: “{code.label}” has been changed since.")
    if code.merged_into_id:
        mark_users_stale(session, code.study_id, code.merged_into_id)
        if session.get_one(Action, change.action_id).details.get("gave_type"):
            take_type_back(session, code.id, code.merged_into_id)
    before = {"label": change.label, "definition": change.definition}
    change_code(session, reverse, code, **before, retired=False, merged_into_id=None)


def _retire_added_codes(session: Session, reverse: Action, changes: Iterable[CodeChange]) -> bool:
    """Take out the codes that the action put in the codebook. Returns whether any had to stay."""
    created, stayed = set(), False
    for change in (each for each in changes if each.retired):
        if not change.merged_into_id:
            created.add(change.code_id)
        elif (code := session.get_one(Code, change.code_id)).retired:
            stayed = True
        else:
            into = usable_code(session, reverse, change.merged_into_id)
            merge_into(session, reverse, code, into)
    candidates = unused(reverse.study_id).where(codes.c.id.in_(IDS))
    spare = {code.id for code in rows_by_ids(session, candidates, created)}
    edited = select(CodeChange.code_id).join(Action).where(col(Action.kind) == Kind.EDIT_CODE)
    edited = edited.where(Action.study_id == reverse.study_id)
    at_risk = spare.intersection(session.exec(edited))
    spare -= {c.code_id for c in changes if c.code_id in at_risk and _changed_since(session, c)}
    retire_codes(session, reverse, spare)
    return stayed or spare != created


def _decisions_to_restore(
    session: Session, action: Action, reverse: Action
) -> tuple[list[NewDecision], int]:
    """The decisions that the action replaced, and the number that must be left alone.

    A phrase or response is left alone if someone has decided on it again since the action.
    """
    own = sa.select(*decisions.c["phrase_id", "response_id"]).filter_by(action_id=action.id)
    targets = list(dict.fromkeys(Target(*row) for row in session.run(own.order_by(decisions.c.id))))
    log = read_log(session, (target.phrase_id for target in targets))
    before = latest_decisions(entry for entry in log if entry.action_id < action.id)
    after = latest_decisions(entry for entry in log if entry.action_id <= action.id)
    now = latest_decisions(log)
    ids = {state.get(target) for state in (before, after, now) for target in targets}
    # A merge logs a code's decisions again, but nobody has decided on them anew.
    merged = final_codes(session, action.study_id)
    found = {id_: each.with_codes(merged) for id_, each in read_decisions(session, ids).items()}

    def decision(state: dict[Target, int], target: Target) -> NewDecision | None:
        return found.get(state.get(target, 0))

    untouched = [each for each in targets if decision(now, each) == decision(after, each)]
    earlier = [decision(before, each) or _cleared(each, reverse) for each in untouched]
    code_ids = sorted({part.code_id for each in earlier for part in each.parts})
    usable = {code_id: usable_code(session, reverse, code_id) for code_id in code_ids}
    return [each.with_codes(usable) for each in earlier], len(targets) - len(untouched)


def _cleared(target: Target, reverse: Action) -> NewDecision:
    return NewDecision(
        target.phrase_id,
        DecisionOutcome.CLEARED,
        account_id=reverse.account_id,
        response_id=target.response_id,
    )
