from flask import Blueprint, render_template, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from app.accounts.access import requires
from app.accounts.models import Role
from app.protocol.forms import TaskForm
from app.protocol.models import TaskOptions
from app.protocol.services import change_settings, protocol_of
from app.studies.models import Study
from app.studies.services import log_if_launched
from app.web.forms import form_session, saved

blueprint = Blueprint("task", __name__)

_OPTIONS = ("preset", "min_properties", "max_properties", "time_limit_seconds", "word_with_picture")


@blueprint.route("/studies/<int:study_id>/task", methods=["GET", "POST"])
@requires(Role.RESEARCHER)
def edit(study_id: int) -> ResponseReturnValue:
    with form_session(study_id) as session:
        study = session.get_one(Study, study_id)
        options = protocol_of(session, study).options
        form = TaskForm(obj=options, separate_categories=study.separate_categories)
        if form.validate_on_submit():
            change_settings(session, TaskOptions, study_id, **{n: form[n].data for n in _OPTIONS})
            study.separate_categories = form.separate_categories.data
            for change in form.changes():
                log_if_launched(session, study, change, current_user.id)
            return saved(session, "The task is saved.", url_for(".edit", study_id=study_id))
    return render_template("protocol/task.html", form=form)
