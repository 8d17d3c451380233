from collections import defaultdict
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

import sqlalchemy as sa
from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from app.accounts.access import of_study, requires
from app.accounts.models import Role
from app.db.transactions import Session, db
from app.exchange.models import imported_participants
from app.protocol.answers import answers_in
from app.protocol.models import answers
from app.quality.checks import NEAR_COPY, Finding
from app.quality.forms import ReasonForm
from app.quality.models import Screening, flags
from app.quality.near_copies import near_copies
from app.quality.search import matching
from app.quality.services import count_by_kind, count_flagged, set_excluded
from app.recruiters.services import recruit_of
from app.review.models import DecisionOutcome, decisions
from app.studies.models import Group, concepts, groups, samples
from app.studies.services import log_change
from app.survey.models import (
    ListingState,
    Participant,
    Progress,
    Source,
    listings,
    participants,
    responses,
)
from app.survey.withdrawal import is_being_erased, withdraw
from app.web.forms import check_unchanged, saved
from app.web.paging import requested_page
from satura.errors import InputError

blueprint = Blueprint("quality", __name__, url_prefix="/studies/<int:study_id>/participants")

_SUBMITTED = sa.select(sa.func.count()).where(
    listings.c.participant_id == participants.c.id, listings.c.state == ListingState.SUBMITTED
)
_IMPORTED_NAME = sa.select(imported_participants.c.name)


class _Listed(NamedTuple):
    """A response with its list. A skipped list has one such row, without text."""

    id: int
    sample_id: int
    shown_at: datetime | None
    ended_at: datetime | None
    label: str
    text: str | None
    invalid: bool | None


@blueprint.get("")
@requires(Role.RESEARCHER)
def index(study_id: int) -> ResponseReturnValue:
    query = (
        sa.select(
            participants, groups.c.name.label("group"), _SUBMITTED.scalar_subquery().label("lists")
        )
        .join(groups)
        .where(participants.c.study_id == study_id, participants.c.source != Source.PREVIEW)
        .where(_shown(request.args.get("show", "")))
        .order_by(participants.c.id.desc())
    )
    with db.read() as session:
        if search := request.args.get("q", "").strip():
            query = query.where(matching(session, study_id, search))
        page = requested_page(session, query)
        return render_template(
            "quality/index.html",
            page=page,
            flags=_flags_of(session, [row.id for row in page.rows]),
            flagged=count_flagged(session, study_id),
            kinds=count_by_kind(session, study_id),
            screening=session.get(Screening, study_id),
            grouped=len(session.run(sa.select(groups.c.id).filter_by(study_id=study_id)).all()) > 1,
        )


def _shown(show: str) -> sa.ColumnElement[bool]:
    """`show` is empty, "excluded", "flagged" or a kind of flag."""
    if not show:
        return sa.true()
    if show == "excluded":
        return participants.c.exclusion_reason.is_not(None)
    flagged = sa.exists().where(flags.c.participant_id == participants.c.id)
    of_kind = flagged if show == "flagged" else flagged.where(flags.c.kind == show)
    return participants.c.included & of_kind


def _flags_of(session: Session, participant_ids: list[int]) -> dict[int, list[Finding]]:
    found = defaultdict(list)
    theirs = sa.select(flags).where(flags.c.participant_id.in_(participant_ids))
    for flag in session.run(theirs.order_by(flags.c.id)):
        found[flag.participant_id].append(Finding(flag.kind, flag.evidence))
    return found


@blueprint.route("/<int:participant_id>", methods=["GET", "POST"])
@requires(Role.RESEARCHER)
def participant(study_id: int, participant_id: int) -> ResponseReturnValue:
    form = ReasonForm()
    if form.validate_on_submit():
        excluded = request.form.get("action") == "exclude"
        try:
            with db.write(study_id) as session:
                person = of_study(session, Participant, participant_id)
                if person.progress == Progress.WITHDRAWN:
                    raise InputError("Nothing was changed, since they have withdrawn.")
                check_unchanged("exclusion", person.exclusion_reason, "excluded or restored them")
                set_excluded(session, person, excluded, form.reason.data, current_user.id)
                state = "excluded" if excluded else "restored"
                done = f"{person.pseudonym} is {state}. Their concepts are being recomputed."
                return saved(session, done, url_for(".index", study_id=study_id))
        except InputError as error:
            flash(error.cause, "danger")
            return redirect(
                url_for(".participant", study_id=study_id, participant_id=participant_id)
            )
    with db.read() as session:
        person = of_study(session, Participant, participant_id)
        theirs = _flags_of(session, [participant_id])[participant_id]
        copied = any(flag.kind == NEAR_COPY for flag in theirs)
        return render_template(
            "quality/participant.html",
            form=form,
            participant=person,
            group=session.get(Group, person.group_id),
            flags=theirs,
            near_copies=near_copies(session, participant_id) if copied else [],
            answers=session.run(
                answers_in(study_id).where(answers.c.participant_id == participant_id)
            ).all(),
            recruit=recruit_of(session, participant_id),
            imported_name=session.run(
                _IMPORTED_NAME.filter_by(participant_id=participant_id)
            ).scalar(),
            being_erased=is_being_erased(session, participant_id),
            lists=_lists_of(session, participant_id),
        )


@blueprint.post("/<int:participant_id>/erase")
@requires(Role.RESEARCHER)
def erase(study_id: int, participant_id: int) -> ResponseReturnValue:
    with db.read() as session:
        person = of_study(session, Participant, participant_id)
    withdraw(study_id, participant_id, with_id="with_id" in request.form)
    with db.write(study_id) as session:
        change = f"Erased participant {person.pseudonym} at their request."
        log_change(session, study_id, change, current_user.id)
    return redirect(url_for(".participant", study_id=study_id, participant_id=participant_id))


def _lists_of(session: Session, participant_id: int) -> list[list[_Listed]]:
    query = (
        sa.select(
            *listings.c["id", "sample_id", "shown_at", "ended_at"],
            concepts.c.label,
            responses.c.text,
            (decisions.c.outcome == DecisionOutcome.INVALID).label("invalid"),
        )
        .select_from(
            listings.join(samples)
            .join(concepts)
            .outerjoin(responses)
            .outerjoin(decisions, decisions.c.id == responses.c.decision_id)
        )
        .where(listings.c.participant_id == participant_id)
        .where(listings.c.state.in_([ListingState.SUBMITTED, ListingState.SKIPPED]))
        .order_by(listings.c.position, listings.c.id, responses.c.position)
    )
    listed = map(_Listed._make, session.run(query))
    return [list(rows) for _, rows in groupby(listed, lambda row: row.id)]
