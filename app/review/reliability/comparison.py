"""Sets a study's two codings side by side."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.db.transactions import Session
from app.review.decisions.current import (
    INCLUDED_RESPONSES,
    LOG_COLUMNS,
    LogEntry,
    Target,
    decision_for,
    latest_decisions,
)
from app.review.models import (
    RECODABLE,
    Method,
    actions,
    decision_parts,
    decisions,
    recoding_parts,
    recodings,
)
from app.review.reliability.drawing import drawable_phrases, progress
from app.survey.models import listings, responses
from estimators.reliability import Pairs, Reliability, reliability
from satura.formats import counted

RECODED_DECISIONS = recodings.join(decisions, decisions.c.phrase_id == recodings.c.phrase_id)
_EARLIER = (
    sa.select(*LOG_COLUMNS)
    .select_from(RECODED_DECISIONS)
    .where(decisions.c.action_id < recodings.c.action_id)
    .order_by(decisions.c.id)
)
_BY_ANOTHER_PERSON = decisions.c.method.in_(RECODABLE) & (
    decisions.c.account_id.is_(None)
    | decisions.c.account_id.is_distinct_from(recodings.c.account_id)
)
_FIRST = (
    sa.select(decisions.c.id, decision_parts.c.code_id)
    .select_from(RECODED_DECISIONS.outerjoin(decision_parts))
    .where(decisions.c.action_id < recodings.c.action_id, _BY_ANOTHER_PERSON)
)
_SECOND = sa.select(recodings.c.phrase_id, recoding_parts.c.code_id).outerjoin(recoding_parts)
_RESPONSES = sa.select(*responses.c["id", "phrase_id", "listing_id"], listings.c.sample_id)
_RESPONSES = _RESPONSES.select_from(
    INCLUDED_RESPONSES.join(recodings, recodings.c.phrase_id == responses.c.phrase_id)
)


class PairedResponse(NamedTuple):
    id: int
    phrase_id: int
    listing_id: int
    sample_id: int


class Pair(NamedTuple):
    """The codes that two people gave the same responses. No code means invalid.

    Both are as they were when the second coding was made. Nothing that is done later, such as
    adjudicating or merging two codes, can raise the agreement.
    """

    target: Target
    first_decision_id: int
    first: frozenset[int]
    second: frozenset[int]
    responses: list[PairedResponse]


def pairs_of(session: Session, study_id: int, *which: sa.ColumnElement[bool]) -> list[Pair]:
    """The pairs of the whole study, or of the recodings that meet some conditions."""

    def read(query: sa.Select[Any]) -> Sequence[Any]:
        done = recodings.c.study_id == study_id, recodings.c.action_id.is_not(None)
        return session.run(query.where(*done, *which)).all()

    at_the_time = latest_decisions(map(LogEntry._make, read(_EARLIER)))
    covered = defaultdict(list)
    for response in map(PairedResponse._make, read(_RESPONSES)):
        covered[decision_for(at_the_time, response.phrase_id, response.id)].append(response)
    first, second = _code_sets(read(_FIRST)), _code_sets(read(_SECOND))
    return [
        Pair(
            target, decision_id, first[decision_id], second[target.phrase_id], covered[decision_id]
        )
        for target, decision_id in at_the_time.items()
        if decision_id in covered and decision_id in first
    ]


def _code_sets(given: Iterable[tuple[int, int | None]]) -> dict[int, frozenset[int]]:
    found = defaultdict[int, frozenset[int]](frozenset)
    for key, code_id in given:
        found[key] |= {code_id} if code_id else set()
    return dict(found)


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


def people_and_model(
    session: Session, study_id: int, pairs: Sequence[Pair]
) -> tuple[list[Pair], list[Pair]]:
    """Two people's agreement and a person's with a model are never mixed in one figure."""
    by_model = _first_codings(session, study_id, Method.MODEL)
    return (
        [pair for pair in pairs if pair.first_decision_id not in by_model],
        [pair for pair in pairs if pair.first_decision_id in by_model],
    )


def reliability_sentence(session: Session, study_id: int) -> str | None:
    """For a methods paragraph. None if nothing has been coded twice."""
    people, model = people_and_model(session, study_id, pairs_of(session, study_id))
    sentences = [_between_people(session, study_id, people)] if people else []
    if model:
        phrase_ids, found = {pair.target.phrase_id for pair in model}, by_response(model)
        way = "" if progress(session, study_id).passed_over else ", drawn at random"
        sentences.append(
            f"{_second_coders(session, study_id, phrase_ids)}, recoded "
            f"{counted(len(phrase_ids), 'model-labelled phrase')} "
            f"({counted(found.units, 'response')}){way}; with the model, {_figures(found)}."
        )
    return " ".join(sentences) or None


def _figures(found: Reliability) -> str:
    figures = f"agreement was {found.agreement:.1%}"
    if found.kappa is not None:
        figures += (
            f", Cohen’s kappa {found.kappa:.2f} (95% CI {found.kappa_low:.2f} to "
            f"{found.kappa_high:.2f}) and Krippendorff’s alpha {found.alpha:.2f}"
        )
    return figures


def _between_people(session: Session, study_id: int, pairs: Sequence[Pair]) -> str:
    found, twice = by_response(pairs), {pair.target.phrase_id for pair in pairs}
    by_people = drawable_phrases(study_id).where(decisions.c.method != Method.MODEL)
    # A phrase that was recoded may have gone back to the queue since.
    coded = twice.union(session.run(by_people).scalars())
    figures = _figures(found)
    recoded = (
        f"{_second_coders(session, study_id, twice)}, recoded {len(twice) / len(coded):.1%} of the "
        f"phrases coded by people ({counted(len(twice), 'phrase')}, "
        f"{counted(found.units, 'response')})"
    )
    if passed_over := progress(session, study_id).passed_over:
        sentences = [
            f"{recoded}; before adjudication, {figures}.",
            f"These phrases are not a random sample, because {passed_over:,} more of those drawn "
            f"{'was' if passed_over == 1 else 'were'} passed over.",
        ]
    else:
        sentences = [
            f"{recoded}, drawn at random from those that another person had coded by then; "
            f"before adjudication, {figures}."
        ]
    if imported := _imported_phrases(session, study_id, pairs):
        sentences.append(f"The first coding of {imported:,} of them was imported.")
    return " ".join(sentences)


def _second_coders(session: Session, study_id: int, phrase_ids: set[int]) -> str:
    made = sa.select(*recodings.c["phrase_id", "account_id"], actions.c.details).join(actions)
    rows = session.run(made.where(recodings.c.study_id == study_id))
    own = [row for row in rows if row.phrase_id in phrase_ids]
    coders = len({row.account_id for row in own})
    helped = {bool(row.details.get("suggestions")) for row in own}
    aid = "partly with" if len(helped) > 1 else "with" if True in helped else "without"
    who = "A second coder" if coders == 1 else f"A team of {coders} second coders"
    return f"{who}, blind to the first coding and {aid} suggestions"


def _imported_phrases(session: Session, study_id: int, pairs: Sequence[Pair]) -> int:
    imported = _first_codings(session, study_id, Method.IMPORTED)
    return len({pair.target.phrase_id for pair in pairs if pair.first_decision_id in imported})


def _first_codings(session: Session, study_id: int, method: Method) -> set[int]:
    own = sa.select(decisions.c.id).select_from(RECODED_DECISIONS)
    own = own.where(recodings.c.study_id == study_id, decisions.c.method == method)
    return set(session.run(own).scalars())
