"""Checks a coder's rulings against what is in force now, and logs them as one action."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from app.db.transactions import Session
from app.review.decisions.current import IDS, Target, rows_by_ids
from app.review.decisions.log import NewDecision, Part, begin, codes_for, record
from app.review.models import Action, Code, DecisionOutcome, Kind, Method, phrases
from app.review.workbench.request_bodies import Ruling
from app.studies.models import concepts
from app.survey.models import responses
from coding.normalise import fold
from satura.errors import InputError

_PHRASES = (
    sa.select(*phrases.c["id", "decision_id"], concepts.c.study_id)
    .join(concepts)
    .where(phrases.c.id.in_(IDS))
)
_RESPONSES = sa.select(*responses.c["phrase_id", "id", "decision_id"]).where(
    responses.c.id.in_(IDS)
)


class Decided(NamedTuple):
    """`conflicts` were decided by someone else, or erased, since the coder saw them."""

    action_id: int | None
    conflicts: list[Target]


def decide(
    session: Session,
    study_id: int,
    account_id: int,
    rulings: Sequence[Ruling],
    method: Method = Method.PERSON,
    kind: Kind = Kind.DECIDE,
) -> Decided:
    by_target = {Target(ruling.phrase, ruling.response): ruling for ruling in rulings}
    if len(by_target) < len(rulings):
        raise InputError("The same phrase or response is decided twice in one request.")
    current = _current_decisions(session, study_id, rulings)
    conflicts = [each for each, ruling in by_target.items() if current.get(each, 0) != ruling.seen]
    for target in conflicts:
        del by_target[target]
    if not by_target:
        return Decided(None, conflicts)
    action = begin(session, study_id, kind, account_id)
    accepted = list(by_target.values())
    new = [
        NewDecision(
            ruling.phrase,
            _outcome(ruling),
            parts,
            method,
            account_id,
            ruling.response,
            ruling.invalid,
        )
        for ruling, parts in zip(accepted, _parts_of(session, action, accepted), strict=True)
    ]
    record(session, action, new)
    return Decided(action.id, conflicts)


def _parts_of(session: Session, action: Action, rulings: Sequence[Ruling]) -> list[list[Part]]:
    """Each ruling's codes. New labels become codes, as part of the action."""
    named = dict.fromkeys(choice.code for ruling in rulings for choice in ruling.codes)
    labels = [name for name in named if isinstance(name, str)]
    by_key = codes_for(session, action.study_id, labels, action)
    ids = {
        name: by_key[fold(name)].id if isinstance(name, str) else usable_code(session, action, name)
        for name in named
    }
    return [
        list(dict.fromkeys(Part(ids[choice.code], choice.text) for choice in ruling.codes))
        for ruling in rulings
    ]


def final_code(session: Session, study_id: int, code_id: int) -> Code:
    """The code itself or, if it has been merged away, the code that took its place."""
    code = session.get(Code, code_id)
    if code is None or code.study_id != study_id:
        raise InputError("That code is not in this study’s codebook.")
    while code.merged_into_id:
        code = session.get_one(Code, code.merged_into_id)
    return code


def usable_code(session: Session, action: Action, code_id: int) -> int:
    """The id of `final_code`. If that is not in the codebook, the action adds its label."""
    code = final_code(session, action.study_id, code_id)
    if code.retired:
        [code] = codes_for(session, action.study_id, [code.label], action).values()
    return code.id


def _current_decisions(
    session: Session, study_id: int, rulings: Sequence[Ruling]
) -> dict[Target, int | None]:
    current = {
        Target(row.id): row.decision_id
        for row in rows_by_ids(session, _PHRASES, (ruling.phrase for ruling in rulings))
        if row.study_id == study_id
    }
    single = rows_by_ids(session, _RESPONSES, (ruling.response for ruling in rulings))
    return current | {
        Target(phrase_id, response_id): decision_id
        for phrase_id, response_id, decision_id in single
        if Target(phrase_id) in current
    }


def _outcome(ruling: Ruling) -> DecisionOutcome:
    if ruling.reopen:
        return DecisionOutcome.CLEARED
    return DecisionOutcome.CODED if ruling.codes else DecisionOutcome.INVALID
