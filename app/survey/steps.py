"""What each of a participant's forms does. One that is out of date stores nothing."""

from http import HTTPStatus

from flask import jsonify, request
from flask.typing import ResponseReturnValue

from app.db.transactions import Session
from app.protocol.answers import problems_with
from app.survey import journey, lists, pages
from app.survey.drafts import Sheet, reopen
from app.survey.models import Progress, Stage
from app.survey.notices import Notice, in_words
from app.survey.replies import from_script, next_url, onward
from app.survey.submitted import read_answers, read_list, whole_number
from app.survey.visits import Visit

_STAGES = list(Stage)
_QUESTION_STAGES = (Stage.SORTING, Stage.QUESTIONS, Stage.LAST_QUESTIONS)
# The actions that save what has been typed, and do not send it.
_SAVING = ("draft", "more", "withdraw")


def take(session: Session, visit: Visit) -> ResponseReturnValue:
    step, participant = request.form.get("step", ""), visit.participant
    if step == Stage.CONCEPTS and participant.progress != Progress.WITHDRAWN:
        return _list(session, visit)
    if participant.progress == Progress.ACTIVE and step == participant.stage:
        if step == Stage.INSTRUCTIONS:
            return _instructions(session, visit)
        if step == Stage.PRACTICE:
            return _practice(session, visit)
        if step in _QUESTION_STAGES:
            return _answers(session, visit)
    is_ahead = step in _QUESTION_STAGES and step in _STAGES[_STAGES.index(participant.stage) + 1 :]
    if is_ahead and participant.progress == Progress.ACTIVE:
        return pages.not_stored(visit.say, visit), HTTPStatus.CONFLICT
    return _moved_on(session, visit)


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


def _instructions(session: Session, visit: Visit) -> ResponseReturnValue:
    if request.form.get("version") != visit.say.version("instructions"):
        return onward(session, visit, notice=Notice.TEXT_CHANGED, on=Stage.INSTRUCTIONS)
    journey.accept_instructions(session, visit)
    return onward(session, visit)


def _answers(session: Session, visit: Visit) -> ResponseReturnValue:
    asked = journey.open_questions(session, visit)
    sheet = read_answers(request.form, map(pages.field_name, asked))
    if request.form.get("action") in _SAVING:
        return _save_page(session, visit, sheet)
    given = {question.id: box.text for question, box in zip(asked, sheet.boxes, strict=True)}
    if problems_with(asked, given, visit.say):
        journey.save_draft(session, visit, sheet)
        return _refuse(session, visit, Notice.CHECK_ANSWERS, visit.participant.stage)
    journey.answer(session, visit, asked, given)
    return onward(session, visit)


def _practice(session: Session, visit: Visit) -> ResponseReturnValue:
    sheet, action = read_list(request.form), request.form.get("action")
    if action in _SAVING:
        return _save_page(session, visit, sheet)
    if action != "skip" and (problem := lists.shortfall(visit, sheet.texts)):
        journey.save_draft(session, visit, sheet)
        return _refuse(session, visit, problem, Stage.PRACTICE)
    journey.begin_concepts(session, visit)
    return onward(session, visit)


def _list(session: Session, visit: Visit) -> ResponseReturnValue:
    listing = lists.shown_listing(session, visit, whole_number(request.form.get("listing")))
    # After a backup is restored, the listing may be gone or its id be another concept's.
    if listing is None or request.form.get("sample") not in (None, str(listing.sample_id)):
        return pages.not_stored(visit.say, visit), HTTPStatus.CONFLICT
    if visit.preview and not listing.is_open:
        return _moved_on(session, visit)
    sheet, action = read_list(request.form), request.form.get("action")
    if action in _SAVING:
        return _saved(session, visit, lists.save_draft(session, visit, listing, sheet))
    problem = lists.submit(session, visit, listing, sheet, skip=action == "skip")
    if problem is None:
        return onward(session, visit)
    return _refuse(session, visit, problem, None if problem == Notice.ALREADY_SENT else listing.id)


def _save_page(session: Session, visit: Visit, sheet: Sheet) -> ResponseReturnValue:
    journey.save_draft(session, visit, sheet)
    merged = reopen(visit.participant.draft, visit.author)
    return _saved(session, visit, is_current=sorted(merged.texts) == sorted(sheet.texts))


def _saved(session: Session, visit: Visit, is_current: bool) -> ResponseReturnValue:
    if request.form["action"] == "withdraw":
        return onward(session, visit, "survey.withdraw")
    if request.form["action"] == "more":
        return onward(session, visit, more=1)
    return jsonify(saved=True, newer=None if is_current else next_url(session, visit))


def _moved_on(session: Session, visit: Visit) -> ResponseReturnValue:
    action = request.form.get("action")
    if action == "draft":
        return jsonify(saved=False, newer=next_url(session, visit))
    return onward(session, visit, "survey.withdraw" if action == "withdraw" else "survey.step")


def _refuse(session: Session, visit: Visit, notice: Notice, page: object) -> ResponseReturnValue:
    """The notice appears on `page` only, or else on whichever comes next."""
    if not from_script():
        return onward(session, visit, notice=notice, on=page)
    reply: dict[str, object] = {"error": in_words(visit, notice), "lost": False}
    if notice in (Notice.CHECK_ANSWERS, Notice.CHANGED_ELSEWHERE, Notice.ALREADY_SENT):
        reply["next"] = next_url(session, visit, notice=notice, on=page)
    return reply, HTTPStatus.UNPROCESSABLE_ENTITY
