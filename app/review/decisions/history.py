"""The log in words, and the search for earlier decisions."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple, NotRequired, TypedDict

import sqlalchemy as sa
from sqlmodel import select

from app.accounts.models import Account
from app.db.columns import table_of
from app.db.sorting import mentions
from app.db.transactions import Session
from app.review.codebook.changes import RESPONSE_COUNT
from app.review.decisions.current import read_codes, read_decisions
from app.review.decisions.undo import (
    CODEBOOK_CHANGES,
    IS_UNDONE,
    can_undo,
    code_after,
    first_of_chain,
    still_to_undo,
)
from app.review.models import (
    BY_PEOPLE,
    Action,
    Code,
    CodeChange,
    DecisionOutcome,
    Kind,
    actions,
    codes,
    decision_parts,
    decisions,
    phrases,
    recodings,
)
from app.review.reliability.second_coding import parts_given
from app.review.workbench.context import DescribedDecision, described
from app.studies.models import concepts
from coding.normalise import fold
from satura.formats import counted

_accounts = table_of(Account)
_BULK_WORDS: dict[str, str] = {
    Kind.AUTOMATIC: "Coded {} without a coder",
    Kind.RETURN: "Returned {} to the queue",
    "import": "Imported the codes of {}",
}


class Step(NamedTuple):
    """An action, as `steps` selects it."""

    id: int
    kind: str
    account_id: int | None
    at: datetime
    details: dict[str, Any]
    who: str | None
    undone: bool


class Summary(TypedDict):
    """A step for a page. `phrase` and `response` are where its decision can be revised.

    A `mixed` step made decisions that differ, so they cannot be revised on one screen.
    """

    summary: str
    id: NotRequired[int]
    can_undo: NotRequired[bool]
    phrase: NotRequired[int | None]
    response: NotRequired[int | None]
    mixed: NotRequired[bool]


def steps(study_id: int) -> sa.Select[Any]:
    return (
        sa.select(*actions.c["id", "kind", "account_id", "at", "details"])
        .add_columns(_accounts.c.name, IS_UNDONE)
        .select_from(actions.outerjoin(_accounts))
        .where(actions.c.study_id == study_id)
        .order_by(actions.c.id.desc())
    )


def recent(study_id: int, account_id: int, second_coding: bool) -> sa.Select[Any]:
    return steps(study_id).where(still_to_undo(account_id, second_coding))


def read_steps(session: Session, query: sa.Select[Any]) -> list[Step]:
    return list(map(Step._make, session.run(query)))


def summarise(
    session: Session, step: Step, visible: sa.ColumnElement[bool], reader_id: int
) -> Summary:
    action = first_of_chain(session, step.id)
    found = _summary(session, action, visible, reader_id)
    if action.id != step.id:
        word = "Undid" if step.kind == Kind.UNDO else "Redid"
        found = Summary(summary=f"{word}: {found['summary']}")
    found["id"] = step.id
    found["can_undo"] = can_undo(step.kind, step.details) and not step.undone
    found.setdefault("phrase", None)
    if step.kind == Kind.RECODE:
        own = sa.select(recodings.c.id).filter_by(action_id=step.id, account_id=reader_id)
        found["can_undo"] = bool(session.run(own.filter_by(provisional=True)).first())
    return found


def _summary(
    session: Session, action: Action, visible: sa.ColumnElement[bool], reader_id: int
) -> Summary:
    if action.kind in CODEBOOK_CHANGES:
        return Summary(summary=_code_summary(session, action))
    if action.kind == Kind.RECODE:
        return Summary(summary=_recoding_summary(session, action, reader_id))
    if action.kind in (Kind.OUTSIDE, Kind.PROPOSE):
        return Summary(summary=_table_summary(action))
    own = decisions.c.action_id == action.id
    total = session.run(sa.select(sa.func.count()).where(own)).scalar_one()
    if action.kind == Kind.SPLIT_CODE:
        return Summary(summary=_split_summary(session, action, total))
    shown = sa.select(*decisions.c["id", "phrase_id", "response_id", "outcome"], phrases.c.text)
    first = session.run(
        shown.join(phrases).where(own, visible).order_by(decisions.c.id).limit(1)
    ).first()
    if action.kind == "import" and not total:
        return Summary(summary="Imported a file, which coded no phrase")
    if action.kind in _BULK_WORDS or first is None:
        words = _BULK_WORDS.get(action.kind, "Decided on {}")
        return Summary(summary=words.format(counted(total, "phrase")))
    if first.outcome == DecisionOutcome.CLEARED:
        outcome = "its phrase’s code" if first.response_id else "back to the queue"
    else:
        outcome = in_words(described(session, [first.id])[first.id])
    prefix = "Settled: " if action.kind == Kind.ADJUDICATE else ""
    subject = f"{'One response ' if first.response_id else ''}“{first.text}”"
    others = f", with {counted(total - 1, 'more phrase')}" if total > 1 else ""
    return Summary(
        summary=f"{prefix}{subject} → {outcome}{others}",
        phrase=first.phrase_id,
        response=first.response_id,
        mixed=total > 1 and _is_mixed(session, action),
    )


def _table_summary(action: Action) -> str:
    details, what = action.details, "proposals" if action.kind == Kind.PROPOSE else "codes"
    maker = f"{'the model ' * details['is_model']}{details['made_by']}"
    amount = counted(details["phrases"], "phrase")
    return f"Brought in {what} for {amount} from {details['source']}, made by {maker}"


def _is_mixed(session: Session, action: Action) -> bool:
    own = sa.select(decisions.c.id, phrases.c.concept_id).join(phrases)
    concept_of = dict(session.run(own.where(decisions.c.action_id == action.id)).all())
    made = read_decisions(session, concept_of)
    return len({(concept_of[id_], d.response_id, d.meaning) for id_, d in made.items()}) > 1


def _split_summary(session: Session, action: Action, total: int) -> str:
    ids = [action.details.get(name) for name in ("from_code_id", "to_code_id")]
    found, amount = read_codes(session, ids), counted(total, "phrase")
    if len(found) < 2:
        return f"Split a code, moving {amount}"
    source, target = (found[id_ or 0].label for id_ in ids)
    return f"Split “{source}”, moving {amount} to “{target}”"


def _recoding_summary(session: Session, action: Action, reader_id: int) -> str:
    """Only its coder sees the code, which could sway whoever revises the first coding."""
    recoded = sa.select(*phrases.c["id", "text"], recodings.c.invalid_reason).join(recodings)
    if not (phrase := session.run(recoded.filter_by(action_id=action.id).limit(1)).first()):
        return "Second coding"
    summary = f"Second coding of “{phrase.text}”"
    if action.account_id != reader_id:
        return summary
    given = [part.code_id for part in parts_given(session, phrase.id)]
    found = read_codes(session, given)
    labels = [found[code_id].label for code_id in given]
    return f"{summary} → {coding_in_words(labels, phrase.invalid_reason)}"


def coding_in_words(labels: Sequence[str], invalid_reason: str | None) -> str:
    if labels:
        return " + ".join(dict.fromkeys(labels))
    return "invalid" if invalid_reason in (None, "invalid") else f"invalid ({invalid_reason})"


def in_words(decision: DescribedDecision) -> str:
    return coding_in_words([code["label"] for code in decision["codes"]], decision["invalid"])


def _code_summary(session: Session, action: Action) -> str:
    if (change := session.exec(select(CodeChange).filter_by(action_id=action.id)).first()) is None:
        return "Changed a code"
    after = code_after(session, change)
    if action.kind == Kind.MERGE:
        return f"Merged “{change.label}” into “{session.get_one(Code, after.merged_into_id).label}”"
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
        .where(actions.c.study_id == study_id, *map(_has_word, fold(words).split()[:10]))
        .where(visible, RESPONSE_COUNT > 0)
        .order_by(actions.c.id.desc(), decisions.c.id.desc())
    )
    narrowed: dict[str | None, Sequence[sa.ColumnElement[bool]]] = {
        "invalid": [decisions.c.outcome == DecisionOutcome.INVALID],
        "single": [decisions.c.response_id.is_not(None)],
        "machine": [decisions.c.method.not_in(BY_PEOPLE)],
    }
    return query.where(*narrowed.get(show, []))


def _has_word(word: str) -> sa.ColumnElement[bool]:
    in_code = sa.exists().where(
        decision_parts.c.decision_id == decisions.c.id,
        codes.c.id == decision_parts.c.code_id,
        mentions(codes.c.key, word),
    )
    return mentions(phrases.c.text, word) | mentions(concepts.c.key, word) | in_code
