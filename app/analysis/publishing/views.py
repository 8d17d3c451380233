"""Browsing a study's norms, redacting responses, and publishing."""

import json

from flask import Blueprint, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user
from sqlmodel import select
from wtforms import Field

from app.accounts.access import requires
from app.accounts.models import Role
from app.analysis.models import PublicationDetails
from app.analysis.publishing import redaction
from app.analysis.publishing.forms import LICENCES, DetailsForm, choices_form
from app.analysis.publishing.jobs import BROWSING_FILE
from app.db.transactions import db
from app.jobs.models import Job, JobKind, JobStatus
from app.jobs.services import read_file
from app.jobs.views import start_job
from app.retractions.ledger import wait_for_last_copies
from app.review.types.services import types_in_use
from app.review.workbench.queue import backlog
from app.survey.models import responses
from app.web.forms import fingerprint, form_session, reject
from app.web.paging import requested_page
from coding.personal import REDACTED
from satura.analysis.catalogue import PUBLISHED
from satura.report.publication import Details

blueprint = Blueprint("publishing", __name__, url_prefix="/studies/<int:study_id>/norms")


@blueprint.post("")
@requires(Role.RESEARCHER)
def browse(study_id: int) -> ResponseReturnValue:
    return start_job(JobKind.BROWSE_NORMS, "The norms", {}, result_endpoint="publishing.norms")


@blueprint.get("/<int:job_id>")
@requires(Role.RESEARCHER)
def norms(study_id: int, job_id: int) -> ResponseReturnValue:
    with db.read() as session:
        job = session.get(Job, job_id)
    wanted = study_id, JobKind.BROWSE_NORMS, JobStatus.DONE
    if not job or (job.study_id, job.kind, job.status) != wanted:
        abort(404, "This view of the norms is no longer kept. Open it again under Analysis.")
    data = json.loads(b"".join(read_file(job_id, BROWSING_FILE)))
    return render_template("analysis/browse.html", job=job, data=data)


@blueprint.route("/publish", methods=["GET", "POST"])
@requires(Role.RESEARCHER)
def publish(study_id: int) -> ResponseReturnValue:
    typed = request.args.get("q", "").strip()
    with db.read() as session:
        doubts = redaction.find_doubts(session, study_id)
        found = requested_page(session, redaction.search(study_id, typed)) if typed else None
        uncoded = backlog(session, study_id)
        choices = choices_form(types_in_use(session, study_id))
    seen = fingerprint([[entry.id for entry, _ in doubts.responses], doubts.codes])
    with form_session(study_id) as session:
        stored = session.exec(select(PublicationDetails).filter_by(study_id=study_id)).first()
        stored = stored or PublicationDetails(study_id=study_id, title=g.study.name)
        form = DetailsForm(obj=stored)
        sent = form.is_submitted() and form.validate() & choices.validate()
        if is_ready := sent and (not any(doubts) or _was_checked(choices.checked, seen)):
            details = {name: form[name].data or "" for name in Details._fields}
            session.add(stored.sqlmodel_update(details))
    if is_ready:
        arguments = {"details": details, "settings": choices.settings()}
        return start_job(JobKind.PUBLISH_NORMS, "Publishing the norms", arguments)
    return render_template(
        "analysis/publish.html",
        form=form,
        choices=choices,
        doubts=doubts,
        seen=seen,
        uncoded=uncoded,
        found=found,
        matches=[redaction.Entry(*row) for row in found.rows] if found else [],
        settings=PUBLISHED,
        licences=LICENCES,
        redacted=REDACTED,
    )


def _was_checked(box: Field, seen: str) -> bool:
    """`seen` is the fingerprint of the doubtful wordings that the study has now."""
    if not box.data:
        reject(box, "Read the wordings above first, and then tick this box.")
    elif request.form.get("seen") != seen:
        box.data = False
        reject(box, "The list of wordings has changed. Please read it again.")
    return box.data


@blueprint.post("/redact")
@requires(Role.RESEARCHER)
def redact(study_id: int) -> ResponseReturnValue:
    sent, subject = request.form.get("response", ""), None
    response_id = int(sent) if sent.isdecimal() and len(sent) < 10 else 0
    with db.write(study_id) as session:
        row = session.run(redaction.entries(study_id).where(responses.c.id == response_id)).first()
        # A deleted response's id may have gone to a new one.
        if row and request.form.get("text:opened") == fingerprint(row.text):
            subject = redaction.redact(session, study_id, redaction.Entry(*row), current_user.id)
    if subject is None:
        flash("That response has already been redacted or erased.", "info")
    elif wait_for_last_copies(study_id, subject):
        flash("The response is redacted.", "success")
    else:
        flash("The response is redacted. Its copies in backups are being removed.", "success")
    return redirect(url_for(".publish", study_id=study_id, q=request.form.get("q") or None))
