"""What the difference between two codings does to each sample's coverage and p(a)."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.db.sorting import alphabetically
from app.db.transactions import Session
from app.review.decisions.current import INCLUDED_RESPONSES
from app.review.models import decision_parts, phrases, recodings
from app.review.reliability.adjudication import codebook_ids
from app.review.reliability.comparison import Pair, pairs_of
from app.studies.models import concepts, groups, samples
from app.survey.models import listings, responses
from estimators.counts import count
from estimators.coverage import coverage

_CODED = (
    sa.select(*responses.c["id", "listing_id"], decision_parts.c.code_id)
    .select_from(
        INCLUDED_RESPONSES.outerjoin(
            decision_parts, decision_parts.c.decision_id == responses.c.decision_id
        )
    )
    .where(listings.c.sample_id == sa.bindparam("sample_id"))
)
_NOT_INVALID = decision_parts.c.id.is_not(None) | responses.c.decision_id.is_(None)


class RecodedSample(NamedTuple):
    id: int
    concept_id: int
    label: str
    group: str


class Figures(NamedTuple):
    coverage: float | None
    p_a: float | None


class Effect(NamedTuple):
    sample: RecodedSample
    coded_twice: int
    first: Figures
    second: Figures


def recoded_samples(study_id: int) -> sa.Select[Any]:
    """Selects the columns of `RecodedSample`."""
    recoded = sa.select(phrases.c.concept_id).join(recodings)
    recoded = recoded.where(recodings.c.study_id == study_id, recodings.c.action_id.is_not(None))
    return (
        sa.select(*samples.c["id", "concept_id"], concepts.c.label, groups.c.name)
        .select_from(samples.join(concepts).join(groups, groups.c.id == samples.c.group_id))
        .where(samples.c.concept_id.in_(recoded))
        .order_by(*alphabetically(concepts.c.key), *alphabetically(groups.c.key))
    )


def effects_on(session: Session, study_id: int, shown: Sequence[RecodedSample]) -> list[Effect]:
    own = sa.select(phrases.c.id).where(phrases.c.concept_id.in_({s.concept_id for s in shown}))
    twice = defaultdict[int, dict[int, Pair]](dict)
    for pair in pairs_of(session, study_id, recodings.c.phrase_id.in_(own)):
        for response in pair.responses:
            twice[response.sample_id][response.id] = pair
    now = codebook_ids(session, study_id)
    return [_effect(session, each, twice[each.id], now) for each in shown if each.id in twice]


def _effect(
    session: Session, sample: RecodedSample, twice: Mapping[int, Pair], now: Mapping[int, int]
) -> Effect:
    """`twice` has the pair of each response that was coded twice. The rest keep their code."""
    first, second = defaultdict[int, set[object]](set), defaultdict[int, set[object]](set)
    wanted = _CODED.where(_NOT_INVALID | responses.c.id.in_(twice))
    for response_id, listing_id, code_id in session.run(wanted, {"sample_id": sample.id}):
        if pair := twice.get(response_id):
            first[listing_id].update(now.get(code, code) for code in pair.first)
            second[listing_id].update(now.get(code, code) for code in pair.second)
        else:
            for lists in (first, second):
                lists[listing_id].add(code_id or ("unreviewed", response_id))
    return Effect(sample, len(twice), _figures(first.values()), _figures(second.values()))


def _figures(all_lists: Iterable[set[object]]) -> Figures:
    from estimators.agreement import agreement

    lists = [codes for codes in all_lists if codes]
    frequencies = Counter(code for codes in lists for code in codes)
    counts = count(frequencies.values(), len(lists))
    p_a = agreement(frequencies, counts.U / counts.T).p_a if counts.T > 1 else None
    return Figures(coverage(counts), p_a)


def differences(effects: Sequence[Effect]) -> dict[str, tuple[float, float]]:
    """For each figure, the mean of second minus first, and the difference furthest from 0."""
    found = {}
    for field, name in (("coverage", "Coverage"), ("p_a", "p(a)")):
        both = [(getattr(each.first, field), getattr(each.second, field)) for each in effects]
        if gaps := [second - first for first, second in both if None not in (first, second)]:
            found[name] = fmean(gaps), max(gaps, key=abs)
    return found
