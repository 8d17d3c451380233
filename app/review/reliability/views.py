"""Double coding: the draw, the figures and adjudication."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import sqlalchemy as sa
from flask import Blueprint, abort, flash, g, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user
from sqlmodel import select
from wtforms import SelectChoice

from app.accounts.access import requires
from app.accounts.models import Account, Membership, Role
from app.db.sorting import alphabetically
from app.db.transactions import db
from app.review.forms import DrawForm
from app.review.models import phrases, recodings
from app.review.reliability import adjudication, comparison, second_coding
from app.review.settings import change_settings, settings_of
from app.studies.models import concepts, groups, samples
from app.web.forms import reject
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
        made = second_coding.decisions_by_coder(session, study_id)
        # Whoever has coded least has the most phrases to draw from.
        members = sorted(
            session.exec(team), key=lambda each: (made.get(each.id, 0), each.id == current_user.id)
        )
    form.coder.choices = [SelectChoice(str(account.id), account.name) for account in members]
    if form.validate_on_submit() and _draw(form):
        return redirect(url_for(".index", study_id=study_id))
    with db.read() as session:
        blind = second_coding.is_recoding(session, study_id, current_user.id)
        pairs = [] if blind else comparison.pairs_of(session, study_id)
        drawn = sa.select(sa.func.count(), sa.func.count(recodings.c.action_id))
        total, done = session.run(drawn.where(recodings.c.study_id == study_id)).one()
        open_ = [pair for pair in pairs if pair.first != pair.second and not pair.settled]
        open_.sort(key=lambda pair: -len(pair.responses))
        return render_template(
            "review/reliability.html",
            form=form,
            blind=blind,
            total=total,
            done=done,
            by_response=pairs and comparison.by_response(pairs),
            by_phrase=pairs and comparison.by_phrase(pairs),
            unsettled=len(open_),
            disagreements=adjudication.in_words(session, open_[:_DISAGREEMENTS_SHOWN]),
        )


def _draw(form: DrawForm) -> bool:
    try:
        with db.read() as session:
            drawn = second_coding.draw(session, g.study.id, form.coder.data, form.share.data or 1)
    except InputError as error:
        reject(form.share, error)
        return False
    with db.write(g.study.id) as session:
        second_coding.assign(session, g.study.id, form.coder.data, drawn)
        change_settings(session, g.study.id, recoding_suggestions=form.recoding_suggestions.data)
    amount = counted(len(drawn), "phrase")
    flash(f"Drew {amount}. The coder finds them under “Second coding”.", "success")
    return True


@blueprint.post("/cancel")
@requires(Role.RESEARCHER)
def cancel(study_id: int) -> ResponseReturnValue:
    with db.write(study_id) as session:
        second_coding.cancel(session, study_id)
    return redirect(url_for(".index", study_id=study_id))


@blueprint.post("/<int:phrase_id>/<int:decision_id>/<any(first, second):side>")
@requires(Role.RESEARCHER)
def adjudicate(study_id: int, phrase_id: int, decision_id: int, side: str) -> ResponseReturnValue:
    with db.write(study_id) as session:
        pairs = comparison.pairs_of(session, study_id, recodings.c.phrase_id == phrase_id)
        pair = next(
            (each for each in pairs if each.first_decision_id == decision_id), None
        ) or abort(404)
        action_id = adjudication.adjudicate(
            session, study_id, current_user.id, pair, side == "second"
        )
    return redirect(url_for(".index", study_id=study_id, did=action_id, _anchor="disagreements"))


@blueprint.get("/effects")
@requires(Role.RESEARCHER)
def effects(study_id: int) -> ResponseReturnValue:
    with db.read() as session:
        if second_coding.is_recoding(session, study_id, current_user.id):
            return redirect(url_for(".index", study_id=study_id))
        page = requested_page(session, _samples_recoded(study_id), _SAMPLES_ON_A_PAGE)
        of_page = phrases.c.concept_id.in_({sample.concept_id for sample in page.rows})
        shown = recodings.c.phrase_id.in_(sa.select(phrases.c.id).where(of_page))
        twice = adjudication.pairs_by_sample(comparison.pairs_of(session, study_id, shown))
        rows = [
            (
                sample,
                len(twice[sample.id]),
                *adjudication.both_figures(session, sample.id, twice[sample.id]),
            )
            for sample in page.rows
            if sample.id in twice
        ]
    return render_template("review/effects.html", page=page, rows=rows, gaps=_gaps(rows))


def _samples_recoded(study_id: int) -> sa.Select[Any]:
    recoded = sa.select(phrases.c.concept_id).join(recodings)
    recoded = recoded.where(recodings.c.study_id == study_id, recodings.c.action_id.is_not(None))
    return (
        sa.select(*samples.c["id", "concept_id"], concepts.c.label, groups.c.name.label("group"))
        .select_from(samples.join(concepts).join(groups, groups.c.id == samples.c.group_id))
        .where(samples.c.concept_id.in_(recoded))
        .order_by(*alphabetically(concepts.c.key), *alphabetically(groups.c.key))
    )


def _gaps(rows: Sequence[Any]) -> dict[str, tuple[float, float]]:
    """For each figure, the mean of second minus first, and the difference furthest from 0."""
    found = {}
    for at, name in enumerate(("Coverage", "p(a)")):
        gaps = [b[at] - a[at] for *_, a, b in rows if a[at] is not None and b[at] is not None]
        if gaps:
            found[name] = fmean(gaps), max(gaps, key=abs)
    return found
