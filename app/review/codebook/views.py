"""The codebook's pages."""

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user
from sqlmodel import select
from wtforms import Field

from app.accounts.access import of_study, requires
from app.accounts.models import Role
from app.db.sorting import alphabetically
from app.db.transactions import Session, db
from app.review.access import visible
from app.review.codebook import changes as codebook
from app.review.codebook.duplicate_jobs import latest_search, start_search
from app.review.forms import CodeForm, MergeForm, SplitForm
from app.review.models import Action, Code, codes
from app.web.forms import reject
from app.web.paging import requested_page
from coding.normalise import fold
from satura.errors import InputError

blueprint = Blueprint("codebook", __name__, url_prefix="/studies/<int:study_id>/codebook")

_USES_ON_A_PAGE = 200


@blueprint.route("", methods=["GET", "POST"])
@requires(Role.CODER)
def index(study_id: int) -> ResponseReturnValue:
    form = CodeForm()

    def add(session: Session) -> Action:
        return codebook.add(
            session, study_id, current_user.id, form.label.data, form.definition.data
        )

    if form.validate_on_submit() and (done := _attempt(add, form.label)):
        return done
    with db.read() as session:
        page = requested_page(session, _matching(request.args.get("q", "")))
        usage = codebook.usage(session, [code.id for code in page.rows], visible(session))
    return render_template("review/codebook.html", form=form, page=page, usage=usage)


def _matching(typed: str) -> sa.Select[Any]:
    words = (
        codes.c.key.contains(word, autoescape=True)
        | codes.c.definition.icontains(word, autoescape=True)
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
        standing = sa.select(codes).where(codes.c.id.in_(ids), ~codes.c.retired)
        found = {code.id: code for code in session.run(standing)}
        usage = codebook.usage(session, found, visible(session))
    pairs = [pair for pair in pairs if pair["first"] in found and pair["second"] in found]
    return render_template("review/duplicates.html", job=job, pairs=pairs, codes=found, usage=usage)


@blueprint.route("/<int:code_id>", methods=["GET", "POST"])
@requires(Role.CODER)
def code(study_id: int, code_id: int) -> ResponseReturnValue:
    with db.read() as session:
        shown = of_study(session, Code, code_id)
    sent = request.form.get("do")

    def posted(name: str) -> Any:
        return request.form if sent == name else None

    edit, merge, split = (
        CodeForm(posted("edit"), obj=shown),
        MergeForm(posted("merge")),
        SplitForm(posted("split")),
    )
    ticked, account_id = request.form.getlist("decision", type=int), current_user.id

    def current(session: Session) -> Code:
        return of_study(session, Code, code_id)

    changes: dict[str | None, tuple[Any, Field, Callable[[Session], Action]]] = {
        "edit": (
            edit,
            edit.label,
            lambda s: codebook.edit(
                s, current(s), account_id, edit.label.data, edit.definition.data
            ),
        ),
        "merge": (
            merge,
            merge.into,
            lambda s: codebook.merge(s, current(s), _labelled(s, merge.into.data), account_id),
        ),
        "split": (
            split,
            split.to,
            lambda s: codebook.split(s, current(s), ticked, split.to.data, account_id),
        ),
    }
    if sent in changes:
        form, field, change = changes[sent]
        if form.validate_on_submit() and (done := _attempt(change, field)):
            return done
    with db.read() as session:
        page = requested_page(session, codebook.uses([code_id], visible(session)), _USES_ON_A_PAGE)
        used = codebook.in_use(session, shown)
    return render_template(
        "review/code.html",
        code=shown,
        edit=edit,
        merge=merge,
        split=split,
        page=page,
        ticked=ticked,
        used=used,
    )


@blueprint.post("/<int:code_id>/merge/<int:into_id>")
@requires(Role.CODER)
def merge_duplicate(study_id: int, code_id: int, into_id: int) -> ResponseReturnValue:
    with db.write(study_id) as session:
        both = of_study(session, Code, code_id), of_study(session, Code, into_id)
        action = codebook.merge(session, *both, current_user.id)
    return redirect(url_for(".duplicates", study_id=study_id, did=action.id))


@blueprint.post("/<int:code_id>/remove")
@requires(Role.CODER)
def remove(study_id: int, code_id: int) -> ResponseReturnValue:
    with db.write(study_id) as session:
        action = codebook.remove(session, of_study(session, Code, code_id), current_user.id)
    return redirect(url_for(".index", study_id=study_id, did=action.id))


def _labelled(session: Session, label: str) -> Code:
    if found := session.exec(select(Code).filter_by(study_id=g.study.id, key=fold(label))).first():
        return found
    raise InputError(f"There is no code “{label}”. To change this code’s label, rename it.")


def _attempt(change: Callable[[Session], Action], field: Field) -> ResponseReturnValue | None:
    """Make a change and go to the codebook, or else show beside the field what was wrong."""
    try:
        with db.write(g.study.id) as session:
            action = change(session)
    except InputError as error:
        reject(field, error)
        return None
    return redirect(url_for(".index", study_id=g.study.id, did=action.id))
