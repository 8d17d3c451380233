"""Double coding: the draw, the figures and adjudication."""

from flask import Blueprint, abort, flash, g, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user
from sqlmodel import select
from wtforms import SelectChoice

from app.accounts.access import requires
from app.accounts.models import Account, Membership, Role
from app.db.transactions import Session, db
from app.review.access import attempt
from app.review.forms import DrawForm
from app.review.models import recodings
from app.review.reliability import adjudication, comparison, drawing, second_coding
from app.review.reliability.effects import RecodedSample, differences, effects_on, recoded_samples
from app.review.settings import change_settings, settings_of
from app.review.workbench.cards import find_phrase
from app.web.forms import check_unchanged, reject
from app.web.paging import requested_page
from satura.errors import InputError
from satura.formats import counted

blueprint = Blueprint("reliability", __name__, url_prefix="/studies/<int:study_id>/reliability")

_DISAGREEMENTS_SHOWN = 50
_SAMPLES_ON_A_PAGE = 150


@blueprint.route("", methods=["GET", "POST"])
@requires(Role.RESEARCHER)
def index(study_id: int) -> ResponseReturnValue:
    with db.read() as session:
        form = DrawForm(obj=settings_of(session, study_id))
        team = select(Account).join(Membership).where(Membership.study_id == study_id)
        made = drawing.decisions_by_coder(session, study_id)
        # Whoever has coded least has the most phrases to draw from.
        members = sorted(
            session.exec(team), key=lambda each: (made.get(each.id, 0), each.id == current_user.id)
        )
    form.coder.choices = [SelectChoice(str(account.id), account.name) for account in members]
    if form.validate_on_submit() and _draw(form):
        return redirect(url_for(".index", study_id=study_id))
    blind = not _lift_the_blind(study_id)
    with db.read() as session:
        pairs = [] if blind else comparison.pairs_of(session, study_id, ~recodings.c.provisional)
        unsettled = adjudication.disagreements(session, study_id, pairs)
        people, model = comparison.people_and_model(session, study_id, pairs)
        return render_template(
            "review/reliability.html",
            form=form,
            blind=blind,
            progress=drawing.progress(session, study_id),
            by_response=people and comparison.by_response(people),
            with_model=model and comparison.by_response(model),
            by_phrase=people and comparison.by_phrase(people),
            unsettled=len(unsettled),
            disagreements=adjudication.rows_for(
                session, study_id, unsettled[:_DISAGREEMENTS_SHOWN]
            ),
        )


def _lift_the_blind(study_id: int) -> bool:
    """Make the second codings final before they are shown. False for a second coder at work."""
    with db.write(study_id) as session:
        if second_coding.is_recoding(session, study_id, current_user.id):
            return False
        drawing.make_final(session, study_id)
    return True


def _draw(form: DrawForm) -> bool:
    try:
        with db.read() as session:
            drawn = drawing.draw(session, g.study.id, form.coder.data, form.share.data or 1)
    except InputError as error:
        reject(form.share, error)
        return False
    with db.write(g.study.id) as session:
        drawing.assign(session, g.study.id, form.coder.data, drawn)
        change_settings(session, g.study.id, recoding_suggestions=form.recoding_suggestions.data)
    amount = counted(len(drawn), "phrase")
    flash(f"Drew {amount}. The coder finds them under “Second coding”.", "success")
    return True


@blueprint.post("/cancel")
@requires(Role.RESEARCHER)
def cancel(study_id: int) -> ResponseReturnValue:
    def drop(session: Session) -> None:
        drawn = drawing.progress(session, study_id).drawn
        check_unchanged("drawn", drawn, "changed the draw")
        drawing.cancel(session, study_id)

    attempt(drop)
    return redirect(url_for(".index", study_id=study_id))


@blueprint.post("/<int:phrase_id>/<int:decision_id>/<any(first, second):side>")
@requires(Role.RESEARCHER)
def adjudicate(study_id: int, phrase_id: int, decision_id: int, side: str) -> ResponseReturnValue:
    with db.read() as session:
        if find_phrase(session, study_id, phrase_id) is None:
            abort(404, "The study has no such phrase. Its author may have withdrawn.")
    if not _lift_the_blind(study_id):
        return redirect(url_for(".index", study_id=study_id))
    action_id = attempt(
        lambda session: adjudication.adjudicate(
            session, study_id, current_user.id, phrase_id, decision_id, side == "second"
        )
    )
    anchor = "disagreements" if action_id else None
    return redirect(url_for(".index", study_id=study_id, did=action_id, _anchor=anchor))


@blueprint.get("/effects")
@requires(Role.RESEARCHER)
def effects(study_id: int) -> ResponseReturnValue:
    if not _lift_the_blind(study_id):
        return redirect(url_for(".index", study_id=study_id))
    with db.read() as session:
        page = requested_page(session, recoded_samples(study_id), _SAMPLES_ON_A_PAGE)
        rows = effects_on(session, study_id, list(map(RecodedSample._make, page.rows)))
    return render_template("review/effects.html", page=page, rows=rows, gaps=differences(rows))
