"""Projects a sample's backlog from the study's suggestions."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import sqlalchemy as sa

from app.db.transactions import Session, db, in_batches
from app.monitor.evidence import CodedListing
from app.review.models import phrases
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


@dataclass
class _Suggested:
    """The suggestions for a sample's phrases, and the number of its responses coded by then."""

    coded: int
    at: float = field(default_factory=time.monotonic)
    by_phrase: dict[int, Pending] = field(default_factory=dict)


def with_projection(
    session: Session,
    study_id: int,
    sample: Any,
    rule: Rule,
    found: Sequence[CodedListing],
    evidence: Evidence,
) -> Evidence:
    """The evidence with its projected reading, where that could change the verdict."""
    remembered: dict[int, _Suggested] = db.memory.setdefault(("projection", study_id), {})
    suggested = remembered.pop(sample.id, None)
    if not worth_projecting(rule, evidence):
        return evidence
    if suggested is None or _is_outdated(suggested, evidence):
        suggested = _Suggested(evidence.responses - evidence.unreviewed)
    lists = [listing for listing in found if listing.codes]
    holders: dict[int, list[int]] = defaultdict(list)
    for position, listing in enumerate(lists):
        for phrase_id in listing.unreviewed_phrase_ids:
            holders[phrase_id].append(position)
    known = suggested.by_phrase
    texts = _texts(session, holders.keys() - known.keys())
    try:
        known |= _ask(study_id, sample.concept_id, texts)
    except Exception:
        # The confirmed reading is safe without it, and no fault here may stop the estimates.
        logger.exception("Sample %s is judged without a projection.", sample.id)
        return evidence
    remembered[sample.id] = suggested
    coded = [[code for code in listing.codes if code is not None] for listing in lists]
    pending = [known[phrase_id]._replace(lists=held) for phrase_id, held in holders.items()]
    return replace(evidence, projected=project(coded, pending))


def _is_outdated(suggested: _Suggested, evidence: Evidence) -> bool:
    coded_since = abs(evidence.responses - evidence.unreviewed - suggested.coded)
    return (
        coded_since > _RENEWAL_SHARE * evidence.responses
        or time.monotonic() - suggested.at > _RENEWAL_SECONDS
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
