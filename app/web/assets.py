"""Lets browsers keep styles and scripts for good, by giving each version its own URL."""

import hashlib
from importlib.metadata import version
from pathlib import Path
from typing import Any

from flask import Flask, Response, request


def cache_assets(app: Flask) -> None:
    digest = hashlib.sha256(version("bootstrap-flask").encode())
    for owner in (app, app.blueprints["report"]):
        for file in sorted(Path(owner.static_folder or "").rglob("*.*")):
            digest.update(file.read_bytes())
    current = digest.hexdigest()[:10]

    @app.url_defaults
    def add_version(endpoint: str, values: dict[str, Any]) -> None:
        if endpoint.rpartition(".")[2] == "static":
            values["v"] = current

    @app.after_request
    def allow_caching(response: Response) -> Response:
        # A module that another imports has no version in its URL, and is revalidated instead.
        is_asset = (request.endpoint or "").rpartition(".")[2] == "static"
        if is_asset and response.status_code == 200 and request.args.get("v") == current:
            response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
        return response
