"""Checks, stores and reads participants' answers to a study's questions."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from app.db.transactions import Session
from app.protocol.models import Answer, AnswerKind, Purpose, Question, answers, questions
from app.protocol.wording import Wording
from app.web.fields import AMBIGUOUS_NUMBER
from coding.normalise import fold

MAX_ANSWER_LENGTH = 2000
TESTS = (Purpose.SCREENING, Purpose.ATTENTION)
_NUMBER = re.compile(r"[-+]?\d{1,15}([.,]\d{1,15})?")


def problems_with(
    asked: Sequence[Question], given: Mapping[int, str], say: Wording
) -> dict[int, str]:
    """Why answers cannot be taken, by question. It never hints at which answer would pass."""
    problems = {question.id: _problem(question, given[question.id], say) for question in asked}
    return {question_id: problem for question_id, problem in problems.items() if problem}


def _problem(question: Question, text: str, say: Wording) -> str | None:
    if not text:
        return say("answer_needed") if question.required else None
    if question.kind == AnswerKind.CHOICE and text not in question.options:
        return say("answer_needed")
    if question.kind == AnswerKind.NUMBER:
        return _problem_with_number(text, say)
    return say("too_long", number=MAX_ANSWER_LENGTH) if len(text) > MAX_ANSWER_LENGTH else None


def _problem_with_number(text: str, say: Wording) -> str | None:
    if ambiguous := AMBIGUOUS_NUMBER.fullmatch(text):
        whole, separator, digits = ambiguous.groups()
        decimals = digits.rstrip("0") if digits.endswith("0") else digits + "0"
        decimal = f"{whole}{separator}{decimals}" if decimals else whole
        return say("number_unclear", whole=whole + digits, decimal=decimal)
    return None if _NUMBER.fullmatch(text) else say("number_needed")


def passes(question: Question, text: str) -> bool | None:
    if question.purpose not in TESTS:
        return None
    if question.kind != AnswerKind.NUMBER:
        return fold(text) in map(fold, question.accepted)
    number = float(text.replace(",", "."))
    too_low = question.lowest is not None and number < question.lowest
    return not too_low and (question.highest is None or number <= question.highest)


def store_answers(
    session: Session, participant_id: int, asked: Sequence[Question], given: Mapping[int, str]
) -> bool:
    """Returns whether the participant is still eligible."""
    verdicts = {question.id: passes(question, given[question.id]) for question in asked}
    session.add_all(
        Answer(participant_id=participant_id, question_id=id, text=given[id], passed=passed)
        for id, passed in verdicts.items()
    )
    return all(verdicts[each.id] for each in asked if each.purpose == Purpose.SCREENING)


def answers_in(study_id: int | sa.ColumnElement[int]) -> sa.Select[Any]:
    """A study's answers in the order asked, each with its question's prompt and purpose."""
    return (
        sa.select(
            *answers.c["participant_id", "question_id", "text", "passed"],
            *questions.c["prompt", "purpose"],
        )
        .select_from(answers.join(questions))
        .where(questions.c.study_id == study_id)
        .order_by(questions.c.after_task, questions.c.position, questions.c.id)
    )


def failed_checks(study_id: int | sa.ColumnElement[int]) -> sa.Select[Any]:
    return answers_in(study_id).where(questions.c.purpose == Purpose.ATTENTION, ~answers.c.passed)
