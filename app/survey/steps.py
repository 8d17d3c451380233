"""What each of a participant's forms does. One that is out of date does nothing."""

from flask import jsonify, redirect, request
from flask.typing import ResponseReturnValue

from app.db.transactions import Session
from app.protocol.answers import problem_with
from app.survey import journey, lists, pages
from app.survey.admission import admit
from app.survey.assignment import OPEN_STATES
from app.survey.drafts import clean, read_sheet, whole_number
from app.survey.models import Progress, Stage
from app.survey.visits import Arrival, Visit, identify

UNPROCESSABLE = 422


def from_script() -> bool:
    return request.headers.get("Accept") == "application/json"


def onward(who: Visit | Arrival, **query: int) -> ResponseReturnValue:
    url = pages.own_url(who, **query)
    return jsonify(next=url) if from_script() else redirect(url, 303)


def take(session: Session, who: Visit | Arrival) -> ResponseReturnValue:
    step = request.form.get("step")
    if isinstance(who, Arrival):
        return _consent(session, who) if step == "consent" else onward(who)
    if step == Stage.CONCEPTS:
        return _list(session, who)
    if who.participant.progress != Progress.ACTIVE or step != who.participant.stage:
        return onward(who)
    match step:
        case Stage.INSTRUCTIONS:
            return _instructions(session, who)
        case Stage.PRACTICE:
            return _practice(session, who)
        case Stage.SORTING | Stage.QUESTIONS | Stage.LAST_QUESTIONS:
            return _answers(session, who)
    return onward(who)


def catch_up(session: Session, visit: Visit) -> None:
    """Move on a participant who has no page to see."""
    if visit.participant.progress != Progress.ACTIVE:
        return
    match visit.participant.stage:
        case Stage.CONCEPTS:
            journey.next_concept(session, visit)
        case Stage.QUEUED:
            journey.begin_concepts(session, visit)
        case Stage.PLACING:
            journey.place(session, visit)
        case Stage.SORTING | Stage.QUESTIONS | Stage.LAST_QUESTIONS:
            if not journey.open_questions(session, visit):
                journey.answer(session, visit, [], {})


def _consent(session: Session, arrival: Arrival) -> ResponseReturnValue:
    if request.form.get("action") == "decline":
        return pages.ending_page(session, arrival, "declined")
    if request.form.get("version") != arrival.say.version("consent"):
        return pages.render("consent", arrival, changed=True)
    admit(session, arrival)
    return onward(identify(session, arrival.token, None) or arrival)


def _instructions(session: Session, visit: Visit) -> ResponseReturnValue:
    if request.form.get("version") != visit.say.version("instructions"):
        return pages.render("instructions", visit, changed=True)
    journey.accept_instructions(session, visit)
    return onward(visit)


def _answers(session: Session, visit: Visit) -> ResponseReturnValue:
    asked = journey.open_questions(session, visit)
    given = {each.id: clean(request.form.get(f"answer-{each.id}", "")) for each in asked}
    errors = {
        question.id: problem
        for question in asked
        if (problem := problem_with(question, given[question.id], visit.say))
    }
    if errors:
        return pages.questions_page(visit, asked, given, errors), UNPROCESSABLE
    journey.answer(session, visit, asked, given)
    return onward(visit)


def _practice(session: Session, visit: Visit) -> ResponseReturnValue:
    sheet = read_sheet(request.form)
    if pages.wants_more_boxes():
        return pages.practice_page(visit, sheet)
    if request.form.get("action") != "skip" and (problem := lists.shortfall(visit, sheet.entries)):
        page = (
            jsonify(error=problem) if from_script() else pages.practice_page(visit, sheet, problem)
        )
        return page, UNPROCESSABLE
    journey.begin_concepts(session, visit)
    return onward(visit)


def _list(session: Session, visit: Visit) -> ResponseReturnValue:
    listing = lists.shown_listing(session, visit, whole_number(request.form.get("listing")))
    if listing is None or visit.participant.progress == Progress.WITHDRAWN:
        return onward(visit)
    sheet, action = read_sheet(request.form), request.form.get("action")
    is_open = listing.state in OPEN_STATES
    if action == "draft" and not is_open:
        # Sent from another tab. Nothing is saved, so the page must not say that it is.
        return jsonify(saved=False)
    if action in ("draft", "more") and is_open:
        problem = lists.save_draft(session, visit, listing, sheet)
        if not problem:
            return jsonify(saved=True) if action == "draft" else onward(visit, more=1)
    elif not (problem := lists.submit(session, visit, listing, sheet, skip=action == "skip")):
        return onward(visit)
    if from_script():
        return jsonify(error=problem), UNPROCESSABLE
    if not is_open:
        return onward(visit)
    current = lists.current_listing(session, visit)
    return pages.concept_page(visit, current, sheet, problem), UNPROCESSABLE
