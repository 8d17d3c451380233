"""Settles the disagreements between two codings, and shows what they do to the estimates."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.db.transactions import Session
from app.review.decisions.current import INCLUDED_RESPONSES, read_codes, read_decisions
from app.review.decisions.deciding import standing
from app.review.decisions.log import NewDecision, Part, begin, record
from app.review.models import DecisionOutcome, Kind, Method, decision_parts, phrases
from app.review.reliability import second_coding
from app.review.reliability.comparison import Pair
from app.studies.models import concepts
from app.survey.models import listings, responses
from estimators.counts import count
from estimators.coverage import coverage
from satura.errors import InputError
from satura.ordering import alphabetical

_CODED = (
    sa.select(*responses.c["id", "listing_id"], decision_parts.c.code_id)
    .select_from(
        INCLUDED_RESPONSES.outerjoin(
            decision_parts, decision_parts.c.decision_id == responses.c.decision_id
        )
    )
    .where(listings.c.sample_id == sa.bindparam("sample_id"))
    .where(decision_parts.c.id.is_not(None) | responses.c.decision_id.is_(None))
)


class Figures(NamedTuple):
    coverage: float | None
    p_a: float | None


def in_words(session: Session, pairs: Sequence[Pair]) -> list[dict[str, Any]]:
    """Each disagreement with its phrase, its concept and the labels on both sides."""
    named = sa.select(phrases.c.id, phrases.c.text, concepts.c.label).join(concepts)
    named = named.where(phrases.c.id.in_([pair.target.phrase_id for pair in pairs]))
    found = {phrase.id: phrase for phrase in session.run(named)}
    codes = read_codes(session, (code for pair in pairs for code in pair.first | pair.second))

    def labels(code_ids: frozenset[int]) -> str:
        given = sorted((codes[code].label for code in code_ids), key=alphabetical)
        return " + ".join(given) or "invalid"

    return [
        {
            "pair": pair,
            "phrase": found[pair.target.phrase_id],
            "first": labels(pair.first),
            "second": labels(pair.second),
        }
        for pair in pairs
    ]


def adjudicate(session: Session, study_id: int, account_id: int, pair: Pair, second: bool) -> int:
    """Put the first or the second coding in force. Returns the action's id."""
    if pair.settled:
        raise InputError("This disagreement has been settled in the meantime.")
    first = read_decisions(session, [pair.first_decision_id])[pair.first_decision_id]
    action = begin(session, study_id, Kind.ADJUDICATE, account_id)
    chosen = second_coding.parts_given(session, first.phrase_id) if second else first.parts
    parts = [Part(standing(session, action, part.code_id), part.text) for part in chosen]
    outcome = DecisionOutcome.CODED if parts else DecisionOutcome.INVALID
    reason = None if second else first.invalid_reason
    decision = NewDecision(
        first.phrase_id, outcome, parts, Method.PERSON, account_id, first.response_id, reason
    )
    record(session, action, [decision])
    return action.id


def pairs_by_sample(pairs: Sequence[Pair]) -> dict[int, dict[int, Pair]]:
    """For each sample, the pair of each of its responses that was coded twice."""
    found = defaultdict[int, dict[int, Pair]](dict)
    for pair in pairs:
        for response in pair.responses:
            found[response.sample_id][response.id] = pair
    return found


def both_figures(session: Session, sample_id: int, twice: dict[int, Pair]) -> list[Figures]:
    """A sample's figures under each coding. Responses that were coded once stay as they are."""
    codings: list[dict[int, set[object]]] = [defaultdict(set), defaultdict(set)]
    for response_id, listing_id, code_id in session.run(_CODED, {"sample_id": sample_id}):
        if response_id not in twice:
            for lists in codings:
                lists[listing_id].add(code_id or ("unreviewed", response_id))
    for pair in {id(pair): pair for pair in twice.values()}.values():
        for response in pair.responses:
            if response.sample_id == sample_id:
                codings[0][response.listing_id] |= pair.first
                codings[1][response.listing_id] |= pair.second
    return [_figures([codes for codes in lists.values() if codes]) for lists in codings]


def _figures(lists: list[set[object]]) -> Figures:
    from estimators.agreement import agreement

    frequencies = Counter(code for codes in lists for code in codes)
    counts = count(frequencies.values(), len(lists))
    p_a = agreement(frequencies, counts.U / counts.T).p_a if counts.T > 1 else None
    return Figures(coverage(counts), p_a)
