"""The workbench, earlier decisions and the history."""

from flask import Blueprint, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from app.accounts.access import requires
from app.accounts.models import Role
from app.db.transactions import db
from app.review.access import may_undo, undoable_action, visible
from app.review.decisions import history
from app.review.decisions.undo import undo
from app.review.models import actions
from app.review.reliability.second_coding import is_recoding
from app.review.workbench.context import described
from app.web.paging import requested_page
from satura.errors import InputError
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
            history.told(session, step, shown, current_user.id) for step in session.run(own).all()
        ]
    return render_template("review/workbench.html", second=second, recent=recent)


@blueprint.get("/decisions")
@requires(Role.CODER)
def decisions(study_id: int) -> ResponseReturnValue:
    words, show = request.args.get("q", ""), request.args.get("show")
    with db.read() as session:
        page = requested_page(
            session, history.find_decisions(study_id, words, show, visible(session))
        )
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
        told = {step.id: history.told(session, step, shown, current_user.id) for step in page.rows}
    return render_template("review/history.html", page=page, told=told, may_undo=may_undo)


@blueprint.post("/history/<int:action_id>/undo")
@requires(Role.CODER)
def undo_step(study_id: int, action_id: int) -> ResponseReturnValue:
    try:
        with db.write(study_id) as session:
            undone = undo(session, undoable_action(session, action_id), current_user.id)
    except InputError as error:
        flash(str(error), "danger")
    else:
        if undone.kept:
            kept = counted(undone.kept, "decision")
            flash(f"Left as they are, because they were changed since: {kept}.", "warning")
        return redirect(url_for(_return_page(), study_id=study_id, did=undone.action.id))
    return redirect(url_for(_return_page(), study_id=study_id))


def _return_page() -> str:
    page = request.form.get("back")
    return page if page in _RETURN_PAGES else "review.steps"


@blueprint.app_template_global()
def step_just_taken() -> dict[str, object] | None:
    """The coder's own step that `?did=` names, for the page to confirm and offer to undo."""
    if not 0 < (action_id := request.args.get("did", 0, type=int)) < 2**31:
        return None
    own = history.steps(g.study.id).where(
        actions.c.id == action_id, actions.c.account_id == current_user.id
    )
    with db.read() as session:
        step = session.run(own).first()
        if step is None or step.undone:
            return None
        return history.told(session, step, visible(session), current_user.id)


@blueprint.app_template_global()
def has_second_coding() -> bool:
    with db.read() as session:
        return is_recoding(session, g.study.id, current_user.id)
