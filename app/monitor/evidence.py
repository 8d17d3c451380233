"""Reads a sample's lists, and sums them up for the stopping rule."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import sqlalchemy as sa

from app.db.transactions import Session
from app.review.models import decision_parts
from app.survey.models import ListingState, listings, participants, responses
from estimators.counts import count, tally
from estimators.stopping import EARLY_LISTINGS, Evidence, Rule, RuleKind


@dataclass
class CodedListing:
    """A submitted or skipped listing. Invalid responses are left out; None is unreviewed."""

    participant_id: int
    skipped: bool
    codes: list[int | None] = field(default_factory=list)
    unreviewed_phrase_ids: list[int] = field(default_factory=list)


_CODED_RESPONSES = (
    sa.select(
        *listings.c["id", "participant_id"],
        listings.c.state == ListingState.SKIPPED,
        *responses.c["phrase_id", "decision_id"],
        decision_parts.c.code_id,
    )
    .select_from(
        listings.join(participants)
        .outerjoin(responses)
        .outerjoin(decision_parts, decision_parts.c.decision_id == responses.c.decision_id)
    )
    .where(listings.c.sample_id == sa.bindparam("sample_id"), participants.c.included)
    .where(
        (listings.c.state == ListingState.SUBMITTED) | (listings.c.state == ListingState.SKIPPED)
    )
    .order_by(listings.c.ended_at, listings.c.id, responses.c.position)
)


def coded_listings(session: Session, sample_id: int) -> list[CodedListing]:
    """The listings that count, in the order in which they came in."""
    by_id: dict[int, CodedListing] = {}
    rows = session.run(_CODED_RESPONSES, {"sample_id": sample_id}).all()
    for listing_id, participant_id, skipped, phrase_id, decision_id, code_id in rows:
        if listing_id not in by_id:
            by_id[listing_id] = CodedListing(participant_id, skipped)
        listing = by_id[listing_id]
        if code_id is not None:
            listing.codes.append(code_id)
        elif phrase_id is not None and decision_id is None:
            listing.codes.append(None)
            listing.unreviewed_phrase_ids.append(phrase_id)
    return list(by_id.values())


def evidence_from(
    found: Sequence[CodedListing], rule: Rule, *, skips_accepted: bool, was_complete: bool
) -> Evidence:
    lists = [listing.codes for listing in found if listing.codes]
    frequencies, list_count = tally(lists)
    first_stage = lists[: rule.min_lists] if rule.kind == RuleKind.TWO_STAGE else []
    return Evidence(
        frequencies=frequencies,
        lists=list_count,
        used=len(found),
        responses=sum(map(len, lists)),
        unreviewed=sum(codes.count(None) for codes in lists),
        first_stage=count(*tally(first_stage)) if first_stage else None,
        first_stage_unreviewed=sum(codes.count(None) for codes in first_stage),
        early_skips=0 if skips_accepted else sum(each.skipped for each in found[:EARLY_LISTINGS]),
        was_complete=was_complete,
    )
