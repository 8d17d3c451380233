"""The log in words, and the search for earlier decisions."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from app.accounts.models import Account
from app.db.columns import table_of
from app.db.transactions import Session
from app.review.codebook.changes import RESPONSE_COUNT
from app.review.decisions.current import read_codes
from app.review.decisions.undo import IS_UNDONE, can_undo, still_to_undo
from app.review.models import (
    BY_PEOPLE,
    DecisionOutcome,
    Kind,
    actions,
    code_changes,
    codes,
    decision_parts,
    decisions,
    phrases,
    recodings,
)
from app.review.reliability.second_coding import parts_given
from app.review.workbench.context import described
from app.studies.models import concepts
from coding.normalise import fold
from satura.formats import counted

_accounts = table_of(Account)
_BULK_WORDS: dict[str, str] = {
    Kind.MACHINE: "Coded {} without a coder",
    Kind.RETURN: "Returned {} to the queue",
    "import": "Imported the codes of {}",
}


def steps(study_id: int) -> sa.Select[Any]:
    return (
        sa.select(actions, _accounts.c.name.label("who"), IS_UNDONE.label("undone"))
        .select_from(actions.outerjoin(_accounts))
        .where(actions.c.study_id == study_id)
        .order_by(actions.c.id.desc())
    )


def recent(study_id: int, account_id: int, second_coding: bool) -> sa.Select[Any]:
    return steps(study_id).where(still_to_undo(account_id, second_coding))


def told(
    session: Session, step: Any, visible: sa.ColumnElement[bool], reader_id: int
) -> dict[str, Any]:
    """A row of `steps` as a page shows it. `phrase` is where its decision can be revised."""
    summary, phrase_id = _summary(session, step, visible, reader_id)
    return {
        "id": step.id,
        "summary": summary,
        "phrase": phrase_id,
        "can_undo": can_undo(step) and not step.undone,
    }


def _summary(
    session: Session, action: Any, visible: sa.ColumnElement[bool], reader_id: int
) -> tuple[str, int | None]:
    if action.undoes_id:
        original = action
        while original.undoes_id:
            original = session.run(sa.select(actions).filter_by(id=original.undoes_id)).one()
        word = "Undid" if action.kind == Kind.UNDO else "Redid"
        return f"{word}: {_summary(session, original, visible, reader_id)[0]}", None
    if action.kind in (Kind.ADD_CODE, Kind.EDIT_CODE, Kind.REMOVE_CODE, Kind.MERGE):
        return _code_summary(session, action), None
    if action.kind == Kind.RECODE:
        return _recoding_summary(session, action, reader_id), None
    own = decisions.c.action_id == action.id
    total = session.run(sa.select(sa.func.count()).where(own)).scalar_one()
    shown = sa.select(*decisions.c["id", "phrase_id", "response_id", "outcome"], phrases.c.text)
    first = session.run(
        shown.join(phrases).where(own, visible).order_by(decisions.c.id).limit(1)
    ).first()
    if action.kind in _BULK_WORDS or first is None:
        return _BULK_WORDS.get(action.kind, "Decided on {}").format(counted(total, "phrase")), None
    subject = f"{'One response ' if first.response_id else ''}“{first.text}”"
    others = f", with {counted(total - 1, 'more phrase')}" if total > 1 else ""
    return f"{subject} → {_outcome(session, first)}{others}", first.phrase_id


def _recoding_summary(session: Session, action: Any, reader_id: int) -> str:
    """Only its coder sees the code, which could sway whoever revises the first coding."""
    recoded = sa.select(*phrases.c["id", "text"]).join(recodings).filter_by(action_id=action.id)
    if (phrase := session.run(recoded.limit(1)).first()) is None:
        return "Second coding"
    summary = f"Second coding of “{phrase.text}”"
    if action.account_id != reader_id:
        return summary
    given = [part.code_id for part in parts_given(session, phrase.id)]
    found = read_codes(session, given)
    return f"{summary} → {' + '.join(found[code_id].label for code_id in given) or 'invalid'}"


def _outcome(session: Session, decision: Any) -> str:
    if decision.outcome == DecisionOutcome.CLEARED:
        return "its phrase’s code" if decision.response_id else "back to the queue"
    return in_words(described(session, [decision.id])[decision.id])


def in_words(decision: dict[str, Any]) -> str:
    """A decision, as `described` gives it."""
    reason = decision["invalid"]
    if reason:
        return reason if reason == "invalid" else f"invalid ({reason})"
    return " + ".join(code["label"] for code in decision["codes"])


def _code_summary(session: Session, action: Any) -> str:
    own = sa.select(code_changes).filter_by(action_id=action.id)
    if (change := session.run(own).first()) is None:
        return "Changed a code"
    after = (
        session.run(
            sa.select(code_changes)
            .where(code_changes.c.code_id == change.code_id, code_changes.c.id > change.id)
            .order_by(code_changes.c.id)
            .limit(1)
        ).first()
        or session.run(sa.select(codes).filter_by(id=change.code_id)).one()
    )
    if action.kind == Kind.MERGE:
        into = read_codes(session, [after.merged_into_id])[after.merged_into_id]
        return f"Merged “{change.label}” into “{into.label}”"
    if action.kind != Kind.EDIT_CODE:
        return f"{'Added' if action.kind == Kind.ADD_CODE else 'Removed'} the code “{change.label}”"
    if after.label != change.label:
        return f"Renamed “{change.label}” to “{after.label}”"
    return f"Defined “{change.label}”"


def find_decisions(
    study_id: int, words: str, show: str | None, visible: sa.ColumnElement[bool]
) -> sa.Select[Any]:
    """Decisions in force, latest first, with every word in their phrase, concept or a code."""
    query = (
        sa.select(*decisions.c["id", "phrase_id", "response_id", "method"], phrases.c.text)
        .add_columns(concepts.c.label.label("concept"), _accounts.c.name.label("who"))
        .add_columns(RESPONSE_COUNT.label("responses"))
        .select_from(
            actions.join(decisions)
            .join(phrases, phrases.c.id == decisions.c.phrase_id)
            .join(concepts, concepts.c.id == phrases.c.concept_id)
            .outerjoin(_accounts, _accounts.c.id == decisions.c.account_id)
        )
        .where(actions.c.study_id == study_id, *map(_mentions, fold(words).split()[:10]))
        .where(visible, RESPONSE_COUNT > 0)
        .order_by(actions.c.id.desc(), decisions.c.id.desc())
    )
    narrowed: dict[str | None, Sequence[sa.ColumnElement[bool]]] = {
        "invalid": [decisions.c.outcome == DecisionOutcome.INVALID],
        "single": [decisions.c.response_id.is_not(None)],
        "machine": [decisions.c.method.not_in(BY_PEOPLE)],
    }
    return query.where(*narrowed.get(show, []))


def _mentions(word: str) -> sa.ColumnElement[bool]:
    in_code = sa.exists().where(
        decision_parts.c.decision_id == decisions.c.id,
        codes.c.id == decision_parts.c.code_id,
        codes.c.key.contains(word, autoescape=True),
    )
    return (
        phrases.c.text.contains(word, autoescape=True)
        | concepts.c.key.contains(word, autoescape=True)
        | in_code
    )
