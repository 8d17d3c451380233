import secrets
from typing import Any

from flask import Blueprint, Response, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user
from sqlmodel import col, select

from app.accounts.access import requires
from app.accounts.models import Role
from app.db.transactions import db
from app.exchange.imports.uploads import Holds, Upload
from app.jobs.models import Job, JobKind, JobStatus
from app.jobs.services import create_job, release_job, save_file
from app.jobs.views import own_job
from app.rehearsal.forecast import services as forecast_services
from app.rehearsal.planning import jobs
from app.rehearsal.planning.forms import SOURCES, CostsForm, PlanForm, RehearsalForm
from app.rehearsal.stored_study import design_of, planning_basis
from app.rounds.proposals import Proposed
from app.rounds.services import priced
from app.web.downloads import download
from estimators.stopping import Rule
from satura.planning.plans import Prices, cost_of_each_rule

MAX_PILOT_BYTES = 50_000_000

blueprint = Blueprint("rehearsal", __name__, url_prefix="/studies/<int:study_id>/plan")


@blueprint.get("")
@requires(Role.RESEARCHER)
def plan(study_id: int) -> ResponseReturnValue:
    return _plan_page()


def _plan_page(planning: PlanForm | None = None, rehearsing: RehearsalForm | None = None) -> str:
    with db.read() as session:
        pace = forecast_services.decisions_per_hour(session, g.study.id)
        admission = design_of(session, g.study).leaning or jobs.ROLLING
    measured = {"seconds_per_decision": max(round(3600 / pace, 1), 0.1)} if pace else {}
    if g.study.in_rounds:
        longest = priced(g.study, 0, 1, g.study.concepts_per_participant, {})
        measured["fee"] = longest.fee_cents / 100
    previewed = request.args.get("pilot", type=int)
    chosen = {"source": jobs.PILOT, "previewed": previewed} if previewed else {}
    planning = planning or PlanForm(None, admission=admission, **measured, **chosen)
    rehearsing = rehearsing or RehearsalForm(None, prefix="rehearsal", admission=admission)
    return render_template(
        "rehearsal/plan.html",
        planning=planning,
        rehearsing=rehearsing,
        latest=_latest_job,
        changes=_changes_since,
    )


def _latest_job(ending: str) -> Job | None:
    """The researcher's last finished job with this result page, while it is kept."""
    own = select(Job).filter_by(study_id=g.study.id, account_id=current_user.id)
    done = own.filter_by(result_endpoint=ending, status=JobStatus.DONE)
    with db.read() as session:
        job = session.exec(done.order_by(col(Job.id).desc()).limit(1)).first()
    return job if job and "made_for" in job.result else None


def _changes_since(job: Job) -> list[str]:
    """What has changed in the study that this plan or rehearsal was made for."""
    with_data = job.arguments.get("source", jobs.OWN_DATA) == jobs.OWN_DATA
    with db.read() as session:
        basis = planning_basis(session, g.study, with_data)
    return [name for name, value in basis.items() if value != job.result["made_for"].get(name)]


@blueprint.post("")
@requires(Role.RESEARCHER, max_bytes=MAX_PILOT_BYTES)
def start_plan(study_id: int) -> ResponseReturnValue:
    form = PlanForm()
    if not form.validate_on_submit():
        return _plan_page(planning=form)
    arguments = {
        name: form[name].data for name in ("source", "admission", "concurrency", *Prices._fields)
    }
    pilot = None
    if form.source.data == jobs.PILOT and form.pilot.data:
        pilot = form.pilot.data.read()
    elif form.source.data == jobs.PILOT:
        upload = _previewed_pilot(int(form.previewed.data))
        pilot, arguments["layout"] = upload.content(), upload.reading
    job = _held_job(JobKind.PLAN, arguments, "Planning", "rehearsal.plan_result")
    if pilot is not None:
        save_file(job, jobs.PILOT, [pilot])
    return _run(job)


def _previewed_pilot(job_id: int) -> Upload:
    job = own_job(job_id)
    is_pilot = job.study_id == g.study.id and job.arguments.get("holds") == Holds.PILOT
    return Upload(**job.arguments) if is_pilot else abort(404)


@blueprint.post("/rehearsal")
@requires(Role.RESEARCHER)
def start_rehearsal(study_id: int) -> ResponseReturnValue:
    form = RehearsalForm(prefix="rehearsal")
    if not form.validate_on_submit():
        return _plan_page(rehearsing=form)
    arguments = {name: form[name].data for name in ("kind", "admission", "concurrency")}
    arguments["seed"] = secrets.randbelow(10**6)
    ending = "rehearsal.rehearsal_result"
    return _run(_held_job(JobKind.REHEARSAL, arguments, "Rehearsing", ending))


