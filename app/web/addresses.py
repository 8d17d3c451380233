"""The address at which people reach the server, and the address they come from."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, abort, current_app, request, url_for
from werkzeug.middleware.proxy_fix import ProxyFix
from werkzeug.routing import IntegerConverter, Map

from app.settings import Settings

_LARGEST_ID = 2**31 - 1
_LOCAL_HOST = re.compile(r"(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])(:\d+)?", re.IGNORECASE)


class IdConverter(IntegerConverter):
    """A number in a URL that no column could hold names nothing."""

    regex = "[0-9]{1,10}"

    def __init__(self, map: Map, **options: Any) -> None:
        options.setdefault("max", _LARGEST_ID)
        super().__init__(map, **options)


class _AtPublicUrl:
    """Scheme, host and prefix come from the setting, so no header can forge or lose them."""

    def __init__(self, app: Flask, public_url: str) -> None:
        self._next: WSGIApplication = app.wsgi_app
        self._routes = app.url_map
        self._url = urlsplit(public_url)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        prefix, path = self._url.path, environ["PATH_INFO"]
        # Some proxies remove the prefix and some leave it.
        has_prefix = prefix and f"{path}/".startswith(f"{prefix}/")
        if has_prefix and not self._routes.bind("").test(path, environ["REQUEST_METHOD"]):
            environ["PATH_INFO"] = path.removeprefix(prefix) or "/"
        environ["wsgi.url_scheme"] = self._url.scheme
        environ.update(HTTP_HOST=self._url.netloc.lower(), SCRIPT_NAME=prefix)
        return self._next(environ, start_response)


def locate(app: Flask, settings: Settings, *, only_local: bool) -> None:
    app.url_map.converters["int"] = IdConverter
    app.before_request(_refuse_nul)
    if settings.public_url:
        app.config.update(
            SESSION_COOKIE_SECURE=settings.is_https,
            SESSION_COOKIE_PATH=urlsplit(settings.public_url).path or "/",
        )
        app.wsgi_app = _AtPublicUrl(app, settings.public_url)  # type: ignore[method-assign]
    elif only_local:
        app.before_request(_refuse_other_hosts)
    if settings.trusted_proxies:
        app.wsgi_app = ProxyFix(  # type: ignore[method-assign]
            app.wsgi_app, x_for=settings.trusted_proxies, x_proto=0
        )


def _refuse_nul() -> None:
    """PostgreSQL cannot compare text that holds one."""
    if "\0" in request.path:
        abort(404)


def _refuse_other_hosts() -> None:
    """An unannounced proxy would get insecure cookies, and one rate limit for all its visitors."""
    if not _LOCAL_HOST.fullmatch(request.host):
        abort(
            400,
            "This server does not know that it is reached at this address. "
            "Its operator needs to set SATURA_PUBLIC_URL and start it again.",
        )


def public_url_for(endpoint: str, **values: object) -> str:
    """A whole URL at the server's public address, for links that are handed to other people."""
    path = url_for(endpoint, **values).removeprefix(request.script_root)  # type: ignore[arg-type]
    root = current_app.config["SETTINGS"].public_url or request.url_root
    return root.rstrip("/") + path
