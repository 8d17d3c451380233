"""The concept on a participant's screen: its draft, its limits and its submission."""

from typing import Any, NamedTuple

import sqlalchemy as sa

from app.db.columns import now
from app.db.transactions import Session
from app.protocol.models import pictures
from app.studies.models import concepts, samples
from app.survey.assignment import OPEN_STATES, UPDATE_LISTING, UPDATE_PARTICIPANT, hold_until
from app.survey.drafts import Sheet, merged, others, with_draft
from app.survey.journey import next_concept
from app.survey.models import listings
from app.survey.services import MAX_RESPONSE_LENGTH, MAX_RESPONSES, Entry, hand_in
from app.survey.visits import Visit

_OWN = listings.c.participant_id == sa.bindparam("participant_id")
_SITTING_SIZE = sa.select(sa.func.count()).select_from(listings).where(_OWN).correlate(None)
_LISTING = listings.c["id", "state", "position", "shown_at", "draft"]
_CURRENT = (
    sa.select(
        *_LISTING,
        *concepts.c["name", "hint", "label"],
        *pictures.c["slug", "alt"],
        _SITTING_SIZE.scalar_subquery().label("sitting"),
    )
    .select_from(listings.join(samples).join(concepts).outerjoin(pictures))
    .where(_OWN, listings.c.position.is_not(None))
    .where(sa.or_(*(listings.c.state == state for state in OPEN_STATES)))
)
_SHOWN = sa.select(*_LISTING).where(
    _OWN, listings.c.id == sa.bindparam("listing_id"), listings.c.position.is_not(None)
)
# The page's clock starts a little after the server's, never before it.
_CLOCK_SLACK_SECONDS = 1


class Cue(NamedTuple):
    """What a concept's page asks about. The practice concept has a name only."""

    name: str
    hint: str = ""
    label: str = ""
    slug: str | None = None
    alt: str | None = None


def current_listing(session: Session, visit: Visit) -> Any:
    return session.run(_CURRENT, {"participant_id": visit.participant.id}).first()


def shown_listing(session: Session, visit: Visit, listing_id: int | None) -> Any:
    identity = {"participant_id": visit.participant.id, "listing_id": listing_id}
    return session.run(_SHOWN, identity).first()


def progress_of(visit: Visit, listing: Any) -> tuple[int, int]:
    """This concept's number and the total. A skip that was replaced is not counted."""
    replaced = max(listing.sitting - visit.study.concepts_per_participant, 0)
    return max(listing.position - replaced, 1), listing.sitting - replaced


def most_properties(visit: Visit) -> int:
    return visit.protocol.options.max_properties or MAX_RESPONSES


def seconds_left(visit: Visit, listing: Any) -> float | None:
    limit = visit.protocol.options.time_limit_seconds
    return max(limit - (now() - listing.shown_at).total_seconds(), 0) if limit else None


def excess(visit: Visit, entries: list[Entry]) -> str | None:
    if len(entries) > most_properties(visit):
        return visit.say("at_most", number=most_properties(visit))
    if any(len(entry.text) > MAX_RESPONSE_LENGTH for entry in entries):
        return visit.say("too_long", number=MAX_RESPONSE_LENGTH)
    return None


def shortfall(visit: Visit, entries: list[Entry]) -> str | None:
    fewest = visit.protocol.options.min_properties
    return visit.say("too_few", number=fewest) if len(entries) < fewest else None


def save_draft(session: Session, visit: Visit, listing: Any, sheet: Sheet) -> str | None:
    """Returns what is wrong with the list, if it could not be saved."""
    if (problem := excess(visit, sheet.entries)) or listing.state not in OPEN_STATES:
        return problem
    drafts = with_draft(listing.draft, sheet, visit.token)
    session.run(UPDATE_LISTING, {"listing_id": listing.id, "draft": drafts})
    hold = {"participant_id": visit.participant.id, "holds_until": hold_until(visit.study)}
    session.run(UPDATE_PARTICIPANT, hold)
    return None


def submit(session: Session, visit: Visit, listing: Any, sheet: Sheet, skip: bool) -> str | None:
    """Hand a list in and move on, or return what is wrong with it."""
    if problem := excess(visit, sheet.entries):
        return problem
    entries = merged(sheet.entries, others(listing.draft, sheet))
    if listing.state in OPEN_STATES:
        left = seconds_left(visit, listing)
        if skip and sheet.entries:
            return visit.say("skip_with_text")
        out_of_time = left is not None and left <= _CLOCK_SLACK_SECONDS
        if not skip and not out_of_time and (problem := shortfall(visit, entries)):
            return problem
    # A skip still hands in a saved draft that its page did not show.
    hand_in(session, visit.participant, listing.id, entries, sheet.signals, most_properties(visit))
    next_concept(session, visit)
    return None