def _held_job(kind: JobKind, arguments: dict[str, Any], title: str, ending: str) -> Job:
    whose = {"study_id": g.study.id, "account_id": current_user.id}
    with db.write() as session:
        return create_job(
            session, kind, arguments, title=title, result_endpoint=ending, held=True, **whose
        )


def _run(job: Job) -> ResponseReturnValue:
    with db.write() as session:
        release_job(session, session.get_one(Job, job.id))
    return redirect(url_for("jobs.progress", job_id=job.id))


def _finished(study_id: int, job_id: int, holding: str) -> Job:
    job = own_job(job_id)
    return (
        job
        if job.study_id == study_id and {holding, "made_for"} <= job.result.keys()
        else abort(404)
    )


@blueprint.get("/<int:job_id>")
@requires(Role.RESEARCHER)
def plan_result(study_id: int, job_id: int) -> ResponseReturnValue:
    job = _finished(study_id, job_id, "plan")
    return render_template(
        "rehearsal/plan_result.html", job=job, sources=SOURCES, changes=_changes_since(job)
    )


@blueprint.get("/<int:job_id>/<any(participants, cost, coder_hours, at_target):measure>.svg")
@blueprint.get("/<int:job_id>/plan.<any(svg, png, pdf):extension>")
@requires(Role.RESEARCHER)
def plan_figure(
    study_id: int, job_id: int, measure: str | None = None, extension: str = "svg"
) -> ResponseReturnValue:
    from satura.output.charts import MEDIA_TYPES, render
    from satura.planning.figures import plan_chart, whole_plan_chart

    records = _finished(study_id, job_id, "plan").result["plan"]
    if measure:
        return Response(render(plan_chart(records, measure)), mimetype=MEDIA_TYPES["svg"])
    return download(render(whole_plan_chart(records), extension), f"plan.{extension}")


@blueprint.get("/rehearsal/<int:job_id>")
@requires(Role.RESEARCHER)
def rehearsal_result(study_id: int, job_id: int) -> ResponseReturnValue:
    job = _finished(study_id, job_id, "open_samples")
    return render_template("rehearsal/rehearsal_result.html", job=job, changes=_changes_since(job))


@blueprint.get("/rehearsal/<int:job_id>/course.svg")
@requires(Role.RESEARCHER)
def rehearsal_figure(study_id: int, job_id: int) -> ResponseReturnValue:
    from satura.output.charts import MEDIA_TYPES, render
    from satura.planning.figures import rehearsal_chart

    course = _finished(study_id, job_id, "open_samples").result["open_samples"]
    return Response(render(rehearsal_chart(course)), mimetype=MEDIA_TYPES["svg"])


@blueprint.get("/costs")
@requires(Role.RESEARCHER)
def costs(study_id: int) -> ResponseReturnValue:
    """What each rule would take, with the values in the query or else the study's."""
    names = ("target", "assurance", "min_lists", "max_lists")
    values = {name: getattr(g.study, name) for name in names}
    if request.args:
        form = CostsForm(request.args)
        form.validate()
        if any(form[name].errors for name in names):
            return render_template("rehearsal/_costs.html", plans=None)
        values = {name: form[name].data for name in names}
    with db.read() as session:
        design = design_of(session, g.study)
    found = cost_of_each_rule(Rule(**values), design)
    return render_template("rehearsal/_costs.html", plans=found, design=design)


@blueprint.app_template_global()
def whats_ahead(proposed: Proposed | None = None) -> dict[str, Any]:
    """For the forecast on the dashboard. In rounds, it comes with the `proposed` one."""
    places, in_turn = 0, None
    with db.read() as session:
        left = forecast_services.budget_left(session, g.study)
        stored = forecast = forecast_services.latest_forecast(session, g.study)
        if g.study.in_rounds:
            forecast = proposed.forecast if proposed else None
        else:
            places = sum(forecast_services.places_now(session, g.study).values())
            if forecast:
                fewest = forecast["participants"]["low"]
                in_turn = forecast_services.places_in_turn(session, g.study, places, fewest)
    return {
        "forecast": forecast,
        "phrases": stored and stored["phrases"],
        "pace": stored and stored["pace"],
        "places": places,
        "in_turn": in_turn,
        "budget_left": left,
        "assumed_pace": 3600 / Prices().seconds_per_decision,
    }
