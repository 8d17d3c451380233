"""The pages on which a study chooses its scheme of types, and coders give each code one."""

from typing import Any

import sqlalchemy as sa
from flask import Blueprint, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from app.accounts.access import requires
from app.accounts.models import Role
from app.db.transactions import Session, db
from app.review.access import visible
from app.review.codebook.changes import usage
from app.review.codebook.views import matching_codes
from app.review.models import codes
from app.review.types import services as types
from app.review.types.forms import scheme_form
from app.review.types.models import typed_codes
from app.studies.services import log_change
from app.web.forms import form_session, reject, saved
from app.web.paging import requested_page, url_with
from coding.code_types import suggest_types
from satura.errors import InputError
from satura.formats import counted, named

blueprint = Blueprint("code_types", __name__, url_prefix="/studies/<int:study_id>/codebook/types")

_ALL = "all"
# Suggestions are learnt anew for each page, from this many of the latest typed codes.
_MOST_EXAMPLES = 2000


@blueprint.get("")
@requires(Role.CODER)
def index(study_id: int) -> ResponseReturnValue:
    with db.read() as session:
        scheme, counts = types.scheme_of(session, study_id), types.codes_per_type(session, study_id)
        page = requested_page(session, _shown(scheme))
        used = usage(session, [code.id for code in page.rows], visible(session))
        untyped = [code for code in page.rows if code.code_type_id is None]
        examples = _examples(session) if untyped else {}
        matches = session.run(sa.select(sa.func.count()).select_from(_shown(scheme).subquery()))
        total = matches.scalar_one()
    guesses = suggest_types(examples, [code.label for code in untyped])
    return render_template(
        "review/types.html",
        scheme=scheme,
        schemes=types.SCHEMES,
        counts=counts,
        page=page,
        total=total,
        usage=used,
        suggested={code.id: guess for code, guess in zip(untyped, guesses, strict=True) if guess},
    )


def _shown(scheme: dict[int, str]) -> sa.Select[Any]:
    """The codes that match the search and the filter: by default, those with no type."""
    kind, chosen = typed_codes.c.code_type_id, request.args.get("type")
    query = matching_codes(request.args.get("q", "")).outerjoin(typed_codes).add_columns(kind)
    if chosen == _ALL:
        return query
    return query.where(kind == {str(id_): id_ for id_ in scheme}.get(chosen or ""))


def _examples(session: Session) -> dict[str, int]:
    typed = sa.select(codes.c.label, typed_codes.c.code_type_id).join_from(codes, typed_codes)
    typed = typed.where(codes.c.study_id == g.study.id, ~codes.c.retired)
    return dict(session.run(typed.order_by(typed_codes.c.id.desc()).limit(_MOST_EXAMPLES)).all())


@blueprint.post("")
@requires(Role.CODER)
def save(study_id: int) -> ResponseReturnValue:
    """Store the types that were changed on the page, unless someone else changed them first."""
    with db.write(study_id) as session:
        scheme = types.scheme_of(session, study_id)
        choices: dict[str, int | None] = {"": None} | {str(id_): id_ for id_ in scheme}
        changes = _changes(session, scheme)
        stored = types.type_ids(session, [code.id for code in changes])
        chosen, contested, gone = {}, [], []
        for code, (shown, wanted) in changes.items():
            if wanted not in choices:
                gone.append(code.label)
            elif str(stored.get(code.id, "")) not in (shown, wanted):
                contested.append(code.label)
            else:
                chosen[code.id] = choices[wanted]
        types.set_types(session, chosen)
    if chosen or not (contested or gone):
        flash(
            f"Saved the type of {counted(len(chosen), 'code')}."
            if chosen
            else "No type was changed.",
            "success",
        )
    for labels, cause in (
        (contested, "Someone changed the type of {} while your page was open. That is kept."),
        (gone, "The type that you chose for {} is no longer in the scheme."),
    ):
        if labels:
            flash(cause.format(named((f"“{label[:60]}”" for label in labels), 3)), "warning")
    return redirect(url_with())


def _changes(session: Session, scheme: dict[int, str]) -> dict[Any, tuple[str, str]]:
    """For each code's row, the type that the page showed and the one that was chosen."""
    form, do = request.form, request.form.get("do")
    listed = [int(id_) for id_ in form.getlist("code") if id_.isdecimal() and len(id_) < 10]
    rows = session.run(matching_codes("").where(codes.c.id.in_(listed[:1000]))).all()
    bulk, ticked, found = form.get("bulk", ""), set(form.getlist("tick")), {}
    if do == "matching":
        untyped = _shown(scheme).where(typed_codes.c.id.is_(None))
        rows = [*rows, *(row for row in session.run(untyped) if row.id not in listed)]
    for code in rows:
        shown = form.get(f"shown-{code.id}", "")
        wanted = form.get(f"type-{code.id}", shown)
        if do == "ticked" and str(code.id) in ticked:
            wanted = bulk
        elif do == "matching":
            wanted = wanted or bulk
        elif do == "suggested":
            wanted = wanted or form.get(f"suggested-{code.id}", "")
        if wanted != shown:
            found[code] = shown, wanted
    return found


@blueprint.route("/scheme", methods=["GET", "POST"])
@requires(Role.RESEARCHER)
def scheme(study_id: int) -> ResponseReturnValue:
    try:
        with form_session(study_id) as session:
            before = types.scheme_of(session, study_id)
            counts = types.codes_per_type(session, study_id)
            form = scheme_form(before, counts)
            if form.validate_on_submit():
                # A type that a colleague added meanwhile has no box on this page, and stays.
                boxes = form.name_fields.items()
                names = {i: f.data if f.name in request.form else before[i] for i, f in boxes}
                at_fault: Any = form.may_untype
                types.rename_types(session, study_id, names, may_untype=form.may_untype.data)
                at_fault = form.added
                lines = (form.added.data or "").splitlines()
                types.add_types(session, study_id, [line for line in lines if line.strip()])
                return _scheme_saved(session, before, "The scheme is saved.")
    except InputError as error:
        reject(at_fault, error)
    return render_template("review/scheme.html", form=form, schemes=types.SCHEMES)


@blueprint.post("/scheme/published")
@requires(Role.RESEARCHER)
def choose(study_id: int) -> ResponseReturnValue:
    names = types.SCHEMES.get(name := request.form.get("name", "")) or abort(400)
    try:
        with db.write(study_id) as session:
            before = types.scheme_of(session, study_id)
            staying = types.choose_scheme(session, study_id, names)
            kept = f" These stay, because codes have them: {named(staying, 5)}." * bool(staying)
            return _scheme_saved(session, before, f"The scheme is now that of {name}.{kept}")
    except InputError as error:
        flash(error.cause, "danger")
        return redirect(url_for(".scheme", study_id=study_id))


def _scheme_saved(session: Session, before: dict[int, str], message: str) -> ResponseReturnValue:
    if (after := types.scheme_of(session, g.study.id)) != before:
        change = f"Set the types of code to: {', '.join(after.values()) or 'none'}."
        log_change(session, g.study.id, change, current_user.id)
    return saved(session, message, url_for(".index", study_id=g.study.id))
