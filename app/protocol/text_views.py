from flask import Blueprint, flash, g, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user
from sqlmodel import col, select

from app.accounts.access import of_study, requires
from app.accounts.models import Role
from app.db.transactions import db
from app.protocol.catalogue import MAIN_TEXTS, SECTIONS, TEXTS
from app.protocol.forms import LanguageForm, TextsForm
from app.protocol.languages import has_default_texts
from app.protocol.models import TextVersion
from app.protocol.services import log_if_launched, protocol_of
from app.protocol.texts import fallback_texts, save_texts, untranslated
from app.studies.groups import groups_of
from app.studies.models import Group, Study

blueprint = Blueprint("texts", __name__, url_prefix="/studies/<int:study_id>/texts")


@blueprint.route("", methods=["GET", "POST"])
@blueprint.route("/groups/<int:group_id>", methods=["GET", "POST"])
@requires(Role.RESEARCHER)
def edit(study_id: int, group_id: int | None = None) -> ResponseReturnValue:
    seen = select(TextVersion).filter_by(study_id=study_id).order_by(col(TextVersion.id).desc())
    with db.read() as session:
        group = of_study(session, Group, group_id) if group_id else None
        protocol, groups = protocol_of(session, g.study), groups_of(session, study_id)
        versions = session.exec(seen).all()
    form = TextsForm(data=fallback_texts(protocol, group) | protocol.own(group_id))
    if form.validate_on_submit():
        with db.write(study_id) as session:
            if save_texts(session, study_id, protocol, group, {k: form[k].data for k in TEXTS}):
                whose = f"the texts of the group “{group.name}”" if group else "the texts"
                log_if_launched(session, g.study, f"Changed {whose}.", current_user.id)
        flash("The texts are saved.", "success")
        return redirect(url_for(".edit", study_id=study_id, group_id=group_id))
    language = (group and group.language) or g.study.language
    return render_template(
        "protocol/texts.html",
        form=form,
        language_form=LanguageForm(formdata=None, obj=g.study),
        group=group,
        groups=groups,
        main=MAIN_TEXTS,
        sections=SECTIONS,
        has_defaults=has_default_texts(language),
        untranslated=untranslated(protocol, group) if group else [],
        versions=versions,
    )


@blueprint.post("/language")
@requires(Role.RESEARCHER)
def set_language(study_id: int) -> ResponseReturnValue:
    form = LanguageForm()
    if form.validate_on_submit():
        with db.write(study_id) as session:
            session.get_one(Study, study_id).language = form.language.data
            log_if_launched(session, g.study, "Changed the language.", current_user.id)
        flash("The language is saved. Any wording of your own stays as it was.", "success")
    else:
        flash("Choose a language from the list.", "danger")
    return redirect(url_for(".edit", study_id=study_id))
