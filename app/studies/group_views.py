from flask import Blueprint, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user
from wtforms import RadioField, SelectChoice, SelectField, StringField
from wtforms.validators import DataRequired, Length, Optional

from app.accounts.access import of_study, requires
from app.accounts.models import Role
from app.db.transactions import db
from app.protocol import allocation
from app.protocol.forms import language_choices
from app.protocol.languages import language_names
from app.protocol.models import Allocation
from app.protocol.questions import group_question
from app.protocol.services import log_if_launched, protocol_of
from app.protocol.texts import untranslated
from app.studies import groups
from app.studies.models import Group
from app.studies.services import MAX_NAME_LENGTH
from app.web.forms import Form, reject
from satura.errors import InputError

blueprint = Blueprint("groups", __name__, url_prefix="/studies/<int:study_id>/groups")


class GroupForm(Form):
    name = StringField(
        "Name",
        [DataRequired(), Length(max=MAX_NAME_LENGTH)],
        description="Such as “blind” or “sighted”. Participants and coders do not see it.",
    )
    language = SelectField(
        "Language",
        [Optional()],
        choices=lambda: [SelectChoice("", "The study’s language"), *language_choices()],
        default="",
    )


class AllocationForm(Form):
    allocation = RadioField(
        "How does a participant get their group?",
        choices=[
            SelectChoice(Allocation.LINK, "Each group has its own link"),
            SelectChoice(Allocation.RANDOM, "At random, keeping the groups equal in size"),
            SelectChoice(Allocation.ANSWER, "By their answer to a question"),
        ],
        coerce=Allocation,
    )


@blueprint.route("", methods=["GET", "POST"])
@requires(Role.RESEARCHER)
def index(study_id: int) -> ResponseReturnValue:
    with db.read() as session:
        protocol, question = protocol_of(session, g.study), group_question(session, study_id)
        every, sizes = groups.all_groups(session, study_id), groups.group_sizes(session, study_id)
    form = AllocationForm(obj=protocol.options)
    stored = {answer: group.id for group in every for answer in group.answers}
    leads_to = {
        answer: request.form.get(f"option-{index}", stored.get(answer, 0), type=int)
        for index, answer in enumerate(question.options if question else [])
    }
    if form.validate_on_submit():
        try:
            with db.write(study_id) as session:
                allocation.set_allocation(session, study_id, form.allocation.data, leads_to)
                log_if_launched(session, g.study, "Changed how groups are chosen.", current_user.id)
            flash("Saved. Check the links to hand out.", "success")
            return redirect(url_for(".index", study_id=study_id))
        except InputError as error:
            reject(form.allocation, error)
    return render_template(
        "studies/groups.html",
        form=form,
        groups=every,
        sizes=sizes,
        question=question,
        leads_to=leads_to,
        languages=language_names(),
        untranslated={group.id: untranslated(protocol, group) for group in every},
    )


@blueprint.route("/new", methods=["GET", "POST"])
@blueprint.route("/<int:group_id>", methods=["GET", "POST"])
@requires(Role.RESEARCHER)
def edit(study_id: int, group_id: int | None = None) -> ResponseReturnValue:
    with db.read() as session:
        form = GroupForm(obj=of_study(session, Group, group_id) if group_id else None)
    if form.validate_on_submit():
        try:
            with db.write(study_id) as session:
                if group_id:
                    group = of_study(session, Group, group_id)
                    groups.rename_group(session, group, form.name.data)
                else:
                    group = groups.new_group(session, study_id, form.name.data)
                    log_if_launched(
                        session, g.study, f"Added the group “{group.name}”.", current_user.id
                    )
                group.language = form.language.data or None
            return redirect(url_for(".index", study_id=study_id))
        except InputError as error:
            reject(form.name, error)
    return render_template("studies/group.html", form=form, group_id=group_id)


@blueprint.post("/<int:group_id>/remove")
@requires(Role.RESEARCHER)
def remove(study_id: int, group_id: int) -> ResponseReturnValue:
    try:
        with db.write(study_id) as session:
            allocation.remove_group(session, of_study(session, Group, group_id))
    except InputError as error:
        flash(str(error), "danger")
    return redirect(url_for(".index", study_id=study_id))
