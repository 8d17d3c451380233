"""Takes a participant from one stage to the next. Every step is safe to repeat."""

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from app.db.transactions import Session
from app.protocol.answers import answers_in, store_answers
from app.protocol.models import Purpose, Question, answers, questions
from app.protocol.services import keep_version
from app.recruiters.services import reward
from app.rounds.history import latest_round
from app.rounds.places import change_place, has_room
from app.studies.groups import groups_of
from app.studies.places import Refusal, refusal
from app.survey.admission import is_paid
from app.survey.assignment import (
    UPDATE_PARTICIPANT,
    advance,
    fill_sitting,
    finish,
    hold_until,
    release,
)
from app.survey.drafts import Sheet, with_sheet
from app.survey.models import Progress, Stage
from app.survey.visits import Visit
from coding.normalise import fold

_ANSWERED = sa.select(answers.c.question_id).where(answers.c.participant_id == sa.bindparam("id"))


def _update(session: Session, visit: Visit, **values: Any) -> None:
    session.run(UPDATE_PARTICIPANT, values | {"participant_id": visit.participant.id})
    vars(visit.participant).update(values)


def open_questions(session: Session, visit: Visit) -> list[Question]:
    stage = visit.participant.stage
    group_id = None if stage == Stage.SORTING else visit.participant.group_id
    answered = set(session.run(_ANSWERED, {"id": visit.participant.id}).scalars())
    asked = visit.protocol.asked(group_id, after_task=stage == Stage.LAST_QUESTIONS)
    return [question for question in asked if question.id not in answered]


def save_draft(session: Session, visit: Visit, sheet: Sheet) -> None:
    """Keep unsent answers, or the practice list, until their page is done."""
    _update(session, visit, draft=with_sheet(visit.participant.draft, visit.author, sheet))


def answer(session: Session, visit: Visit, asked: list[Question], given: Mapping[int, str]) -> None:
    participant = visit.participant
    _update(session, visit, draft=[])
    if not store_answers(session, participant.id, asked, given):
        _screen_out(session, visit)
    elif participant.stage == Stage.SORTING:
        _sort(session, visit)
    elif participant.stage == Stage.QUESTIONS:
        _update(session, visit, stage=Stage.INSTRUCTIONS)
    else:
        finish(session, participant.id)
        reward(session, participant.id)


def _screen_out(session: Session, visit: Visit) -> None:
    release(session, visit.participant.id)
    _update(session, visit, progress=Progress.SCREENED_OUT)


def _sort(session: Session, visit: Visit) -> None:
    deciding = answers_in(visit.study.id).where(
        answers.c.participant_id == visit.participant.id, questions.c.purpose == Purpose.GROUP
    )
    given = {fold(row.text) for row in session.run(deciding)}
    for group in groups_of(session, visit.study.id):
        if given.intersection(map(fold, group.answers)):
            _update(session, visit, group_id=group.id, stage=Stage.PLACING, holds_until=None)
            if visit.participant.round_id:
                _place_in_round(session, visit)
            return
    _screen_out(session, visit)


def _place_in_round(session: Session, visit: Visit) -> None:
    """Someone whose answer leads to a group that has its number is screened out."""
    group_id, round_ = visit.participant.group_id, latest_round(session, visit.study.id)
    if round_ and has_room(session, visit.study, round_, [group_id], is_paid(visit.protocol)):
        change_place(session, visit.participant.id, group_id=group_id)
        _reserve(session, visit)
    else:
        _screen_out(session, visit)


def place(session: Session, visit: Visit) -> Refusal | None:
    """Reserve concepts in the group that an answer led to, if it has room."""
    if not visit.preview and (why := refusal(session, visit.study, visit.participant.group_id)):
        return why
    _reserve(session, visit)
    return None


def _reserve(session: Session, visit: Visit) -> None:
    _update(session, visit, stage=Stage.QUESTIONS, holds_until=hold_until(visit.study))
    fill_sitting(session, visit.study, visit.participant)


def accept_instructions(session: Session, visit: Visit) -> None:
    if not visit.preview:
        version = keep_version(session, visit.study.id, visit.say, "instructions")
        _update(session, visit, instructions_version=version)
    if visit.say("practice_concept"):
        _update(session, visit, stage=Stage.PRACTICE)
    else:
        begin_concepts(session, visit)


def begin_concepts(session: Session, visit: Visit) -> None:
    """Under rolling admission, nobody is paid without seeing a concept, and coming back does not
    get round the budget. A place in a round was promised, so it is kept."""
    study, participant = visit.study, visit.participant
    _update(session, visit, draft=[])
    if not (visit.preview or participant.round_id) and not (
        participant.holds_until and fill_sitting(session, study, participant)
    ):
        release(session, participant.id)
        if refusal(session, study, participant.group_id):
            _update(session, visit, stage=Stage.QUEUED)
            return
    _update(session, visit, stage=Stage.CONCEPTS)
    next_concept(session, visit)


def next_concept(session: Session, visit: Visit) -> None:
    participant = visit.participant
    if participant.progress != Progress.ACTIVE or participant.stage != Stage.CONCEPTS:
        return
    questions_follow = bool(visit.protocol.asked(participant.group_id, after_task=True))
    if advance(session, visit.study, participant, questions_follow) is not None:
        return
    if questions_follow:
        _update(session, visit, stage=Stage.LAST_QUESTIONS)
    else:
        reward(session, participant.id)


def leave_station(session: Session, visit: Visit) -> None:
    """From now on, the shared computer's history leads nowhere."""
    _update(session, visit, station_token=None)
