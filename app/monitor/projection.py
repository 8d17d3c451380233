"""Projects a sample's backlog from the study's suggestions."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import sqlalchemy as sa

from app.db.transactions import Session, db, in_batches
from app.monitor.evidence import CodedListing
from app.review.models import codes, phrases
from app.review.suggestions.suggesters import suggest
from estimators.projection import Pending, project
from estimators.stopping import Evidence, Rule, worth_projecting

# Asking again for the whole backlog after each decision would take time in its square. So
# suggestions serve until this share of the sample has been coded, or this much time has passed.
_RENEWAL_SHARE, _RENEWAL_SECONDS = 0.1, 600

logger = logging.getLogger(__name__)

_TEXTS = sa.select(phrases.c.id, phrases.c.text).where(
    phrases.c.id.in_(sa.bindparam("ids", expanding=True))
)
# Changes whenever a code leaves the codebook or comes back. Only such codes have no key.
_MERGES = sa.select(sa.func.count(), sa.func.max(codes.c.revision)).where(
    codes.c.study_id == sa.bindparam("study_id"), codes.c.key.is_(None)
)


@dataclass
class _Suggested:
    """The suggestions for a sample's phrases, and how the coding stood when they were made."""

    # How many of the sample's responses each code had.
    uses: Counter[int]
    merges: tuple[int, int | None]
    at: float = field(default_factory=time.monotonic)
    by_phrase: dict[int, Pending] = field(default_factory=dict)


class _SuggestedBySample(dict[int, _Suggested]):
    pass


def with_projection(
    session: Session,
    study_id: int,
    sample_id: int,
    concept_id: int,
    rule: Rule,
    found: Sequence[CodedListing],
    evidence: Evidence,
) -> Evidence:
    """The evidence with its projected reading, where that could change the verdict."""
    remembered = db.cache.get(_SuggestedBySample, study_id, _SuggestedBySample)
    suggested = remembered.pop(sample_id, None)
    if not worth_projecting(rule, evidence):
        return evidence
    lists = [listing for listing in found if listing.codes]
    coded = [[code for code in listing.codes if code is not None] for listing in lists]
    retired, revision = session.run(_MERGES, {"study_id": study_id}).one()
    fresh = _Suggested(Counter(chain.from_iterable(coded)), (retired, revision))
    if suggested is None or _is_outdated(suggested, fresh, evidence.responses):
        suggested = fresh
    holders: dict[int, list[int]] = defaultdict(list)
    for position, listing in enumerate(lists):
        for phrase_id in listing.unreviewed_phrase_ids:
            holders[phrase_id].append(position)
    known = suggested.by_phrase
    texts = _texts(session, holders.keys() - known.keys())
    try:
        known |= _ask(study_id, concept_id, texts)
    except Exception:
        # The confirmed reading is safe without it, and no fault here may stop the estimates.
        logger.exception("Sample %s is judged without a projection.", sample_id)
        return evidence
    remembered[sample_id] = suggested
    pending = [known[phrase_id]._replace(lists=held) for phrase_id, held in holders.items()]
    return replace(evidence, projected=project(coded, pending))


def _is_outdated(old: _Suggested, fresh: _Suggested, responses: int) -> bool:
    # After a merge, split, recode or undo, they may name a code that no longer means the same.
    was_recoded = old.merges != fresh.merges or not old.uses <= fresh.uses
    return (
        was_recoded
        or fresh.uses.total() - old.uses.total() > _RENEWAL_SHARE * responses
        or fresh.at - old.at > _RENEWAL_SECONDS
    )


def _texts(session: Session, phrase_ids: Iterable[int]) -> dict[int, str]:
    return {
        phrase_id: text
        for ids in in_batches(phrase_ids)
        for phrase_id, text in session.run(_TEXTS, {"ids": ids})
    }


def _ask(study_id: int, concept_id: int, texts: dict[int, str]) -> dict[int, Pending]:
    answers = suggest(study_id, concept_id, list(texts.values()))
    return {
        phrase_id: Pending((), {each.code: each.p for each in answer.candidates}, answer.p_new)
        for phrase_id, answer in zip(texts, answers, strict=True)
    }
