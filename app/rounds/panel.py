"""What Progress shows of a study's rounds."""

from collections.abc import Sequence
from typing import NamedTuple

from app.db.transactions import Session, db
from app.protocol.models import Allocation
from app.protocol.services import protocol_of
from app.rounds.coding import samples_to_code
from app.rounds.history import Record, latest_round, records
from app.rounds.places import tally
from app.rounds.proposals import Proposed, latest_proposal, propose, spent_so_far
from app.rounds.services import GroupOffer
from app.studies.groups import groups_of
from app.studies.models import Status, Study
from satura.planning.plans import DECISIONS_PER_RESPONSE


class LinkOffer(NamedTuple):
    """What to enter at the recruiter for one link. `group` is None if it serves the whole study."""

    group: str | None
    places: int
    concepts_each: int
    minutes: int
    fee_cents: int
    finished: int = 0
    begun: int = 0


class Panel(NamedTuple):
    past: list[Record]
    # Of the open round if there is one, and else of the proposed one.
    links: list[LinkOffer]
    open_number: int | None
    proposed: Proposed | None
    to_code: int
    # By how many participants the open round will pass a budget that has been lowered.
    over_budget: int = 0

    @property
    def phrases(self) -> float:
        """What the proposed round should bring the coders."""
        return self.proposed.responses * DECISIONS_PER_RESPONSE if self.proposed else 0


def round_panel(study: Study) -> Panel:
    proposed = None
    if study.in_rounds and study.status != Status.CLOSED:
        with db.read() as session:
            proposed = latest_proposal(session, study)
        # After a press that changes the proposal, the next page should show the new one.
        proposed = proposed or propose(study.id)
    with db.read() as session:
        if not study.in_rounds and not latest_round(session, study.id):
            return Panel([], [], None, None, 0)
        past = records(session, study.id)
        running = [each for each in past if each.ended_at is None]
        links = (
            _running(session, study, running)
            if running
            else _proposed(session, study, proposed.offers if proposed else [])
        )
        number = running[0].number if running else None
        to_code = samples_to_code(session, study.id) if study.in_rounds else 0
        over_budget = 0
        if running and study.participant_budget is not None:
            promised = spent_so_far(session, study).participants
            over_budget = max(promised - study.participant_budget, 0)
        return Panel(past, links, number, proposed, to_code, over_budget)


def _by_link(session: Session, study: Study) -> dict[str | None, list[int]]:
    """The ids of the groups behind each link."""
    every = groups_of(session, study.id)
    if len(every) > 1 and protocol_of(session, study).options.allocation == Allocation.LINK:
        return {group.name: [group.id] for group in every}
    return {None: [group.id for group in every]}


def _proposed(session: Session, study: Study, offers: Sequence[GroupOffer]) -> list[LinkOffer]:
    links = []
    for name, group_ids in _by_link(session, study).items():
        if own := [offer for offer in offers if offer.group_id in group_ids]:
            places, first = sum(offer.participants for offer in own), own[0]
            terms = first.concepts_each, first.minutes, first.fee_cents
            links.append(LinkOffer(name, places, *terms))
    return links


def _running(session: Session, study: Study, running: Sequence[Record]) -> list[LinkOffer]:
    round_, links = latest_round(session, study.id), []
    for name, group_ids in _by_link(session, study).items():
        first = next((each for each in running if each.group_id in group_ids), None)
        if round_ and first:
            count = tally(session, round_, group_ids)
            terms = first.concepts_each, first.minutes, first.fee_cents
            begun = count.taken - count.finished
            links.append(LinkOffer(name, count.offered, *terms, count.finished, begun))
    return links
