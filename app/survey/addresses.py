"""The addresses of a participant's pages, and the signed parts of them."""

from urllib.parse import urlencode

from flask import current_app, request, url_for
from itsdangerous import BadData, URLSafeTimedSerializer

from app.recruiters.platforms import platform_of
from app.survey.visits import PREVIEW_LIFETIME, Arrival, Ticket, Visit


def own_url(who: Visit | Arrival, endpoint: str = "survey.step", **query: object) -> str:
    if isinstance(who, Arrival):
        platform = platform_of(who.protocol.recruiting)
        ids = {
            platform.id_parameter: who.ticket.external_id,
            platform.submission_parameter: who.ticket.submission_id,
            "place": who.ticket.place,
        }
        return entry_url(who.ticket, ids | query)
    ticket = who.ticket and _signer(f"ticket {who.token}").dumps(who.ticket)
    return _with_query(url_for(endpoint, token=who.token), {"t": ticket} | query)


def entry_url(ticket: Ticket, query: dict[str, object] | None = None) -> str:
    """The ticket's link, without its ids."""
    query = dict(query or {})
    if ticket.preview:
        # A preview's pages pass its signature on, so that using it does not prolong it.
        is_passed_on = request.endpoint in ("survey.enter", "survey.answer_entry")
        fresh = _signer(f"preview {ticket.link}").dumps(True)
        query["preview"] = request.args["preview"] if is_passed_on else fresh
    return _with_query(url_for("survey.enter", link=ticket.link), query)


def guest_ticket(token: str) -> Ticket | None:
    try:
        ticket = Ticket(*_signer(f"ticket {token}").loads(request.args.get("t", "")))
    except BadData:
        return None
    return None if ticket.preview else ticket


def may_preview(link: str) -> bool:
    lifetime = int(PREVIEW_LIFETIME.total_seconds())
    try:
        return _signer(f"preview {link}").loads(request.args["preview"], max_age=lifetime)
    except BadData:
        return False


def _signer(purpose: str) -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(current_app.config["SECRET_KEY"], salt=purpose)


def _with_query(url: str, query: dict[str, object]) -> str:
    given = urlencode({name: value for name, value in query.items() if value is not None})
    return f"{url}?{given}" if given else url
