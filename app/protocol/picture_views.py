import sqlalchemy as sa
from flask import Blueprint, Response, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from app.accounts.access import of_study, public, requires
from app.accounts.models import Role
from app.db.transactions import db
from app.protocol.models import pictures
from app.protocol.pictures import MAX_ALT_LENGTH, MAX_PICTURE_BYTES, add_picture
from app.protocol.services import log_if_launched
from app.studies.models import Concept, concepts
from app.web.paging import requested_page
from coding.normalise import tidy
from satura.errors import InputError
from satura.formats import counted

blueprint = Blueprint("pictures", __name__)


@blueprint.get("/pictures/<slug>")
@public
def show(slug: str) -> ResponseReturnValue:
    named = sa.select(*pictures.c["content", "media_type"]).filter_by(slug=slug)
    with db.read() as session:
        content, media_type = (slug.isprintable() and session.run(named).first()) or abort(404)
    return Response(
        content, mimetype=media_type, headers={"Cache-Control": "private, max-age=86400"}
    )


@blueprint.route("/studies/<int:study_id>/pictures", methods=["GET", "POST"])
@requires(Role.RESEARCHER, max_bytes=200 << 20)
def index(study_id: int) -> ResponseReturnValue:
    problems = _upload() if request.method == "POST" else []
    if request.method == "POST" and not problems:
        return redirect(url_for(".index", study_id=study_id))
    listed = (
        sa.select(*pictures.c["slug", "alt", "concept_id"], concepts.c.label)
        .select_from(pictures.join(concepts))
        .where(concepts.c.study_id == study_id)
        .order_by(concepts.c.id)
    )
    with db.read() as session:
        page = requested_page(session, listed)
    return render_template(
        "protocol/pictures.html", page=page, problems=problems, max_alt_length=MAX_ALT_LENGTH
    )


def _upload() -> list[str]:
    files = [file for file in request.files.getlist("files") if file.filename]
    problems = []
    for file in files:
        content = file.read(MAX_PICTURE_BYTES + 1)
        try:
            with db.write(g.study.id) as session:
                add_picture(session, g.study.id, file.filename or "", content)
        except InputError as error:
            problems.append(str(error))
    if added := len(files) - len(problems):
        message = f"Added {counted(added, 'picture')}."
        flash(message, "success")
        with db.write(g.study.id) as session:
            log_if_launched(session, g.study, message, current_user.id)
    return problems if files else ["Choose at least one file."]


@blueprint.post("/studies/<int:study_id>/pictures/<int:concept_id>")
@requires(Role.RESEARCHER)
def change(study_id: int, concept_id: int) -> ResponseReturnValue:
    alt = tidy(request.form.get("alt", "").replace("\0", ""))
    with db.write(study_id) as session:
        concept = of_study(session, Concept, concept_id)
        if "remove" in request.form:
            session.run(pictures.delete().filter_by(concept_id=concept_id))
            removed = f"Removed the picture of “{concept.label}”."
            log_if_launched(session, g.study, removed, current_user.id)
        elif 0 < len(alt) <= MAX_ALT_LENGTH:
            session.run(pictures.update().filter_by(concept_id=concept_id).values(alt=alt))
            flash(f"The alternative text of “{concept.label}” is saved.", "success")
        else:
            flash(f"An alternative text has from 1 to {MAX_ALT_LENGTH} characters.", "danger")
    return redirect(url_for(".index", study_id=study_id, page=request.args.get("page", type=int)))
