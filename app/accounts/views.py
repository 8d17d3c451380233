import re

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user, login_user, logout_user
from sqlmodel import select

from app.accounts import password_links, services
from app.accounts.access import SignedIn, public, signed_in
from app.accounts.forms import ChangePasswordForm, JoinForm, NewPasswordForm, SignInForm
from app.accounts.models import Account, Invitation, Membership
from app.db.transactions import Session, db
from app.retractions.ledger import record
from app.retractions.models import RetractionKind
from app.studies.models import Study
from app.web.extensions import limiter
from app.web.forms import reject
from satura.errors import InputError

blueprint = Blueprint("accounts", __name__)

_LOCAL_PATH = re.compile(r"/(?!/)[\w\-./?=&%+]*", re.ASCII)
_SPENT = "This link has been used or has expired. Ask for a new one."
_TOO_MANY = "Too many failed attempts. Wait a quarter of an hour and try again."


def _attempted_email() -> str:
    # With the address, so that a stranger's guesses cannot lock the account's owner out.
    return f"{request.remote_addr} {request.form.get('email', '').strip().casefold()[:254]}"


def _failed(response: ResponseReturnValue) -> bool:
    return getattr(response, "status_code", None) == 200


@blueprint.route("/sign-in", methods=["GET", "POST"])
@public
@limiter.limit(
    "10/15 minutes",
    key_func=_attempted_email,
    methods=["POST"],
    deduct_when=_failed,
    error_message=_TOO_MANY,
)
@limiter.limit("100/15 minutes", methods=["POST"], deduct_when=_failed, error_message=_TOO_MANY)
def sign_in() -> ResponseReturnValue:
    form = SignInForm()
    if form.validate_on_submit():
        if account := services.authenticate(form.email.data, form.password.data):
            login_user(SignedIn(account))
            wanted = request.args.get("next", "")
            return redirect(wanted if _LOCAL_PATH.fullmatch(wanted) else url_for("studies.index"))
        reject(form.password, "The address or the password is wrong.")
    return render_template("accounts/sign_in.html", form=form)


@blueprint.post("/sign-out")
@signed_in
def sign_out() -> ResponseReturnValue:
    with db.write() as session:
        record(session, RetractionKind.SIGN_IN, subject=current_user.revocation())
    logout_user()
    return redirect(url_for(".sign_in"))


def _invitation(session: Session, token: str) -> Invitation:
    return services.find_invitation(session, token) or abort(410, _SPENT)


@blueprint.route("/join/<token>", methods=["GET", "POST"])
@public
def join(token: str) -> ResponseReturnValue:
    with db.read() as session:
        invitation = _invitation(session, token)
        study = session.get(Study, invitation.study_id) if invitation.study_id else None
        if current_user.is_authenticated and not services.gains_from(
            session, invitation, current_user.account
        ):
            return render_template(
                "accounts/own_invitation.html", invitation=invitation, study=study, token=token
            )
    form = JoinForm()
    if request.method == "POST" and (account := _joining_account(form)):
        try:
            with db.write() as session:
                account = services.accept(session, _invitation(session, token), account)
        except InputError as error:
            reject(form.email, error)
        else:
            login_user(SignedIn(account))
            return redirect(_first_page(account, invitation))
    return render_template("accounts/join.html", form=form, invitation=invitation, study=study)


def _first_page(account: Account, invitation: Invitation) -> str:
    with db.read() as session:
        theirs = session.exec(select(Membership.study_id).filter_by(account_id=account.id)).all()
    study_id = invitation.study_id or (theirs[0] if len(theirs) == 1 else None)
    return url_for("studies.home", study_id=study_id) if study_id else url_for("studies.index")


def _joining_account(form: JoinForm) -> Account | None:
    if current_user.is_authenticated:
        return current_user.account
    if form.validate():
        return services.new_account(form.email.data, form.name.data, form.password.data)
    return None


@blueprint.route("/account", methods=["GET", "POST"])
@signed_in
@limiter.limit(
    "10/15 minutes",
    key_func=lambda: str(current_user.id),
    methods=["POST"],
    deduct_when=_failed,
    error_message=_TOO_MANY,
)
def change_password() -> ResponseReturnValue:
    form = ChangePasswordForm()
    if form.validate_on_submit():
        if services.authenticate(current_user.account.email, form.current.data):
            return _replace_password(current_user.id, form.password.data)
        reject(form.current, "This is not your current password.")
    return render_template("accounts/password.html", form=form)


@blueprint.route("/new-password/<token>", methods=["GET", "POST"])
@public
def new_password(token: str) -> ResponseReturnValue:
    with db.read() as session:
        account = password_links.account_of(session, token) or abort(410, _SPENT)
    form = NewPasswordForm()
    if form.validate_on_submit():
        return _replace_password(account.id, form.password.data)
    return render_template("accounts/new_password.html", form=form, account=account)


def _replace_password(account_id: int, password: str) -> ResponseReturnValue:
    login_user(SignedIn(services.set_password(account_id, password)))
    flash("Your password is changed, and other browsers are signed out.", "success")
    return redirect(url_for("studies.index"))
