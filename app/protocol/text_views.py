from flask import Blueprint, render_template, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user
from sqlmodel import col, select

from app.accounts.access import of_study, requires
from app.accounts.models import Role
from app.db.transactions import db
from app.protocol.catalogue import MAIN_TEXTS, SECTIONS, TEXTS
from app.protocol.forms import TextsForm
from app.protocol.languages import has_default_texts, language_names
from app.protocol.models import TextVersion
from app.protocol.services import protocol_of
from app.protocol.texts import fallback_texts, save_texts, untranslated
from app.studies.groups import groups_of
from app.studies.models import Group, Study
from app.studies.services import log_if_launched
from app.web.forms import form_session, saved

blueprint = Blueprint("texts", __name__, url_prefix="/studies/<int:study_id>/texts")


@blueprint.route("", methods=["GET", "POST"])
@blueprint.route("/groups/<int:group_id>", methods=["GET", "POST"])
@requires(Role.RESEARCHER)
def edit(study_id: int, group_id: int | None = None) -> ResponseReturnValue:
    with form_session(study_id) as session:
        study = session.get_one(Study, study_id)
        group = of_study(session, Group, group_id) if group_id else None
        protocol = protocol_of(session, study)
        texts = fallback_texts(protocol, group) | protocol.own(group_id)
        form = TextsForm(data=texts, language=study.language)
        if form.validate_on_submit():
            if save_texts(session, study_id, protocol, group, {k: form[k].data for k in TEXTS}):
                whose = f"the texts of the group “{group.name}”" if group else "the texts"
                log_if_launched(session, study, f"Changed {whose}.", current_user.id)
            message = "The texts are saved."
            if form.language.data != study.language:
                old, new = (
                    language_names().get(code, code)
                    for code in (study.language, form.language.data)
                )
                change = f"Changed the language from {old} to {new}."
                log_if_launched(session, study, change, current_user.id)
                study.language = form.language.data
                message = f"Saved, in {new}. Any wording of your own stays as you wrote it."
            return saved(session, message, url_for(".edit", study_id=study_id, group_id=group_id))
    seen = select(TextVersion).filter_by(study_id=study_id).order_by(col(TextVersion.id).desc())
    with db.read() as session:
        groups, versions = groups_of(session, study_id), session.exec(seen).all()
    return render_template(
        "protocol/texts.html",
        form=form,
        group=group,
        groups=groups,
        main=MAIN_TEXTS,
        sections=SECTIONS,
        has_defaults=has_default_texts((group and group.language) or study.language),
        untranslated=untranslated(protocol, group) if group else [],
        versions=versions,
    )
