"""Reads decisions and codes, and works out from the log which decisions are in force."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.db.transactions import Session, in_batches
from app.review.decisions.log import NewDecision, Part
from app.review.models import DecisionOutcome, codes, decision_parts, decisions
from app.survey.models import listings, participants, responses

# Join this to leave out the responses of participants who do not count.
INCLUDED_RESPONSES = responses.join(listings).join(
    participants, (participants.c.id == listings.c.participant_id) & participants.c.included
)
# Joins a decision to the responses that it covers. It names the phrase too, which is indexed.
GOVERNS = (responses.c.phrase_id == decisions.c.phrase_id) & (
    responses.c.decision_id == decisions.c.id
)

IDS = sa.bindparam("ids", type_=sa.Integer, expanding=True)
_DECISIONS = sa.select(decisions).where(decisions.c.id.in_(IDS))
_PARTS = (
    sa.select(*decision_parts.c["decision_id", "code_id", "text"])
    .where(decision_parts.c.decision_id.in_(IDS))
    .order_by(decision_parts.c.id)
)
LOG_COLUMNS = decisions.c["id", "action_id", "phrase_id", "response_id", "outcome"]
_LOG = sa.select(*LOG_COLUMNS).where(decisions.c.phrase_id.in_(IDS)).order_by(decisions.c.id)
_CODES = sa.select(*codes.c["id", "label", "definition"]).where(codes.c.id.in_(IDS))


class Target(NamedTuple):
    """What a decision is about: a phrase, or one of its responses."""

    phrase_id: int
    response_id: int | None = None


class LogEntry(NamedTuple):
    id: int
    action_id: int
    phrase_id: int
    response_id: int | None
    outcome: DecisionOutcome


class NamedCode(NamedTuple):
    id: int
    label: str
    definition: str


def rows_by_ids(session: Session, query: sa.Executable, ids: Iterable[int | None]) -> list[Any]:
    """Run a query that takes `ids` for any number of them."""
    wanted = sorted({each for each in ids if each is not None})
    return [row for batch in in_batches(wanted) for row in session.run(query, {"ids": batch})]


def read_decisions(session: Session, ids: Iterable[int | None]) -> dict[int, NewDecision]:
    """Logged decisions by id, in the form in which they can be recorded again."""
    wanted = set(ids)
    parts = defaultdict(list)
    for decision_id, code_id, text in rows_by_ids(session, _PARTS, wanted):
        parts[decision_id].append(Part(code_id, text))
    return {
        row.id: NewDecision(
            row.phrase_id,
            row.outcome,
            parts[row.id],
            row.method,
            row.account_id,
            row.response_id,
            row.invalid_reason,
        )
        for row in rows_by_ids(session, _DECISIONS, wanted)
    }


def read_codes(session: Session, ids: Iterable[int | None]) -> dict[int, NamedCode]:
    return {row.id: NamedCode(*row) for row in rows_by_ids(session, _CODES, ids)}


def read_log(session: Session, phrase_ids: Iterable[int]) -> list[LogEntry]:
    """Every decision on these phrases and their responses. Each phrase's come oldest first."""
    return list(map(LogEntry._make, rows_by_ids(session, _LOG, phrase_ids)))


def latest_decisions(log: Iterable[LogEntry]) -> dict[Target, int]:
    """The id of the decision in force for each phrase or response, after these entries."""
    latest: dict[Target, int] = {}
    for entry in log:
        target = Target(entry.phrase_id, entry.response_id)
        if entry.outcome == DecisionOutcome.CLEARED:
            latest.pop(target, None)
        else:
            latest[target] = entry.id
    return latest


def decision_for(latest: dict[Target, int], phrase_id: int, response_id: int) -> int | None:
    return latest.get(Target(phrase_id, response_id)) or latest.get(Target(phrase_id))


def final_codes(session: Session, study_id: int) -> dict[int, int]:
    """For each code that was merged away, the code at the end of its chain of merges."""
    merged = sa.select(*codes.c["id", "merged_into_id"]).filter_by(study_id=study_id, key=None)
    into = dict(session.run(merged.where(codes.c.merged_into_id.is_not(None))).all())
    for code in into:
        while into[code] in into:
            into[code] = into[into[code]]
    return into
