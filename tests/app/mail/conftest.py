"""A mail server on loopback."""

import email
import email.policy
import socket

import pytest
from aiosmtpd.controller import Controller

from app.jobs.queue import celery


class Inbox(list):
    refusing = False

    async def handle_DATA(self, server, session, envelope):
        if self.refusing:
            return "451 Try later"
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@pytest.fixture
def mail_server(database):
    """Starts one, and names it in this process's settings. Returns its inbox."""
    started = []

    def start(url="smtp+plain://localhost", **options):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        inbox = Inbox()
        server = Controller(inbox, "127.0.0.1", port, ready_timeout=60, **options)
        server.start()
        started.append(server)
        named = {"smtp_url": f"{url}:{port}", "mail_from": "satura@example.org"}
        named["public_url"] = "https://norms.example.org"
        celery.conf.satura_settings = database.model_copy(update=named)
        return inbox

    yield start
    celery.conf.satura_settings = database
    for server in started:
        server.stop()
