"""Which function does each kind of job. They live in the features' `jobs` modules."""

from collections.abc import Callable
from typing import Any, TypeVar

from app.features import feature_modules
from app.jobs.models import JobKind

JobFunction = Callable[..., dict[str, Any]]
Function = TypeVar("Function", bound=JobFunction)

_FUNCTIONS: dict[JobKind, JobFunction] = {}


def performs(kind: JobKind) -> Callable[[Function], Function]:
    """A worker calls the function as `function(running_job, **arguments)`.

    After a crash it is called again, so it must be safe to repeat.
    """

    def register(function: Function) -> Function:
        _FUNCTIONS[kind] = function
        return function

    return register


def function_for(kind: JobKind) -> JobFunction:
    feature_modules("jobs")
    return _FUNCTIONS[kind]
