from collections.abc import Callable

from flask import Blueprint, flash, g, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from wtforms import SelectChoice

from app.accounts.access import of_study, requires
from app.accounts.models import Role
from app.db.transactions import Session, db
from app.protocol import questions
from app.protocol.forms import QuestionForm
from app.protocol.models import Question
from app.studies.groups import groups_of
from app.web.forms import reject
from satura.errors import InputError

blueprint = Blueprint("questions", __name__, url_prefix="/studies/<int:study_id>/questions")


@blueprint.get("")
@requires(Role.RESEARCHER)
def index(study_id: int) -> ResponseReturnValue:
    with db.read() as session:
        return render_template(
            "protocol/questions.html",
            questions=questions.questions_of(session, study_id),
            answered=questions.answer_counts(session, study_id),
            group_names={group.id: group.name for group in groups_of(session, study_id)},
        )


@blueprint.route("/new", methods=["GET", "POST"])
@blueprint.route("/<int:question_id>", methods=["GET", "POST"])
@requires(Role.RESEARCHER)
def edit(study_id: int, question_id: int | None = None) -> ResponseReturnValue:
    with db.read() as session:
        form = QuestionForm(obj=of_study(session, Question, question_id) if question_id else None)
        groups = [SelectChoice(each.id, each.name) for each in groups_of(session, study_id)]
    form.group_id.choices = [SelectChoice(0, "Everyone"), *groups]
    if form.validate_on_submit():
        try:
            with db.write(study_id) as session:
                question = Question(study_id=study_id, prompt="")
                if question_id:
                    question = of_study(session, Question, question_id)
                    questions.check_editable(session, question)
                form.fill_in(question)
                questions.save_question(session, question)
            return redirect(url_for(".index", study_id=study_id))
        except InputError as error:
            reject(form.prompt, error)
    return render_template("protocol/question.html", form=form, is_new=question_id is None)


@blueprint.post("/<int:question_id>/remove")
@requires(Role.RESEARCHER)
def remove(study_id: int, question_id: int) -> ResponseReturnValue:
    return _apply(questions.remove_question, question_id)


@blueprint.post("/<int:question_id>/up")
@requires(Role.RESEARCHER)
def move_up(study_id: int, question_id: int) -> ResponseReturnValue:
    return _apply(questions.move_up, question_id)


def _apply(change: Callable[[Session, Question], None], question_id: int) -> ResponseReturnValue:
    try:
        with db.write(g.study.id) as session:
            change(session, of_study(session, Question, question_id))
    except InputError as error:
        flash(str(error), "danger")
    return redirect(url_for(".index", study_id=g.study.id))
