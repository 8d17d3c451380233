"""A study's Team page."""

import flask
from flask import Blueprint, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user
from sqlmodel import select

from app.accounts import revocations, services, team
from app.accounts.access import of_study, requires
from app.accounts.forms import ROLE_CHOICES, RoleForm
from app.accounts.models import Account, Invitation, Membership, Role
from app.db.transactions import db
from app.web.forms import saved
from satura.errors import InputError

blueprint = Blueprint("team", __name__, url_prefix="/studies/<int:study_id>")


@blueprint.route("/team", methods=["GET", "POST"])
@requires(Role.RESEARCHER)
def members(study_id: int) -> ResponseReturnValue:
    form = RoleForm(role=request.args.get("role", Role.CODER))
    new_link = f"invitation to {study_id}"
    form.role.choices = [choice for choice in ROLE_CHOICES if g.role.includes(choice.value)]
    if form.validate_on_submit():
        with db.write() as session:
            token = services.invite(session, form.role.data, study_id, current_user.id)
        flask.session[new_link] = token
        # The menu beside the new link must still show its role.
        return redirect(url_for(".members", study_id=study_id, role=form.role.data))
    everyone = select(Membership, Account).join(Account).where(Membership.study_id == study_id)
    with db.read() as session:
        people = session.exec(everyone.order_by(Account.name)).all()
        return render_template(
            "accounts/team.html",
            form=form,
            token=flask.session.pop(new_link, None),
            team=people,
            own_links={each.id: str(team.links_lost(session, each, None)) for each, _ in people},
            names={account.id: account.name for _, account in people},
            invitations=team.unused_invitations(session, study_id),
            days=services.INVITATION_DAYS,
        )


@blueprint.post("/team/<int:member_id>")
@requires(Role.OWNER)
def change_role(study_id: int, member_id: int) -> ResponseReturnValue:
    try:
        # Server-wide, as accepting an invitation and removing a colleague are.
        with db.write() as session:
            member = of_study(session, Membership, member_id)
            form, removing = RoleForm(obj=member), "remove" in request.form
            if removing or form.validate():
                role = None if removing else form.role.data
                name = session.get_one(Account, member.account_id).name
                done = f"{name}’s role is {role}." if role else f"{name} is no longer on the team."
                if revoked := str(team.change_role(session, member, role)):
                    done += f" That revoked {revoked}."
                return saved(session, done, _team_url())
    except InputError as error:
        flash(str(error), "danger")
    return redirect(_team_url())


@blueprint.post("/invitations/<int:invitation_id>/revoke")
@requires(Role.RESEARCHER)
def revoke(study_id: int, invitation_id: int) -> ResponseReturnValue:
    with db.write() as session:
        revocations.revoke(session, of_study(session, Invitation, invitation_id))
        return saved(session, "The invitation is revoked.", _team_url())


def _team_url() -> str:
    return url_for(".members", study_id=g.study.id)
