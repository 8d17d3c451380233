"""Sets a study's two codings side by side."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.db.transactions import Session
from app.review.decisions.current import (
    INCLUDED_RESPONSES,
    Target,
    decision_for,
    rebuild,
    successors,
)
from app.review.decisions.undo import IS_UNDONE
from app.review.models import Kind, actions, decision_parts, decisions, recoding_parts, recodings
from app.review.reliability.second_coding import coded_phrases
from app.survey.models import listings, responses
from estimators.reliability import Pairs, Reliability, reliability
from satura.formats import counted

_DECISIONS = recodings.join(decisions, decisions.c.phrase_id == recodings.c.phrase_id)
_EARLIER = (
    sa.select(*decisions.c["id", "phrase_id", "response_id", "outcome"], decision_parts.c.code_id)
    .select_from(_DECISIONS.outerjoin(decision_parts))
    .where(decisions.c.action_id < recodings.c.action_id)
    .order_by(decisions.c.id)
)
# What a person has decided on anew since the second coding, and not undone.
_SETTLED = (
    sa.select(*decisions.c["phrase_id", "response_id"])
    .select_from(_DECISIONS.join(actions, actions.c.id == decisions.c.action_id))
    .where(decisions.c.action_id > recodings.c.action_id, ~IS_UNDONE)
    .where(actions.c.kind.in_([Kind.DECIDE, Kind.ADJUDICATE, Kind.REDO]))
)
_SECOND = sa.select(recodings.c.phrase_id, recoding_parts.c.code_id).join(recoding_parts)
_RESPONSES = sa.select(*responses.c["id", "phrase_id", "listing_id"], listings.c.sample_id)
_RESPONSES = _RESPONSES.select_from(
    INCLUDED_RESPONSES.join(recodings, recodings.c.phrase_id == responses.c.phrase_id)
)
_INVALID = frozenset[int]()


class Pair(NamedTuple):
    """Responses with one first decision, and both coders' codes for them; none means invalid.

    The first coding is the one in force when the second was made, so that adjudication does not
    raise the figures. Codes that were merged since count as one.
    """

    target: Target
    first_decision_id: int
    first: frozenset[int]
    second: frozenset[int]
    responses: list[Any]
    settled: bool


def pairs_of(session: Session, study_id: int, *which: sa.ColumnElement[bool]) -> list[Pair]:
    """Those of the whole study, or of the recodings that meet some conditions."""

    def read(query: sa.Select[Any]) -> Sequence[Any]:
        done = recodings.c.study_id == study_id, recodings.c.action_id.is_not(None)
        return session.run(query.where(*done, *which)).all()

    earlier, merged = read(_EARLIER), successors(session, study_id)
    holding, governed = rebuild(earlier), defaultdict(list)
    for response in read(_RESPONSES):
        response_id, phrase_id, _, _ = response
        governed[decision_for(holding, phrase_id, response_id)].append(response)
    first = _codes_by_key(((id_, code_id) for id_, _, _, _, code_id in earlier), merged)
    second = _codes_by_key(read(_SECOND), merged)
    settled = {Target(*row) for row in read(_SETTLED)}
    return [
        Pair(
            target,
            decision_id,
            first.get(decision_id, _INVALID),
            second.get(target.phrase_id, _INVALID),
            governed[decision_id],
            target in settled,
        )
        for target, decision_id in holding.items()
        if decision_id in governed
    ]


def _codes_by_key(given: Iterable[Any], merged: dict[int, int]) -> dict[int, frozenset[int]]:
    found: dict[int, frozenset[int]] = {}
    for key, code_id in given:
        if code_id:
            found[key] = found.get(key, _INVALID) | {merged.get(code_id, code_id)}
    return found


def by_response(pairs: Sequence[Pair]) -> Reliability:
    return reliability(_clusters(pairs))


def by_phrase(pairs: Sequence[Pair]) -> Reliability:
    """Each phrase once, with the first coding that most of its responses had."""
    return reliability({max(each, key=each.__getitem__): 1} for each in _clusters(pairs))


def _clusters(pairs: Sequence[Pair]) -> Iterable[Pairs]:
    clusters = defaultdict[int, dict[tuple[Hashable, Hashable], int]](dict)
    for pair in pairs:
        cluster, both = clusters[pair.target.phrase_id], (pair.first, pair.second)
        cluster[both] = cluster.get(both, 0) + len(pair.responses)
    return clusters.values()


def reliability_sentence(session: Session, study_id: int) -> str | None:
    """For a methods paragraph. None if nothing has been coded twice."""
    if not (pairs := pairs_of(session, study_id)):
        return None
    found, twice = by_response(pairs), len({pair.target.phrase_id for pair in pairs})
    all_coded = sa.select(sa.func.count()).select_from(coded_phrases(study_id).subquery())
    # A phrase that was recoded may have gone back to the queue since.
    coded = max(session.run(all_coded).scalar_one(), twice)
    figures = f"agreement was {found.agreement:.1%}"
    if found.kappa is not None:
        figures += (
            f", Cohen’s kappa {found.kappa:.2f} (95% CI {found.kappa_low:.2f} to "
            f"{found.kappa_high:.2f}) and Krippendorff’s alpha {found.alpha:.2f}"
        )
    suggested = sa.select(actions.c.details).filter_by(study_id=study_id, kind=Kind.RECODE)
    helped = any(details.get("suggestions") for details in session.run(suggested).scalars())
    return (
        f"A second coder, blind to the first and {'with' if helped else 'without'} suggestions, "
        f"recoded a random {twice / coded:.1%} of the coded phrases ({counted(twice, 'phrase')}, "
        f"{counted(found.units, 'response')}); before adjudication, {figures}."
    )
