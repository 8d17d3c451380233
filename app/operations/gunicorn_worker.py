"""Gunicorn keeps the processes running, and Waitress serves the pages in each of them."""

import os
from typing import Any

from gunicorn import glogging
from gunicorn.workers import base

from app.operations.listener import create_server, is_answering, serve_a_moment


class Worker(base.Worker):
    """Gunicorn's own workers lose a thread to each client that sends or reads slowly."""

    def run(self) -> None:
        [listening] = self.sockets
        server = create_server(self.wsgi, listening.sock)
        while (self.alive or is_answering(server)) and os.getppid() == self.ppid:
            server.accepting = self.alive
            self.notify()
            serve_a_moment(server)


class Logger(glogging.Logger):
    """Leaves gunicorn's lines to Satura's own handler, which keeps URLs out of them."""

    def setup(self, cfg: Any) -> None:
        self.error_log.propagate = True
