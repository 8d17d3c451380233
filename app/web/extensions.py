"""The Flask extensions that features refer to. `app.web.factory` binds them to the application."""

from flask import current_app
from flask_limiter import Limiter
from flask_limiter.util import get_remote_address
from flask_wtf import CSRFProtect
from limits import RateLimitItem
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

csrf = CSRFProtect()
limiter = Limiter(get_remote_address)
_own_counts = FixedWindowRateLimiter(MemoryStorage())


def within_rate(rate: RateLimitItem, *key: str) -> bool:
    """Count one event. While the shared counts are out of reach, this process keeps its own."""
    try:
        return limiter.limiter.hit(rate, current_app.config["RATELIMIT_KEY_PREFIX"], *key)
    except Exception:
        return _own_counts.hit(rate, *key)
