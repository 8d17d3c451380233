"""Responses that a browser saves as a file."""

import mimetypes
from collections.abc import Iterable

from flask import Response
from werkzeug.utils import secure_filename


def download(content: bytes | Iterable[bytes] | Iterable[str], filename: str) -> Response:
    """The content may be a generator, which is streamed. The name may hold users' text."""
    mimetype = mimetypes.guess_type(filename)[0] or "application/octet-stream"
    response = Response(content, mimetype=mimetype)
    response.headers.set("Content-Disposition", "attachment", filename=secure_filename(filename))
    return response
