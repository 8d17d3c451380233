"""Draws the page that a participant is at."""

import secrets
from collections.abc import Mapping
from typing import Any

from flask import render_template, request, url_for

from app.db.transactions import Session
from app.protocol.models import Question
from app.recruiters.models import Recruiter
from app.recruiters.platforms import exit_for
from app.recruiters.services import recruit_of
from app.studies.places import Refusal, refusal
from app.survey import lists
from app.survey.admission import open_groups
from app.survey.drafts import Sheet, others, reopen
from app.survey.journey import open_questions
from app.survey.models import Progress, Stage
from app.survey.services import MAX_RESPONSE_LENGTH
from app.survey.visits import Arrival, Visit

FIRST_BOXES = 6
_SPARE_BOXES = 2


def own_url(who: Visit | Arrival, **query: Any) -> str:
    """Only an owner can do without their ticket."""
    ticket = None if isinstance(who, Visit) and who.is_owner else request.args.get("t")
    return url_for("survey.step", token=who.token, t=ticket, **query)


def render(name: str, who: Visit | Arrival, **context: Any) -> str:
    owner = who.participant if isinstance(who, Visit) and who.is_owner else None
    return render_template(
        f"survey/{name}.html", who=who, say=who.say, owner=owner, here=own_url(who), **context
    )


def current_page(session: Session, who: Visit | Arrival) -> str | None:
    """None if the participant must first be moved on, which takes a write."""
    if isinstance(who, Arrival):
        _, ending = open_groups(session, who)
        return ending_page(session, who, ending) if ending else render("consent", who)
    participant = who.participant
    if participant.progress != Progress.ACTIVE:
        return ending_page(session, who, participant.progress)
    match participant.stage:
        case Stage.CONCEPTS:
            listing = participant.holds_until and lists.current_listing(session, who)
            return listing and concept_page(who, listing)
        case Stage.INSTRUCTIONS:
            return render("instructions", who)
        case Stage.PRACTICE:
            return practice_page(who, Sheet(""))
        case Stage.PLACING | Stage.QUEUED:
            why = not who.preview and refusal(session, who.study, participant.group_id)
            return ending_page(session, who, why) if why else None
    asked = open_questions(session, who)
    return questions_page(who, asked, {}, {}) if asked else None


def questions_page(
    visit: Visit, asked: list[Question], given: Mapping[int, str], errors: Mapping[int, str]
) -> str:
    return render("questions", visit, asked=asked, given=given, errors=errors)


def concept_page(
    visit: Visit, listing: Any, sheet: Sheet | None = None, error: str | None = None
) -> str:
    sheet = sheet or reopen(listing.draft, secrets.token_hex(6), visit.token, visit.is_owner)
    return _list_page(
        visit,
        listing,
        sheet,
        error,
        listing=listing,
        progress=lists.progress_of(visit, listing),
        seconds_left=lists.seconds_left(visit, listing),
        unseen_draft=not visit.is_owner and any(d["entries"] for d in others(listing.draft, sheet)),
    )


def practice_page(visit: Visit, sheet: Sheet, error: str | None = None) -> str:
    return _list_page(visit, lists.Cue(visit.say("practice_concept")), sheet, error, listing=None)


def _list_page(visit: Visit, cue: Any, sheet: Sheet, error: str | None, **context: Any) -> str:
    options, most = visit.protocol.options, lists.most_properties(visit)
    wanted = max(
        FIRST_BOXES,
        options.min_properties,
        len(sheet.entries) + (FIRST_BOXES if wants_more_boxes() else _SPARE_BOXES),
    )
    return render(
        "concept",
        visit,
        cue=cue,
        sheet=sheet,
        error=error,
        options=options,
        boxes=max(min(wanted, most), len(sheet.entries)),
        most=most,
        max_length=MAX_RESPONSE_LENGTH,
        **context,
    )


def wants_more_boxes() -> bool:
    return "more" in request.args or request.form.get("action") == "more"


def ending_page(session: Session, who: Visit | Arrival, ending: str) -> str:
    recruiting = who.protocol.recruiting
    if isinstance(who, Arrival):
        external_id, own_code = who.ticket.external_id, ""
    else:
        recruit = recruit_of(session, who.participant.id)
        external_id = recruit and recruit.external_id
        # Withdrawing afterwards does not undo the work that they are paid for.
        earned = ending == Progress.FINISHED or who.participant.finished_at
        own_code = who.participant.pseudonym if earned else ""
    way_out = exit_for(recruiting, Progress.FINISHED if own_code else ending, external_id)
    return render(
        "ending",
        who,
        ending=ending,
        code=way_out.code or own_code,
        exit_url=way_out.url,
        credited=own_code and external_id and recruiting.recruiter == Recruiter.SONA,
        give_back=recruiting.recruiter == Recruiter.PROLIFIC and not (own_code or any(way_out)),
        shared=recruiting.recruiter == Recruiter.LAB and ending not in tuple(Refusal),
    )
