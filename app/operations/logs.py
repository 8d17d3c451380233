"""Log lines that say what failed and where, and never what anyone typed or their link."""

import logging
import sys
import threading
import traceback
from collections.abc import Iterator

from flask import request

logger = logging.getLogger(__name__)


class DiscreetFormatter(logging.Formatter):
    """Shows an exception's kind, code and place. Its message may quote data, so it is left out."""

    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info[1] if record.exc_info else None
        ours = record.name.partition(".")[0] == "app"
        # Other packages describe a failure by its URL or by the exception's message.
        message = record.getMessage() if ours or error is None else "Failed."
        line = f"{self.formatTime(record)} {record.levelname} {record.name}: {message}"
        if error is None:
            return line
        kinds = " from ".join(map(_kind, _causes(error)))
        frames = traceback.extract_tb(error.__traceback__)
        places = [f"  {frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
        return "\n".join([f"{line} {kinds}", *places])


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _kind(error: BaseException) -> str:
    codes = (getattr(error, name, None) for name in ("sqlite_errorname", "sqlstate", "errno"))
    code = error.msg if isinstance(error, ImportError) else next(filter(None, codes), None)
    return f"{type(error).__module__}.{type(error).__name__}" + (f" ({code})" if code else "")


def configure_logging() -> None:
    """To standard error. Below WARNING other packages, such as httpx, log URLs."""
    handler = logging.StreamHandler()
    handler.setFormatter(DiscreetFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    # A log on a full disk would otherwise print the whole record with its own traceback.
    logging.raiseExceptions = False
    logging.getLogger("app").setLevel(logging.INFO)
    # A queue of requests is how a burst is meant to be absorbed.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    threading.excepthook = _log_thread_error
    sys.excepthook = lambda _kind, error, _traceback: _log_uncaught(error)


def log_failure(error: BaseException | None) -> None:
    """By the route's pattern, since the path itself may hold a token."""
    logger.error("%s %s failed.", request.method, request.url_rule, exc_info=error)


def _log_thread_error(arguments: threading.ExceptHookArgs) -> None:
    _log_uncaught(arguments.exc_value)


def _log_uncaught(error: BaseException | None) -> None:
    logger.critical("An error was not handled.", exc_info=error)
