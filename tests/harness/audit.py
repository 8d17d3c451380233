"""Checks a study against what its participants were told, and against a rebuild from scratch."""

import math
from collections import Counter, defaultdict

import sqlalchemy as sa

from app.db.transactions import db
from app.review.models import actions, decision_parts, decisions
from app.studies.models import samples
from app.survey.models import ListingState, listings, participants, responses
from estimators.counts import count, tally
from estimators.coverage import coverage
from estimators.stopping import State


def audit(study, acknowledged):
    """What is wrong, in words. `acknowledged` has the texts of each listing that was confirmed."""
    with db.read() as session:
        of_study = (
            sa.select(listings)
            .select_from(listings.join(samples))
            .where(samples.c.study_id == study.id)
        )
        found = session.run(of_study).all()
        typed = sa.select(responses).where(
            responses.c.listing_id.in_(of_study.with_only_columns(listings.c.id))
        )
        by_listing = defaultdict(list)
        for response in session.run(typed.order_by(responses.c.position)):
            by_listing[response.listing_id].append(response)
        codes = _replay_log(session, study)
        stored = session.run(sa.select(samples).filter_by(study_id=study.id)).all()
        people = session.run(sa.select(participants).filter_by(study_id=study.id)).all()
    problems = [
        f"listing {listing_id} is not stored as it was acknowledged"
        for listing_id, texts in acknowledged.items()
        if [response.text for response in by_listing[listing_id]] != texts
    ]
    by_sample = defaultdict(list)
    for listing in found:
        by_sample[listing.sample_id].append(listing)
        positions = [response.position for response in by_listing[listing.id]]
        if bool(positions) != (listing.state == ListingState.SUBMITTED):
            problems.append(f"listing {listing.id} is half stored")
        if len({response.text for response in by_listing[listing.id]}) != len(positions):
            problems.append(f"listing {listing.id} is stored twice")
    for sample in stored:
        problems += _check_sample(study, sample, by_sample[sample.id], by_listing, codes)
    sittings = Counter(listing.participant_id for listing in found)
    if max(sittings.values(), default=0) > study.concepts_per_participant:
        problems.append("a participant got too many concepts")
    if len(people) > (study.participant_budget or math.inf):
        problems.append("the budget of participants was exceeded")
    return problems


def _replay_log(session, study):
    """Each phrase's code, from the log alone. The simulated coders give one code to a phrase."""
    log = sa.select(decisions.c.phrase_id, decision_parts.c.code_id).select_from(
        decisions.join(actions).join(decision_parts)
    )
    in_order = log.where(actions.c.study_id == study.id).order_by(decisions.c.id)
    return dict(session.run(in_order).all())


def _check_sample(study, sample, own_listings, by_listing, codes):
    states = Counter(listing.state for listing in own_listings)
    lists = [[codes.get(r.phrase_id) for r in by_listing[each.id]] for each in own_listings]
    counts = count(*tally([each for each in lists if each]))
    rebuilt = counts._asdict() | {
        "coverage": coverage(counts),
        "backlog": sum(each.count(None) for each in lists),
        "used": states[ListingState.SUBMITTED] + states[ListingState.SKIPPED],
        "reserved": states[ListingState.RESERVED],
    }
    for name, value in rebuilt.items():
        if getattr(sample, name) != value:
            yield f"sample {sample.id} has {name} {getattr(sample, name)}; a rebuild gives {value}"
    if rebuilt["used"] + rebuilt["reserved"] > study.max_lists:
        yield f"sample {sample.id} exceeded its maximum"
    reached = study.min_lists <= counts.T and rebuilt["coverage"] >= study.target
    if reached != (sample.state == State.COMPLETE):
        yield f"sample {sample.id} is {sample.state} at {rebuilt['coverage']}, T = {counts.T}"
