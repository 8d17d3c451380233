"""The codebook's pages."""

from typing import Any

import sqlalchemy as sa
from flask import Blueprint, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user
from sqlmodel import select

from app.accounts.access import of_study, requires
from app.accounts.models import Role
from app.db.sorting import alphabetically, mentions
from app.db.transactions import Session, db
from app.review.access import attempt, visible
from app.review.codebook import changes as codebook
from app.review.codebook.duplicate_jobs import latest_search, start_search
from app.review.forms import CodeForm, MergeForm, SplitForm
from app.review.models import Action, Code, codes
from app.review.types.services import types_by_label
from app.web.forms import Form, form_session, reject
from app.web.paging import requested_page
from coding.normalise import fold
from satura.errors import InputError

blueprint = Blueprint("codebook", __name__, url_prefix="/studies/<int:study_id>/codebook")

_USES_ON_A_PAGE = 200


@blueprint.route("", methods=["GET", "POST"])
@requires(Role.CODER)
def index(study_id: int) -> ResponseReturnValue:
    form = CodeForm()
    if form.validate_on_submit():
        try:
            with db.write(study_id) as session:
                entered = form.label.data, form.definition.data
                return _to_codebook(codebook.add(session, study_id, current_user.id, *entered))
        except InputError as error:
            reject(form.label, error)
    with db.read() as session:
        page = requested_page(session, matching_codes(request.args.get("q", "")))
        usage = codebook.usage(session, [code.id for code in page.rows], visible(session))
        types = types_by_label(session, study_id)
    return render_template("review/codebook.html", types=types, form=form, page=page, usage=usage)


def matching_codes(typed: str) -> sa.Select[Any]:
    words = (
        mentions(codes.c.key, word) | mentions(codes.c.definition, word)
        for word in fold(typed).split()[:10]
    )
    own = sa.select(codes).where(codes.c.study_id == g.study.id, codes.c.key.is_not(None))
    return own.where(*words).order_by(*alphabetically(codes.c.key))


@blueprint.route("/duplicates", methods=["GET", "POST"])
@requires(Role.CODER)
def duplicates(study_id: int) -> ResponseReturnValue:
    if request.method == "POST":
        with db.write(study_id) as session:
            start_search(session, study_id, current_user.id)
        return redirect(url_for(".duplicates", study_id=study_id))
    with db.read() as session:
        job = latest_search(session, study_id)
        pairs = job.result.get("pairs", []) if job else []
        ids = [pair[side] for pair in pairs for side in ("first", "second")]
        listed = sa.select(codes).where(codes.c.id.in_(ids), ~codes.c.retired)
        found = {code.id: code for code in session.run(listed)}
        usage = codebook.usage(session, found, visible(session))
    pairs = [pair for pair in pairs if pair["first"] in found and pair["second"] in found]
    return render_template("review/duplicates.html", job=job, pairs=pairs, codes=found, usage=usage)


@blueprint.route("/<int:code_id>", methods=["GET", "POST"])
@requires(Role.CODER)
def code(study_id: int, code_id: int) -> ResponseReturnValue:
    sent = request.form.get("do", "")
    ticked = request.form.getlist("part", type=int)
    try:
        with form_session(study_id) as session:
            shown = of_study(session, Code, code_id)
            forms: dict[str, Form] = {
                "edit": CodeForm(request.form if sent == "edit" else None, obj=shown),
                "merge": MergeForm(request.form if sent == "merge" else None),
                "split": SplitForm(request.form if sent == "split" else None),
            }
            if sent in forms and shown.retired:
                flash("Nothing was saved, since this code has left the codebook.", "danger")
            elif sent in forms and forms[sent].validate_on_submit():
                return _to_codebook(_change(session, shown, forms[sent], ticked))
    except InputError as error:
        reject(next(iter(forms[sent])), error)
    with db.read() as session:
        shown = of_study(session, Code, code_id)
        page = requested_page(session, codebook.uses([code_id], visible(session)), _USES_ON_A_PAGE)
        used = codebook.in_use(session, shown)
    uses = list(map(codebook.Use._make, page.rows))
    return render_template(
        "review/code.html", code=shown, page=page, uses=uses, ticked=ticked, used=used, **forms
    )


def _change(session: Session, code: Code, form: Form, ticked: list[int]) -> Action | None:
    if isinstance(form, MergeForm):
        return codebook.merge(session, code, _labelled(session, form.into.data), current_user.id)
    if isinstance(form, SplitForm):
        return codebook.split(session, code, ticked, form.to.data, current_user.id)
    return codebook.edit(session, code, current_user.id, form.label.data, form.definition.data)


@blueprint.post("/<int:code_id>/merge/<int:into_id>")
@requires(Role.CODER)
def merge_duplicate(study_id: int, code_id: int, into_id: int) -> ResponseReturnValue:
    def merge(session: Session) -> Action:
        both = of_study(session, Code, code_id), of_study(session, Code, into_id)
        return codebook.merge(session, *both, current_user.id)

    return redirect(url_for(".duplicates", study_id=study_id, did=attempt(merge)))


@blueprint.post("/<int:code_id>/remove")
@requires(Role.CODER)
def remove(study_id: int, code_id: int) -> ResponseReturnValue:
    def remove_code(session: Session) -> Action:
        return codebook.remove(session, of_study(session, Code, code_id), current_user.id)

    return redirect(url_for(".index", study_id=study_id, did=attempt(remove_code)))


def _labelled(session: Session, label: str) -> Code:
    if found := session.exec(select(Code).filter_by(study_id=g.study.id, key=fold(label))).first():
        return found
    raise InputError(f"There is no code “{label}”. To change this code’s label, rename it.")


def _to_codebook(action: Action | None) -> ResponseReturnValue:
    return redirect(url_for(".index", study_id=g.study.id, did=action and action.id))
