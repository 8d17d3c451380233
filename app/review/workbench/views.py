"""The workbench, earlier decisions and the history."""

from typing import NamedTuple

from flask import Blueprint, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from app.accounts.access import requires
from app.accounts.models import Role
from app.db.transactions import Session, db
from app.review.access import attempt, may_undo, undoable_action, visible
from app.review.decisions import history
from app.review.decisions.undo import undo
from app.review.models import Action, Kind, actions
from app.review.reliability.second_coding import is_recoding
from app.review.workbench.context import described
from app.web.paging import requested_page
from satura.formats import counted

blueprint = Blueprint("review", __name__, url_prefix="/studies/<int:study_id>/coding")

_RECENT = 6
_RETURN_PAGES = ("codebook.index", "codebook.duplicates", "reliability.index", "coding_mode.edit")


@blueprint.get("")
@requires(Role.CODER)
def workbench(study_id: int) -> ResponseReturnValue:
    return _workbench(second=False)


@blueprint.get("/second")
@requires(Role.CODER)
def second_coding(study_id: int) -> ResponseReturnValue:
    return _workbench(second=True)


def _workbench(second: bool) -> str:
    with db.read() as session:
        own = history.recent(g.study.id, current_user.id, second).limit(_RECENT)
        shown = visible(session)
        recent = [
            history.summarise(session, step, shown, current_user.id)
            for step in history.read_steps(session, own)
        ]
    return render_template("review/workbench.html", second=second, recent=recent)


@blueprint.get("/decisions")
@requires(Role.CODER)
def decisions(study_id: int) -> ResponseReturnValue:
    words, show = request.args.get("q", ""), request.args.get("show")
    with db.read() as session:
        query = history.find_decisions(study_id, words, show, visible(session))
        if step_id := _id_in_query("step"):
            query = query.where(actions.c.id == step_id)
        page = requested_page(session, query)
        found = described(session, (row.id for row in page.rows))
    outcomes = {row.id: history.in_words(found[row.id]) for row in page.rows}
    return render_template("review/decisions.html", page=page, outcomes=outcomes)


@blueprint.get("/history")
@requires(Role.CODER)
def steps(study_id: int) -> ResponseReturnValue:
    query = history.steps(study_id)
    if request.args.get("show") == "mine":
        query = query.where(actions.c.account_id == current_user.id)
    with db.read() as session:
        page, shown = requested_page(session, query), visible(session)
        rows = [
            (step, history.summarise(session, step, shown, current_user.id))
            for step in map(history.Step._make, page.rows)
        ]
    return render_template("review/history.html", page=page, rows=rows, may_undo=may_undo)


@blueprint.post("/history/<int:action_id>/undo")
@requires(Role.CODER)
def undo_step(study_id: int, action_id: int) -> ResponseReturnValue:
    def undo_it(session: Session) -> Action:
        undone = undo(session, undoable_action(session, action_id), current_user.id)
        if undone.kept:
            kept = counted(undone.kept, "decision")
            flash(f"Left as they are, because they were changed since: {kept}.", "warning")
        return undone.undo

    return redirect(url_for(_return_page(), study_id=study_id, did=attempt(undo_it)))


def _return_page() -> str:
    page = request.form.get("back")
    return page if page in _RETURN_PAGES else "review.steps"


def _id_in_query(name: str) -> int | None:
    found = request.args.get(name, 0, type=int)
    return found if 0 < found < 2**31 else None


class Banner(NamedTuple):
    """Confirms a step. After an undo it offers the step `before`, as Ctrl+Z does elsewhere."""

    step: history.Summary
    was_undo: bool
    before: history.Summary | None


@blueprint.app_template_global()
def step_just_taken() -> Banner | None:
    """The coder's own step that `?did=` names, for the page to confirm and offer to undo."""
    if not (action_id := _id_in_query("did")):
        return None
    own = history.steps(g.study.id).where(actions.c.account_id == current_user.id)
    earlier = history.recent(g.study.id, current_user.id, second_coding=False).limit(_RECENT)
    with db.read() as session:
        found = history.read_steps(session, own.where(actions.c.id == action_id))
        if not found or (step := found[0]).undone:
            return None
        shown, before = visible(session), None
        if was_undo := step.kind == Kind.UNDO:
            candidates = history.read_steps(session, earlier.where(actions.c.id < action_id))
            before = next(
                (each for each in candidates if not each.details.get("undo_refused")), None
            )
        return Banner(
            history.summarise(session, step, shown, current_user.id),
            was_undo,
            before and history.summarise(session, before, shown, current_user.id),
        )


@blueprint.app_template_global()
def has_second_coding() -> bool:
    with db.read() as session:
        return is_recoding(session, g.study.id, current_user.id)
