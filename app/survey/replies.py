"""How a form is answered: with a redirect or, if the page's script sent it, with JSON.

No form's reply is a page that Back or a reload would have to send again.
"""

from http import HTTPStatus

from flask import jsonify, redirect, request
from flask.typing import ResponseReturnValue

from app.db.transactions import Session
from app.survey import browsers
from app.survey.addresses import own_url
from app.survey.visits import Visit


def from_script() -> bool:
    return request.headers.get("Accept") == "application/json"


def go_to(url: str) -> ResponseReturnValue:
    return jsonify(next=url) if from_script() else redirect(url, HTTPStatus.SEE_OTHER)


def next_url(session: Session, visit: Visit, endpoint: str = "survey.step", **query: object) -> str:
    return own_url(visit, endpoint, **query, once=browsers.key_for(session, visit))


def onward(
    session: Session, visit: Visit, endpoint: str = "survey.step", **query: object
) -> ResponseReturnValue:
    return go_to(next_url(session, visit, endpoint, **query))
