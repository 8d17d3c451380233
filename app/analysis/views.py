from typing import Any

from flask import Blueprint, abort, render_template, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user
from sqlmodel import select

from app.accounts.access import requires
from app.accounts.models import Role
from app.analysis.forms import analysis_form
from app.analysis.jobs import kept_figure, kept_file
from app.analysis.services import (
    comparable_studies,
    concepts_of,
    concepts_with_earlier_norms,
    ratings_of,
    replace_earlier_norms,
    replace_ratings,
)
from app.analysis.stored_dataset import has_groups
from app.db.transactions import db
from app.jobs.models import Job, JobKind, JobStatus
from app.jobs.views import start_job
from app.review.types.services import types_in_use
from app.studies.models import Sample
from app.web.downloads import download
from app.web.forms import LAYOUT_ADVICE, reject
from satura.analysis.catalogue import ANALYSES, Analysis
from satura.analysis.samples import shares_of
from satura.errors import InputError
from satura.reading.concepts import read_ratings
from satura.reading.frequencies import read_lists_or_frequencies
from satura.reading.options import ReadOptions

blueprint = Blueprint("analysis", __name__, url_prefix="/studies/<int:study_id>/analysis")

# Published rating norms hold tens of thousands of words.
MOST_RATINGS_BYTES = 16 << 20
_RESULT = "analysis.result"


@blueprint.get("")
@requires(Role.RESEARCHER)
def index(study_id: int) -> ResponseReturnValue:
    lacking = {}
    with db.read() as session:
        sampled = select(Sample.id).where(Sample.study_id == study_id, Sample.used > 0)
        has_lists = session.exec(sampled.limit(1)).first() is not None
        if not has_groups(session, study_id):
            lacking["groups"] = "This study has one group, so it needs another study."
        if len({concept.category for concept in concepts_of(session, study_id)} - {""}) < 2:
            lacking["types"] = "Needs concepts of two or more categories."
        if not ratings_of(session, study_id):
            lacking["ratings"] = "Needs a rating for each concept."
        if not concepts_with_earlier_norms(session, study_id):
            lacking["earlier"] = "Needs a table of the earlier norms."
    return render_template(
        "analysis/index.html", analyses=ANALYSES.values(), has_lists=has_lists, lacking=lacking
    )


@blueprint.post("/report")
@requires(Role.RESEARCHER)
def report(study_id: int) -> ResponseReturnValue:
    return start_job(JobKind.REPORT, "Report", {})


@blueprint.route("/<name>", methods=["GET", "POST"])
@requires(Role.RESEARCHER, max_bytes=MOST_RATINGS_BYTES)
def start(study_id: int, name: str) -> ResponseReturnValue:
    analysis = ANALYSES.get(name) or abort(404)
    form = _form(study_id, analysis)
    notes: list[str] = []
    if form.validate_on_submit() and _uploads_stored(study_id, form, notes):
        versus = int(form.versus.data) if form.versus.data else None
        arguments = {"name": name, "settings": form.settings(), "versus": versus, "notes": notes}
        return start_job(JobKind.ANALYSIS, analysis.title, arguments, result_endpoint=_RESULT)
    return _page(study_id, analysis, form)


@blueprint.get("/results/<int:job_id>")
@requires(Role.RESEARCHER)
def result(study_id: int, job_id: int) -> ResponseReturnValue:
    job = _finished(study_id, job_id)
    analysis = ANALYSES[job.arguments["name"]]
    form = _form(study_id, analysis)
    form.fill(job.arguments["settings"], job.arguments["versus"])

    def link(filename: str) -> str:
        return url_for("analysis.file", study_id=study_id, job_id=job_id, filename=filename)

    return _page(study_id, analysis, form, job=job, link=link)


@blueprint.get("/results/<int:job_id>/<filename>")
@requires(Role.RESEARCHER)
def file(study_id: int, job_id: int, filename: str) -> ResponseReturnValue:
    job = _finished(study_id, job_id)
    name, _, kind = filename.rpartition(".")
    part = {"csv": "tables", "svg": "figures", "png": "figures", "pdf": "figures"}.get(kind)
    if name not in (item["name"] for item in job.result.get("shown", {}).get(part, [])):
        abort(404)
    content = kept_file(job_id, filename) if kind == "csv" else kept_figure(job_id, name, kind)
    return download(content, f"{job.arguments['name']}-{filename}")


def _form(study_id: int, analysis: Analysis) -> Any:
    with db.read() as session:
        types = types_in_use(session, study_id)
    return analysis_form(analysis, _others(study_id), types)


def _others(study_id: int) -> dict[int, str]:
    with db.read() as session:
        return comparable_studies(session, study_id, current_user.id)


def _uploads_stored(study_id: int, form: Any, notes: list[str]) -> bool:
    if "ratings" in form and form.ratings.data:
        try:
            scales = read_ratings(form.ratings.data.read(), notes)
            with db.write(study_id) as session:
                replace_ratings(session, study_id, scales)
        except InputError as error:
            reject(form.ratings, error.cause + LAYOUT_ADVICE * bool(error.remedy))
            return False
    if "earlier" in form and form.earlier.data:
        try:
            norms = read_lists_or_frequencies(form.earlier.data.read(), ReadOptions())
            shares = shares_of(norms)
            with db.write(study_id) as session:
                replace_earlier_norms(session, study_id, shares)
        except InputError as error:
            reject(form.earlier, error)
            return False
        notes += [f"Earlier norms: {note}" for note in norms.notes]
    return True


def _finished(study_id: int, job_id: int) -> Job:
    """An analysis of this study, for any of its researchers who may see all that it drew on."""
    with db.read() as session:
        job = session.get(Job, job_id)
    if not job or (job.study_id, job.kind, job.status) != (
        study_id,
        JobKind.ANALYSIS,
        JobStatus.DONE,
    ):
        abort(404, "This result is no longer kept. Run the analysis again.")
    if (versus := job.arguments["versus"]) and versus not in _others(study_id):
        abort(403, "This result compares with a study in which you are not a researcher.")
    return job


def _page(study_id: int, analysis: Analysis, form: Any, **values: Any) -> str:
    with db.read() as session:
        scales = list(ratings_of(session, study_id)) if "ratings" in form else []
        values["earlier_concepts"] = concepts_with_earlier_norms(session, study_id)
    return render_template(
        "analysis/analysis.html", analysis=analysis, form=form, scales=scales, **values
    )
