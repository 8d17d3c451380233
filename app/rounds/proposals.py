"""The round that a study should open next, and what lies beyond it."""

import hashlib
from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic import TypeAdapter
from sqlmodel import col, select

from app.db.columns import now
from app.db.transactions import Session, db
from app.jobs.queue import send
from app.protocol.models import Allocation
from app.protocol.services import protocol_of
from app.rehearsal.stored_study import SampleRow, design_of, sample_rows, standing, unlikely_samples
from app.rounds.coding import samples_to_code
from app.rounds.dealing import TAKES_LISTS
from app.rounds.history import current_round, records, rounds_of
from app.rounds.models import Round, RoundProposal, proposals, quotas
from app.rounds.services import GroupOffer, open_round, priced
from app.studies.models import Sample, Study, concepts, rule_for, samples
from app.studies.places import paid_participants
from app.studies.samples import any_stale
from app.studies.services import log_change, set_sample_closed
from app.survey.models import participants
from estimators.model.futures import Standing
from estimators.ranges import Range
from estimators.rounds.planner import RoundPlan, Spent, Terms, plan_round
from satura.errors import InputError
from satura.formats import counted

PROPOSE_TASK = "propose_round"
_FORMAT = 2
# Coding moves a proposal a little with every decision. It is renewed no more often than the first
# of these, shown for the second, and can be opened from a page that is no older than the third.
_RESTING, _SHOWN_FOR, _STANDS_FOR = (timedelta(seconds=each) for each in (15, 60, 600))
_OUTDATED = "The study has changed since that proposal, so nothing was done. Here is the new one."


class Proposed(NamedTuple):
    """`offers` is empty while a round is open, and when no round can be opened."""

    id: int
    number: int
    offers: list[GroupOffer]
    # Enough is coded.
    is_ready: bool
    finishes: Range
    responses: float
    # What is left of the study. These include the proposed round, but not one that is open.
    rounds_left: Range
    cents_left: Range
    # The samples that will still be unfinished when the budget runs out.
    cut_short: Range
    # The slowest samples by id, with their names, and what finishing them would cost.
    last_few: dict[int, str]
    last_few_cents: Range | None
    # For the dashboard's figures, as `app.rehearsal.forecast` has them under rolling admission.
    forecast: dict[str, Any]

    @property
    def participants(self) -> int:
        return sum(offer.participants for offer in self.offers)

    @property
    def cost_cents(self) -> int:
        return sum(offer.participants * offer.fee_cents for offer in self.offers)


_AS_JSON = TypeAdapter(Proposed)


class Basis(NamedTuple):
    """A proposal is void once its `terms` have changed, and only ages as `coding` does."""

    terms: str
    coding: str


def _basis(session: Session, study: Study) -> Basis:
    totals = sa.select(
        sa.func.sum(samples.c.estimated_version).label("coding"),
        sa.func.sum(samples.c.used).label("lists"),
        sa.func.sum(samples.c.id).label("present"),
        sa.func.sum(samples.c.id).filter(samples.c.closed).label("closed"),
        sa.func.sum(samples.c.id).filter(samples.c.skips_accepted).label("accepted"),
        sa.func.sum(sa.cast(concepts.c.target * 1e6, sa.BigInteger)).label("targets"),
        sa.func.sum(concepts.c.max_lists).label("maxima"),
    ).select_from(samples.join(concepts))
    found = session.run(totals.where(samples.c.study_id == study.id)).one()._asdict()
    coding, lists = found.pop("coding"), found.pop("lists")
    is_open = current_round(session, study.id) is not None
    unpaid = sa.select(sa.func.count()).where(
        participants.c.study_id == study.id, participants.c.is_unpaid
    )
    between_rounds = not is_open and (
        lists,
        samples_to_code(session, study.id) == 0,
        # A rejection changes no list, but gives a place back to the budget.
        session.run(unpaid.where(participants.c.finished_at.is_not(None))).scalar_one(),
    )
    terms = (
        *(_FORMAT, found, rule_for(study), design_of(session, study)),
        *(float(study.hourly_rate), study.currency, _shares_link(session, study)),
        len(rounds_of(session, study.id)),
        between_rounds,
    )
    return Basis(hashlib.sha256(repr(terms).encode()).hexdigest(), str(coding))


