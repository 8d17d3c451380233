from flask import Blueprint, flash, g, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from app.accounts.access import requires
from app.accounts.models import Role
from app.db.transactions import db
from app.protocol.forms import TaskForm
from app.protocol.models import TaskOptions
from app.protocol.services import change_settings, log_if_launched, protocol_of
from app.studies.models import Study

blueprint = Blueprint("task", __name__)

_OPTIONS = ("preset", "min_properties", "max_properties", "time_limit_seconds", "word_with_picture")


@blueprint.route("/studies/<int:study_id>/task", methods=["GET", "POST"])
@requires(Role.RESEARCHER)
def edit(study_id: int) -> ResponseReturnValue:
    with db.read() as session:
        options = protocol_of(session, g.study).options
    before = {name: getattr(options, name) for name in _OPTIONS}
    before["separate_categories"] = g.study.separate_categories
    form = TaskForm(data=before)
    if not form.validate_on_submit():
        return render_template("protocol/task.html", form=form)
    with db.write(study_id) as session:
        change_settings(session, TaskOptions, study_id, **{n: form[n].data for n in _OPTIONS})
        session.get_one(Study, study_id).separate_categories = form.separate_categories.data
        for name, old in before.items():
            if (new := form[name].data) != old:
                change = f"Changed “{form[name].label.text}” from {old} to {new}."
                log_if_launched(session, g.study, change, current_user.id)
    flash("The task is saved.", "success")
    return redirect(url_for(".edit", study_id=study_id))
