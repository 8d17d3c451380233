"""One call to a recruiter's API, and when to repeat it."""

import logging
from datetime import datetime, timedelta
from typing import Any

import httpx

from app.db.columns import now

TIMEOUT_SECONDS = 15
# While a call is in flight, nobody else makes it. After a crash, this is how long that lasts.
LEASE = timedelta(minutes=5)
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 5, 3600

# At INFO it logs each URL, and SONA's holds the token.
logging.getLogger("httpx").setLevel(logging.WARNING)


class CallFailed(Exception):
    """The message is for the researcher, and never holds a token."""

    def __init__(self, message: str, *, lasting: bool = False, retry_after: int = 0) -> None:
        super().__init__(message)
        self.lasting, self.retry_after = lasting, retry_after

    def next_attempt(self, failures: int) -> datetime:
        wait = max(_FIRST_WAIT_SECONDS * 2 ** min(failures - 1, 20), self.retry_after)
        return now() + timedelta(seconds=min(wait, _LONGEST_WAIT_SECONDS))


def call(service: str, method: str, url: str, **options: Any) -> httpx.Response:
    try:
        response = httpx.request(method, url, timeout=TIMEOUT_SECONDS, **options)
    except httpx.TimeoutException:
        raise CallFailed(f"{service} did not answer in time.") from None
    except httpx.HTTPError:
        raise CallFailed(f"{service} could not be reached.") from None
    if response.is_success:
        return response
    status, wait = response.status_code, response.headers.get("Retry-After", "")
    problem = {
        401: "did not accept the token",
        403: "did not accept the token",
        404: "does not know this study",
        429: "asked for fewer requests",
    }.get(status, "answered with an error")
    raise CallFailed(
        f"{service} {problem} (HTTP {status}).",
        lasting=status in (401, 403, 404),
        retry_after=int(wait[:6]) if wait.isdecimal() else 0,
    )