def _shares_link(session: Session, study: Study) -> bool:
    return protocol_of(session, study).options.allocation != Allocation.LINK


def _newest(session: Session, study_id: int) -> RoundProposal | None:
    own = select(RoundProposal).filter_by(study_id=study_id)
    return session.exec(own.order_by(col(RoundProposal.id).desc()).limit(1)).first()


def _holds(stored: RoundProposal, basis: Basis, patience: timedelta) -> bool:
    is_recent = stored.coding == basis.coding or now() - stored.at < patience
    return stored.terms == basis.terms and is_recent


def _read(stored: RoundProposal) -> Proposed:
    return _AS_JSON.validate_python(stored.content["proposed"])._replace(id=stored.id)


def latest_proposal(session: Session, study: Study) -> Proposed | None:
    """None if it is out of date. A worker is then asked for a new one."""
    stored, basis = _newest(session, study.id), _basis(session, study)
    if stored is None or not _holds(stored, basis, _RESTING):
        send(PROPOSE_TASK, study.id)
    return _read(stored) if stored and _holds(stored, basis, _SHOWN_FOR) else None


def propose(study_id: int) -> Proposed | None:
    """Work the proposal out now, if it is due. None while the estimates are behind the data."""
    with db.read() as session:
        study = session.get(Study, study_id)
        if study is None or not study.in_rounds:
            return None
        stored, basis = _newest(session, study_id), _basis(session, study)
        if stored and _holds(stored, basis, _RESTING):
            return _read(stored)
        if any_stale(session, study_id):
            return None
        situation = _situation(session, study)
    content = {"proposed": _AS_JSON.dump_python(_proposed(study, situation), mode="json")}
    with db.write(study_id) as session:
        if session.get(Study, study_id) is None:
            return None
        stored = _newest(session, study_id)
        if stored is None or (stored.terms, stored.content) != (basis.terms, content):
            old = proposals.c.at < now() - _STANDS_FOR
            session.run(proposals.delete().filter_by(study_id=study_id).where(old))
            session.add(stored := RoundProposal(study_id=study_id, content=content))
        stored.terms, stored.coding, stored.at = *basis, now()
        session.flush()
        return _read(stored)


class _Situation(NamedTuple):
    rows: list[SampleRow]
    standings: list[Standing]
    terms: Terms
    spent: Spent
    shares_link: bool
    is_ready: bool


def _situation(session: Session, study: Study) -> _Situation:
    rows, open_ = sample_rows(session, study.id), current_round(session, study.id)
    owing = sa.select(*quotas.c["sample_id", "goal"]).filter_by(round_id=open_.id if open_ else 0)
    goals = dict(session.run(owing).all())
    standings = [
        standing(study, row)._replace(reserved=max(goals.get(row.id, 0) - row.used, 0))
        for row in rows
    ]
    return _Situation(
        rows,
        standings,
        Terms(design_of(session, study).sitting, study.leaning, study.participant_budget),
        spent_so_far(session, study),
        _shares_link(session, study),
        open_ is None and samples_to_code(session, study.id) == 0,
    )


def spent_so_far(session: Session, study: Study) -> Spent:
    """An open round counts in full."""
    past, sitting = records(session, study.id), design_of(session, study).sitting
    people = [each.paid if each.ended_at else max(each.paid, each.places) for each in past]
    minutes = sum(count * each.minutes for count, each in zip(people, past, strict=True))
    rolling = paid_participants(session, study.id, outside_rounds=True)
    return Spent(
        len(rounds_of(session, study.id)),
        sum(people) + rolling,
        minutes + rolling * sitting.minutes(sitting.longest),
    )


