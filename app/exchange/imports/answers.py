"""Stores what a file says of its participants, such as their age, as answers to questions."""

from collections.abc import Mapping

import sqlalchemy as sa

from app.db.transactions import Session, in_batches
from app.exchange.imports.staging import ImportWriter
from app.protocol.answers import MAX_ANSWER_LENGTH
from app.protocol.models import AnswerKind, Question, answers, questions
from app.protocol.questions import questions_of
from coding.normalise import fold


def add_answers(writer: ImportWriter, given: Mapping[int, Mapping[str, str]]) -> None:
    """The questions are retired ones, so that no later participant is asked them."""
    session = writer.session()
    asked = questions_of(session, writer.study_id)
    ids = {fold(question.prompt): question.id for question in asked if question.retired}
    for prompt in dict.fromkeys(prompt for own in given.values() for prompt in own):
        if fold(prompt) not in ids:
            question = Question(study_id=writer.study_id, prompt=prompt, kind=AnswerKind.TEXT)
            question.retired, question.position = True, len(asked) + len(ids) + 1
            session.add(question)
            session.flush()
            ids[fold(prompt)] = question.id
    rows = (
        {"participant_id": who, "question_id": question_id, "text": text[:MAX_ANSWER_LENGTH]}
        for who, own in given.items()
        for question_id, text in {ids[fold(prompt)]: text for prompt, text in own.items()}.items()
    )
    for batch in in_batches(rows):
        writer.session().run(answers.insert(), batch)


def remove_unanswered(session: Session, study_id: int) -> None:
    """A retired question is kept only for its answers."""
    answered = sa.exists().where(answers.c.question_id == questions.c.id)
    session.run(questions.delete().filter_by(study_id=study_id, retired=True).where(~answered))
