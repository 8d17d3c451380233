"""Lists and settles the disagreements between two codings."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from app.db.transactions import Session
from app.review.decisions.current import (
    IDS,
    Target,
    final_codes,
    latest_decisions,
    read_codes,
    read_decisions,
    read_log,
    rows_by_ids,
)
from app.review.decisions.deciding import usable_code
from app.review.decisions.history import coding_in_words
from app.review.decisions.log import NewDecision, begin, record
from app.review.decisions.undo import not_undone
from app.review.models import (
    Action,
    DecisionOutcome,
    Kind,
    Method,
    actions,
    codes,
    decisions,
    phrases,
    recoding_parts,
    recodings,
)
from app.review.reliability.comparison import RECODED_DECISIONS, Pair, pairs_of
from app.review.reliability.second_coding import listed_as, parts_given
from app.studies.models import concepts
from satura.errors import InputError
from satura.ordering import alphabetical

_DECIDED_SINCE = (
    sa.select(*decisions.c["action_id", "phrase_id", "response_id"])
    .select_from(RECODED_DECISIONS.join(actions, actions.c.id == decisions.c.action_id))
    .where(recodings.c.phrase_id.in_(IDS), decisions.c.action_id > recodings.c.action_id)
    .where(actions.c.kind.in_([Kind.DECIDE, Kind.ADJUDICATE]))
)


class Disagreement(NamedTuple):
    """A pair that differs, with the decision in force. A merge or a split may have moved that."""

    pair: Pair
    decision_id: int
    decision: NewDecision


class DisagreementRow(NamedTuple):
    target: Target
    decision_id: int
    phrase: str
    concept: str
    responses: int
    first: str
    second: str


def codebook_ids(session: Session, study_id: int) -> dict[int, int]:
    """The codebook's code for each that was merged, or is a second coder's and has its label."""
    found = final_codes(session, study_id)
    given = sa.exists().where(recoding_parts.c.code_id == codes.c.id)
    private = sa.select(*codes.c["id", "label"]).filter_by(study_id=study_id, key=None)
    labels = dict(session.run(private.where(codes.c.merged_into_id.is_(None), given)).all())
    return found | listed_as(session, study_id, labels)


def disagreements(session: Session, study_id: int, pairs: Sequence[Pair]) -> list[Disagreement]:
    """Those that nobody has settled, with the most responses first."""
    differing = [pair for pair in pairs if pair.first != pair.second]
    since = rows_by_ids(session, _DECIDED_SINCE, (pair.target.phrase_id for pair in differing))
    standing = not_undone(session, study_id, (row.action_id for row in since))
    settled = {Target(row.phrase_id, row.response_id) for row in since if row.action_id in standing}
    differing = [pair for pair in differing if pair.target not in settled]
    latest = latest_decisions(read_log(session, (pair.target.phrase_id for pair in differing)))
    current = read_decisions(session, (latest.get(pair.target) for pair in differing))
    now = codebook_ids(session, study_id)
    found = [
        Disagreement(pair, id_, current[id_])
        for pair in differing
        if (id_ := latest.get(pair.target))
        and {part.code_id for part in current[id_].parts} != {now.get(c, c) for c in pair.second}
    ]
    return sorted(found, key=lambda each: -len(each.pair.responses))


def rows_for(
    session: Session, study_id: int, shown: Sequence[Disagreement]
) -> list[DisagreementRow]:
    named = sa.select(*phrases.c["id", "text"], concepts.c.label, recodings.c.invalid_reason)
    named = named.select_from(phrases.join(concepts).join(recodings))
    named = named.where(phrases.c.id.in_([each.decision.phrase_id for each in shown]))
    found = {phrase.id: phrase for phrase in session.run(named)}
    now = codebook_ids(session, study_id)

    def in_words(code_ids: set[int], invalid_reason: str | None) -> str:
        labels = sorted((c.label for c in read_codes(session, code_ids).values()), key=alphabetical)
        return coding_in_words(labels, invalid_reason)

    return [
        DisagreementRow(
            pair.target,
            decision_id,
            (phrase := found[decision.phrase_id]).text,
            phrase.label,
            len(pair.responses),
            in_words({part.code_id for part in decision.parts}, decision.invalid_reason),
            in_words({now.get(code, code) for code in pair.second}, phrase.invalid_reason),
        )
        for pair, decision_id, decision in shown
    ]


def adjudicate(
    session: Session, study_id: int, account_id: int, phrase_id: int, seen: int, second: bool
) -> Action:
    """Confirm the decision `seen`, or replace it with the second coding."""
    of_phrase = recodings.c.phrase_id == phrase_id
    open_ = disagreements(session, study_id, pairs_of(session, study_id, of_phrase))
    chosen = next((each.decision for each in open_ if each.decision_id == seen), None)
    if chosen is None:
        raise InputError("This disagreement has been settled or changed in the meantime.")
    action = begin(session, study_id, Kind.ADJUDICATE, account_id)
    if second:
        parts = parts_given(session, phrase_id)
        reason = session.run(sa.select(recodings.c.invalid_reason).where(of_phrase)).scalar()
        outcome = DecisionOutcome.CODED if parts else DecisionOutcome.INVALID
        usable = {part.code_id: usable_code(session, action, part.code_id) for part in parts}
        chosen = chosen._replace(outcome=outcome, parts=parts, invalid_reason=reason)
        chosen = chosen.with_codes(usable)
    record(session, action, [chosen._replace(method=Method.PERSON, account_id=account_id)])
    return action
