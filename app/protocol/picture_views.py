import sqlalchemy as sa
from flask import Blueprint, Response, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from app.accounts.access import of_study, public, requires
from app.accounts.models import Role
from app.db.transactions import db
from app.protocol.forms import PictureForm
from app.protocol.models import pictures
from app.protocol.pictures import MAX_ALT_LENGTH, MAX_PICTURE_BYTES, add_picture, media_type_of
from app.studies.models import Concept, concepts
from app.studies.services import log_if_launched
from app.web.forms import check_unchanged, saved
from app.web.paging import requested_page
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
        name, content = file.filename or "", file.read(MAX_PICTURE_BYTES + 1)
        try:
            media_type = media_type_of(name, content)
            with db.write(g.study.id) as session:
                add_picture(session, g.study.id, name, content, media_type)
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
    back = url_for(".index", study_id=study_id, page=request.args.get("page", type=int))
    with db.write(study_id) as session:
        label = of_study(session, Concept, concept_id).label
        own = sa.select(*pictures.c["slug", "alt"]).filter_by(concept_id=concept_id)
        picture = session.run(own).first()
        form = PictureForm(obj=picture)
        if picture is None:
            flash(f"The picture of “{label}” has already been removed.", "info")
        elif "remove" in request.form:
            check_unchanged("picture", picture.slug, f"replaced the picture of “{label}”")
            session.run(pictures.delete().filter_by(concept_id=concept_id))
            log_if_launched(session, g.study, f"Removed the picture of “{label}”.", current_user.id)
        elif form.validate():
            session.run(
                pictures.update().filter_by(concept_id=concept_id).values(alt=form.alt.data)
            )
            if any(form.changes()):
                changed = f"Changed the alternative text of “{label}”."
                log_if_launched(session, g.study, changed, current_user.id)
            return saved(session, f"The alternative text of “{label}” is saved.", back)
        else:
            flash(form.alt.errors[0], "danger")
    return redirect(back)
