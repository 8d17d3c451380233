from typing import Any

from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from app.accounts.access import enter_study, signed_in
from app.accounts.models import Role
from app.db.transactions import db
from app.jobs.models import Job, JobKind, JobStatus
from app.jobs.services import create_job, read_file
from app.web.downloads import download

blueprint = Blueprint("jobs", __name__, url_prefix="/jobs/<int:job_id>")

# Any researcher of the study may open these.
_FOR_THE_TEAM = (JobKind.ANALYSIS, JobKind.REPORT, JobKind.BROWSE_NORMS)

_GONE = (
    "Results, prepared downloads and uploads are kept for a day, or until a participant’s data is "
    "erased. Please start again."
)


def start_job(
    kind: JobKind, title: str, arguments: dict[str, Any], **more: Any
) -> ResponseReturnValue:
    """Queue a job for the current account and study, and go to its progress."""
    whose = {"study_id": g.study.id if "study" in g else None, "account_id": current_user.id}
    with db.write() as session:
        job = create_job(session, kind, arguments, title=title, **whose, **more)
    return redirect(url_for("jobs.progress", job_id=job.id))


def own_job(job_id: int) -> Job:
    """The job, if it is the signed-in account's or its team's, and they are a researcher there."""
    with db.read() as session:
        job = session.get(Job, job_id)
    if job is None or (job.account_id != current_user.id and job.kind not in _FOR_THE_TEAM):
        abort(404, _GONE)
    if job.study_id is not None:
        enter_study(job.study_id, Role.RESEARCHER)
    return job


@blueprint.get("")
@signed_in
def progress(job_id: int) -> ResponseReturnValue:
    job = own_job(job_id)
    if request.accept_mimetypes.best == "application/json":
        return {"progress": job.progress, "ended": job.status in (JobStatus.DONE, JobStatus.FAILED)}
    if job.status == JobStatus.DONE and job.result_endpoint:
        return redirect(url_for(job.result_endpoint, study_id=job.study_id, job_id=job.id))
    return render_template("jobs/progress.html", job=job)


@blueprint.get("/download")
@signed_in
def result_file(job_id: int) -> ResponseReturnValue:
    name = own_job(job_id).result.get("download") or abort(404)
    return download(read_file(job_id, name), name)
