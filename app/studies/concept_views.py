import sqlalchemy as sa
from flask import Blueprint, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from app.accounts.access import of_study, requires
from app.accounts.models import Role
from app.db.sorting import alphabetically
from app.db.transactions import Session, db
from app.exchange.imports.concept_lists import apply_concept_list
from app.studies import services
from app.studies.forms import ConceptForm, ConceptListForm
from app.studies.models import Concept, Study, concepts
from app.web.forms import form_session, reject, saved
from app.web.paging import requested_page
from coding.normalise import tidy
from satura.errors import InputError
from satura.reading.concepts import ConceptEntry

blueprint = Blueprint("concepts", __name__, url_prefix="/studies/<int:study_id>/concepts")


@blueprint.route("", methods=["GET", "POST"])
@requires(Role.RESEARCHER)
def index(study_id: int) -> ResponseReturnValue:
    form = ConceptListForm()
    if form.validate_on_submit():
        try:
            with db.write(study_id) as session:
                outcome = apply_concept_list(session, g.study, form.entries, current_user.id)
        except InputError as error:
            reject(form.file if form.file.data else form.concepts, error)
        else:
            flash(outcome, "success")
            return redirect(url_for(".index", study_id=study_id))
    matching = services.concept_matches(request.args.get("q", ""))
    query = sa.select(concepts).filter_by(study_id=study_id).where(matching)
    with db.read() as session:
        page = requested_page(session, query.order_by(*alphabetically(concepts.c.key)))
    return render_template("studies/concepts.html", form=form, page=page)


@blueprint.route("/<int:concept_id>", methods=["GET", "POST"])
@requires(Role.RESEARCHER)
def edit(study_id: int, concept_id: int) -> ResponseReturnValue:
    try:
        with form_session(study_id) as session:
            study = session.get_one(Study, study_id)
            concept = of_study(session, Concept, concept_id)
            shown = services.has_been_shown(session, concept_id)
            form = ConceptForm(study.min_lists, obj=concept)
            if form.validate_on_submit():
                return _save(session, study, concept, form)
    except InputError as error:
        reject(form.name, error)
    return render_template("studies/concept.html", form=form, concept=concept, shown=shown)


def _save(
    session: Session, study: Study, concept: Concept, form: ConceptForm
) -> ResponseReturnValue:
    entry = ConceptEntry(*(tidy(form[name].data or "") for name in ("name", "hint", "category")))
    own_rule = {"target": form.target.data, "max_lists": form.max_lists.data}
    services.rename_concept(session, study, concept, entry, current_user.id)
    services.change_concept_rule(session, study, concept, own_rule, current_user.id)
    return saved(session, f"“{entry.label}” is saved.", url_for(".index", study_id=study.id))


@blueprint.post("/<int:concept_id>/remove")
@requires(Role.RESEARCHER)
def remove(study_id: int, concept_id: int) -> ResponseReturnValue:
    with db.write(study_id) as session:
        concept = of_study(session, Concept, concept_id)
        services.remove_concept(session, g.study, concept, current_user.id)
        return saved(
            session, f"“{concept.label}” is removed.", url_for(".index", study_id=study_id)
        )