def _proposed(study: Study, situation: _Situation) -> Proposed:
    rows, spent = situation.rows, situation.spent
    plan = plan_round(situation.standings, situation.terms, spent)
    offers = _offers(study, plan, rows, situation.shares_link)
    # Fees are rounded up, in later rounds as in this one.
    cents = sum(offer.participants * offer.fee_cents for offer in offers)
    cents_a_minute = cents / plan.minutes if offers else 100 * study.hourly_rate / 60
    whole, few = plan.whole_study, plan.last_few
    several_groups = len({row.group_id for row in rows}) > 1
    lists_so_far = sum(each.lists + each.reserved for each in situation.standings)
    return Proposed(
        id=0,
        number=spent.rounds + 1,
        offers=offers,
        is_ready=situation.is_ready,
        finishes=plan.finishes,
        responses=plan.responses,
        rounds_left=whole.rounds.plus(-spent.rounds),
        cents_left=whole.minutes.plus(-spent.minutes).times(cents_a_minute),
        cut_short=plan.cut_short,
        last_few={
            row.id: f"{row.label} in {row.group}" if several_groups else row.label
            for row in map(rows.__getitem__, few.samples if few else ())
        },
        last_few_cents=few.minutes.times(cents_a_minute) if few else None,
        forecast={
            "participants": whole.participants.plus(-spent.participants)._asdict(),
            "lists": Range(*(max(each - lists_so_far, 0) for each in whole.lists))._asdict(),
            **unlikely_samples(rows, plan.unlikely),
        },
    )


def _offers(
    study: Study, plan: RoundPlan, rows: Sequence[SampleRow], shares_link: bool
) -> list[GroupOffer]:
    """One link is one study at the recruiter, so its groups get one length and one fee."""
    longest = max((group.concepts_each for group in plan.groups), default=0)
    return [
        priced(
            study,
            group.group,
            group.participants,
            longest if shares_link else group.concepts_each,
            {rows[position].id: lists for position, lists in group.lists.items()},
        )
        for group in plan.groups
    ]


def _as_shown(session: Session, study: Study, proposal_id: int) -> Proposed:
    """The proposal that a page showed, if it still stands."""
    if opened := current_round(session, study.id):
        raise InputError(f"Round {opened.number} is open already, so nothing more was done.")
    own = select(RoundProposal).filter_by(id=proposal_id, study_id=study.id)
    stored = session.exec(own).first()
    if stored is None or not _holds(stored, _basis(session, study), _STANDS_FOR):
        raise InputError(_OUTDATED)
    return _read(stored)


def _unfinished(session: Session, study_id: int) -> set[int]:
    query = sa.select(samples.c.id).where(samples.c.study_id == study_id, TAKES_LISTS)
    return set(session.run(query).scalars())


def open_proposal(
    session: Session, study: Study, proposal_id: int, account_id: int | None
) -> Round:
    """Open exactly the round that was shown, or none."""
    shown = _as_shown(session, study, proposal_id)
    planned = {sample_id for offer in shown.offers for sample_id in offer.lists}
    if not planned or not planned <= _unfinished(session, study.id):
        raise InputError(_OUTDATED)
    return open_round(session, study, shown.number, shown.offers, account_id)


def leave_last_few(session: Session, study: Study, proposal_id: int, account_id: int) -> int:
    """Close the slowest samples that a page named, unless they have finished. Returns how many."""
    named = _as_shown(session, study, proposal_id).last_few
    left = sorted(named.keys() & _unfinished(session, study.id))
    if not left:
        raise InputError(_OUTDATED)
    what = f"Left the slowest {counted(len(left), 'sample')} unfinished."
    log_change(session, study.id, what, account_id)
    for sample_id in left:
        set_sample_closed(session, session.get_one(Sample, sample_id), True, account_id)
    return len(left)
