"""The researcher's choice of coding mode."""

from flask import Blueprint, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from app.accounts.access import requires
from app.accounts.models import Role
from app.db.transactions import db
from app.jobs.models import JobKind
from app.jobs.views import start_job
from app.review.automatic import jobs, modes
from app.review.forms import ModeForm
from app.review.settings import languages_of, settings_of
from app.review.suggestions.jobs import use_model
from app.settings import Settings
from app.studies.models import Study
from app.web.forms import form_session, saved
from coding.language_models import model_for

blueprint = Blueprint("coding_mode", __name__, url_prefix="/studies/<int:study_id>/coding-mode")


@blueprint.route("", methods=["GET", "POST"])
@requires(Role.RESEARCHER)
def edit(study_id: int) -> ResponseReturnValue:
    with form_session(study_id) as session:
        study, settings = session.get_one(Study, study_id), settings_of(session, study_id)
        form = ModeForm(obj=settings, coding_mode=study.coding_mode)
        if form.validate_on_submit():
            values = {
                name: form[name].data
                for name in ("precision", "audit_share", "languages", "implied_parts")
            }
            modes.change_mode(session, study, form.coding_mode.data, current_user.id, **values)
            return saved(session, "The coding mode is saved.", url_for(".edit", study_id=study_id))
    with db.read() as session:
        return render_template(
            "review/mode.html",
            form=form,
            settings=settings,
            server_model=Settings().embedding_model,
            model=model_for(languages_of(session, study_id)),
            audit=modes.audit_record(session, study_id),
            automatic_phrases=modes.count_automatic_phrases(session, study_id),
        )


@blueprint.post("/synonyms")
@requires(Role.RESEARCHER)
def start_synonyms(study_id: int) -> ResponseReturnValue:
    return start_job(JobKind.SUGGEST_SYNONYMS, "Getting the language model", {"study_id": study_id})


@blueprint.post("/synonyms/stop")
@requires(Role.RESEARCHER)
def stop_synonyms(study_id: int) -> ResponseReturnValue:
    with db.write(study_id) as session:
        use_model(session, study_id, None, current_user.id)
    flash("Suggestions no longer include synonyms.", "success")
    return redirect(url_for(".edit", study_id=study_id))


@blueprint.post("/return")
@requires(Role.RESEARCHER)
def return_to_queue(study_id: int) -> ResponseReturnValue:
    with db.read() as session:
        many = modes.count_automatic_phrases(session, study_id) > jobs.RETURNED_AT_ONCE
        arguments = {"study_id": study_id, "newest": modes.newest_decision(session)}
        ids = [] if many else modes.automatic_decisions(session, study_id)
    if many:
        return start_job(JobKind.TAKE_BACK_AUTOMATIC_CODES, "Taking back the codes", arguments)
    with db.write(study_id) as session:
        action = jobs.return_to_queue(session, study_id, current_user.id, ids, last=True)
    return redirect(url_for(".edit", study_id=study_id, did=action.id))
