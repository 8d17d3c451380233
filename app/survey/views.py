"""The participant's pages. The token in the URL is their only credential, so no cookie is set."""

import hmac

from flask import Blueprint, abort, current_app, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from itsdangerous import BadData, URLSafeTimedSerializer
from limits import RateLimitItemPerMinute
from werkzeug.exceptions import NotFound

from app.accounts.access import Audience, of_study, public, requires
from app.accounts.models import Role
from app.db.columns import now
from app.db.transactions import Session, db
from app.protocol.languages import TRANSLATED
from app.protocol.models import Allocation, Preset
from app.protocol.services import protocol_of
from app.protocol.wording import Wording
from app.recruiters.platforms import ids_in
from app.studies.groups import groups_of
from app.studies.models import Group
from app.survey import pages, steps, withdrawal
from app.survey.admission import INVALID_LINK, new_token
from app.survey.journey import leave_station
from app.survey.models import Progress
from app.survey.visits import PREVIEW_LIFETIME, Arrival, Ticket, Visit, identify, study_behind
from app.web.extensions import csrf, limiter, within_rate

blueprint = Blueprint("survey", __name__)
csrf.exempt(blueprint)
# Enrolment has a limit of its own, and looking for others would slow every page.
limiter.request_filter(lambda: request.blueprint == blueprint.name)


@blueprint.get("/s/<link>")
@public
def enter(link: str) -> ResponseReturnValue:
    with db.read() as session:
        study = (link.isprintable() and study_behind(session, link)) or abort(404)
        recruiting = protocol_of(session, study).recruiting
    return _to_personal_url(Ticket(link, *ids_in(recruiting, request.args)))


@blueprint.get("/studies/<int:study_id>/preview")
@requires(Role.RESEARCHER)
def preview(study_id: int) -> ResponseReturnValue:
    link = g.study.link_token
    if group_id := request.args.get("group", type=int):
        with db.read() as session:
            link = of_study(session, Group, group_id).link_token
    return _to_personal_url(Ticket(link, preview=True))


@blueprint.get("/p/<token>")
@public
def step(token: str) -> ResponseReturnValue:
    while True:
        with db.read() as session:
            who = _identify(session, token)
            if page := pages.current_page(session, who):
                return page
        with db.write(who.study.id) as session:
            if isinstance(who := _identify(session, token), Visit):
                steps.catch_up(session, who)


@blueprint.post("/p/<token>")
@requires(Audience.PUBLIC, max_bytes=1 << 20)
def take_step(token: str) -> ResponseReturnValue:
    # Read in full before any lock is held, since the sender may be slow.
    consenting = request.form.get("step") == "consent"
    with db.read() as session:
        who = _identify(session, token)
        if consenting and isinstance(who, Arrival) and not _may_enrol():
            return pages.ending_page(session, who, "busy"), 429, {"Retry-After": "60"}
    with db.write(who.study.id) as session:
        return steps.take(session, _identify(session, token))


@blueprint.route("/p/<token>/withdraw", methods=["GET", "POST"])
@public
def withdraw(token: str) -> ResponseReturnValue:
    with db.read() as session:
        visit = _owner(session, token)
    if request.method == "POST":
        withdrawal.withdraw(visit.study.id, visit.participant.id)
    elif visit.participant.progress != Progress.WITHDRAWN:
        return pages.render("withdraw", visit)
    return steps.onward(visit)


@blueprint.post("/p/<token>/next-participant")
@public
def next_participant(token: str) -> ResponseReturnValue:
    with db.read() as session:
        visit = _owner(session, token)
    with db.write(visit.study.id) as session:
        leave_station(session, visit)
        link = visit.study.link_token
        if visit.protocol.options.allocation == Allocation.LINK:
            groups = groups_of(session, visit.study.id)
            link = next(each.link_token for each in groups if each.id == visit.participant.group_id)
    return _to_personal_url(Ticket(link, preview=visit.preview))


@blueprint.errorhandler(NotFound)
def unknown_link(_error: NotFound) -> ResponseReturnValue:
    language = request.accept_languages.best_match(["en", *TRANSLATED], "en")
    say = Wording(language, Preset.PROPERTIES, {})
    return render_template("survey/ending.html", say=say, ending=INVALID_LINK), 404


def _signer(token: str) -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(current_app.config["SECRET_KEY"], salt=f"ticket {token}")


def _to_personal_url(ticket: Ticket) -> ResponseReturnValue:
    token = new_token()
    return redirect(url_for(".step", token=token, t=_signer(token).dumps(ticket)), 303)


def _ticket(token: str) -> Ticket | None:
    if "t" not in request.args:
        return None
    try:
        values, signed_at = _signer(token).loads(request.args["t"], return_timestamp=True)
    except BadData:
        return None
    ticket = Ticket(*values)
    return None if ticket.preview and now() - signed_at > PREVIEW_LIFETIME else ticket


def _identify(session: Session, token: str) -> Visit | Arrival:
    who = identify(session, token, _ticket(token)) if token.isprintable() else None
    return who or abort(404)


def _owner(session: Session, token: str) -> Visit:
    who = _identify(session, token)
    return who if isinstance(who, Visit) and who.is_owner else abort(404)


def _may_enrol() -> bool:
    """Counts each address's enrolments for a minute, under a keyed digest of it."""
    config = current_app.config
    address = (request.remote_addr or "").encode()
    digest = hmac.new(config["SECRET_KEY"].encode(), address, "sha256").hexdigest()
    rate = RateLimitItemPerMinute(config["SETTINGS"].enrolments_per_minute)
    return within_rate(rate, "enrol", digest)
