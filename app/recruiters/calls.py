"""One call to a recruiter's API, and when to repeat it."""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cache
from typing import Any

import httpx

from app.db.columns import now

TIMEOUT_SECONDS = 15
# While a call is in flight, nobody else makes it. After a crash, this is how long that lasts.
LEASE = timedelta(minutes=5)
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 5, 3600
# Loading the certificates costs more than a call does.
_tls = cache(httpx.create_ssl_context)
_REFUSALS = (400, 402, 404, 409, 422)

# At INFO it logs each URL, and SONA's holds the token.
logging.getLogger("httpx").setLevel(logging.WARNING)


class CallFailed(Exception):
    """The message is for the researcher, and never holds a token."""

    def __init__(
        self, message: str, *, lasting: bool = False, retry_after: int = 0, status: int = 0
    ) -> None:
        super().__init__(message)
        self.lasting, self.retry_after, self.status = lasting, retry_after, status

    @property
    def is_refusal(self) -> bool:
        """The service understood this one request, and will not do what it asks."""
        return self.status in _REFUSALS

    def next_attempt(self, failures: int) -> datetime:
        wait = max(_FIRST_WAIT_SECONDS * 2 ** min(failures - 1, 20), self.retry_after)
        return now() + timedelta(seconds=min(wait, _LONGEST_WAIT_SECONDS))


def call(
    service: str,
    method: str,
    url: str,
    reason_in: Callable[[httpx.Response], str] = lambda _: "",
    **options: Any,
) -> httpx.Response:
    """`reason_in` reads from a refusal the service's own words for it."""
    try:
        response = httpx.request(method, url, timeout=TIMEOUT_SECONDS, verify=_tls(), **options)
    except httpx.TimeoutException:
        raise CallFailed(f"{service} did not answer in time.") from None
    except httpx.HTTPError:
        raise CallFailed(f"{service} could not be reached.") from None
    if response.is_success:
        return response
    status, wait = response.status_code, response.headers.get("Retry-After", "")
    problem = {
        401: "did not accept the token",
        403: "did not allow this with your token",
        404: "does not know this study",
        429: "asked for fewer requests",
    }.get(status, "answered with an error")
    reason = reason_in(response) if status in _REFUSALS and status != 404 else ""
    raise CallFailed(
        f"{service} refused: {reason}" if reason else f"{service} {problem} (HTTP {status}).",
        status=status,
        lasting=status in (401, 403, 404),
        retry_after=int(wait[:6]) if wait.isdecimal() else 0,
    )
