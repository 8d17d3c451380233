from dataclasses import asdict

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from app.accounts.access import Audience, requires
from app.exchange.forms import FileForm
from app.exchange.imports.views import MAX_REQUEST_BYTES, hold_upload
from app.jobs.models import JobKind
from app.jobs.views import start_job

blueprint = Blueprint("archive", __name__)


@blueprint.route("/studies/restore", methods=["GET", "POST"])
@requires(Audience.STUDY_CREATORS, max_bytes=MAX_REQUEST_BYTES)
def restore() -> ResponseReturnValue:
    form = FileForm()
    if form.validate_on_submit():
        upload = hold_upload(form.file.data, study_id=None)
        return start_job(JobKind.RESTORE_UPLOAD, f"Restoring {upload.name}", asdict(upload))
    return render_template("exchange/restore.html", form=form)
