from typing import Any

from flask import Blueprint, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user
from sqlmodel import col, select

from app.accounts import password_links, services
from app.accounts.access import Audience, of_study, requires
from app.accounts.forms import ROLE_CHOICES, RoleForm
from app.accounts.models import Account, Invitation, Membership, Role
from app.db.columns import now
from app.db.transactions import db
from satura.errors import InputError

blueprint = Blueprint("team", __name__)

# The coders of a restored archive have accounts that nobody can sign in to.
_PEOPLE = select(Account).where(Account.password_hash != "")


@blueprint.route("/studies/<int:study_id>/team", methods=["GET", "POST"])
@requires(Role.RESEARCHER)
def members(study_id: int) -> ResponseReturnValue:
    form, token = RoleForm(), None
    form.role.choices = [choice for choice in ROLE_CHOICES if g.role.includes(choice.value)]
    if form.validate_on_submit():
        with db.write() as session:
            token = services.invite(session, form.role.data, study_id)
    with db.read() as session:
        team = select(Membership, Account).join(Account).where(Membership.study_id == study_id)
        unused = (
            select(Invitation).filter_by(study_id=study_id).where(Invitation.expires_at > now())
        )
        return render_template(
            "accounts/team.html",
            form=form,
            token=token,
            team=session.exec(team.order_by(Account.name)).all(),
            invitations=session.exec(unused.order_by(col(Invitation.id))).all(),
            days=services.INVITATION_DAYS,
        )


@blueprint.post("/studies/<int:study_id>/team/<int:member_id>")
@requires(Role.OWNER)
def change_role(study_id: int, member_id: int) -> ResponseReturnValue:
    form = RoleForm()
    role = None if "remove" in request.form else form.role.data if form.validate() else abort(400)
    try:
        with db.write(study_id) as session:
            services.change_role(session, of_study(session, Membership, member_id), role)
    except InputError as error:
        flash(str(error), "danger")
    return redirect(url_for(".members", study_id=study_id))


@blueprint.post("/studies/<int:study_id>/invitations/<int:invitation_id>/revoke")
@requires(Role.RESEARCHER)
def revoke(study_id: int, invitation_id: int) -> ResponseReturnValue:
    with db.write() as session:
        session.delete(of_study(session, Invitation, invitation_id))
    return redirect(url_for(".members", study_id=study_id))


@blueprint.route("/colleagues", methods=["GET", "POST"])
@requires(Audience.SERVER_OWNER)
def colleagues() -> ResponseReturnValue:
    token = None
    if request.method == "POST":
        with db.write() as session:
            token = services.invite(session, Role.RESEARCHER)
    return _colleagues_page(token=token, days=services.INVITATION_DAYS)


# Not for a study's owner: the link opens the account's other studies too.
@blueprint.post("/colleagues/<int:account_id>/password-link")
@requires(Audience.SERVER_OWNER)
def password_link(account_id: int) -> ResponseReturnValue:
    # One's own password changes only with the current one, even in a browser left signed in.
    other = _PEOPLE.where(Account.id == account_id, Account.id != current_user.id)
    with db.read() as session:
        account = session.exec(other).first() or abort(404)
    token = password_links.token_for(account)
    return _colleagues_page(forgetful=account, password_token=token, hours=password_links.HOURS)


def _colleagues_page(**link: Any) -> str:
    with db.read() as session:
        accounts = session.exec(_PEOPLE.order_by(Account.name)).all()
    return render_template("accounts/colleagues.html", accounts=accounts, **link)
