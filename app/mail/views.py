from flask import Blueprint, render_template, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from app.accounts.access import signed_in
from app.accounts.models import Account
from app.db.transactions import db
from app.mail import outbox
from app.mail.forms import MailForm
from app.web.forms import form_session, saved

blueprint = Blueprint("mail", __name__)


@blueprint.app_template_global()
def mail_trouble(study_id: int) -> str | None:
    with db.read() as session:
        return outbox.mail_trouble(session, study_id)


@blueprint.route("/account/e-mail", methods=["GET", "POST"])
@signed_in
def preferences() -> ResponseReturnValue:
    with form_session() as session:
        account = session.get_one(Account, current_user.id)
        form = MailForm(obj=account)
        if form.validate_on_submit():
            account.wants_mail = form.wants_mail.data
            return saved(session, "Your choice is saved.", url_for(".preferences"))
    return render_template("mail/preferences.html", form=form, can_send=outbox.can_send())
