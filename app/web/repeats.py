"""Makes a staff form act once, however often a double click or a reload sends it.

Each form on a page carries a random value. The first request with that value is handled, and a
repeat is led to the page that the first one led to.
"""

import hashlib
import secrets
import time
from contextlib import suppress
from datetime import timedelta

import sqlalchemy as sa
from flask import Flask, Response, flash, g, redirect, request
from flask.typing import ResponseReturnValue
from flask_login import current_user

from app.db.columns import now
from app.db.transactions import db
from app.web.models import SentForm, sent_forms

_REMEMBERED_FOR = timedelta(days=1)
# A request that has not ended by then is taken to have died with its process.
_ABANDONED_AFTER = timedelta(minutes=1)
_POLL_SECONDS = 0.1


def act_once(app: Flask) -> None:
    app.add_template_global(secrets.token_urlsafe, "random_token")
    app.before_request(_answer_repeat)
    app.after_request(_record_outcome)


def _answer_repeat() -> ResponseReturnValue | None:
    if request.method != "POST" or "once" not in request.form or not current_user.is_authenticated:
        return None
    # With its values, since a form that was stopped and corrected is not a repeat.
    files = [file.filename for _, file in request.files.items(multi=True)]
    contents = (request.path, list(request.form.items(multi=True)), files)
    key = hashlib.sha256(ascii(contents).encode()).hexdigest()
    while earlier := _claim(key):
        if earlier.location:
            flash("The form was sent twice, and has acted once.", "info")
            return redirect(earlier.location)
        time.sleep(_POLL_SECONDS)
    g.sent_form = key
    return None


def _claim(key: str) -> SentForm | None:
    """Record that this request handles the form, or else return the earlier request's record."""
    abandoned = sent_forms.c.location.is_(None) & (sent_forms.c.at < now() - _ABANDONED_AFTER)
    forgotten = sent_forms.c.at < now() - _REMEMBERED_FOR
    with db.write() as session:
        session.run(sent_forms.delete().where(abandoned | forgotten))
        earlier = session.get(SentForm, key)
        if earlier is None:
            session.add(SentForm(key=key))
        return earlier


def _record_outcome(response: Response) -> Response:
    """A form that acted always redirects. One that was refused may be sent again."""
    if key := g.pop("sent_form", None):
        acted = sent_forms.update().values(location=response.location)
        outcome = acted if response.location else sent_forms.delete()
        # A failure here must not hide the answer from someone whose change is saved.
        with suppress(sa.exc.DBAPIError), db.write() as session:
            session.run(outcome.where(sent_forms.c.key == key))
    return response
