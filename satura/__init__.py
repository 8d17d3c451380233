"""Satura from Python: files in, and tables, figures and reports out. It needs no server.

Each name is imported when it is first used, so that a command loads only what it runs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from satura.analysis.catalogue import ANALYSES as ANALYSES
    from satura.analysis.results import Result as Result
    from satura.analysis.samples import side_by_side as side_by_side
    from satura.api import analyse as analyse
    from satura.api import publish as publish
    from satura.api import read_dataset as read_dataset
    from satura.api import rehearse as rehearse
    from satura.api import suggest as suggest
    from satura.api import write_report as write_report
    from satura.dataset import Dataset as Dataset
    from satura.errors import InputError as InputError
    from satura.output.progress_bar import progress_bar as progress_bar
    from satura.reading.options import ReadOptions as ReadOptions
    from satura.suggester import Suggester as Suggester

_MODULES = {
    "ANALYSES": "analysis.catalogue",
    "Dataset": "dataset",
    "InputError": "errors",
    "ReadOptions": "reading.options",
    "Result": "analysis.results",
    "Suggester": "suggester",
    "analyse": "api",
    "progress_bar": "output.progress_bar",
    "publish": "api",
    "read_dataset": "api",
    "rehearse": "api",
    "side_by_side": "analysis.samples",
    "suggest": "api",
    "write_report": "api",
}


def __dir__() -> list[str]:
    return list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'satura' has no attribute '{name}'")
    return getattr(import_module(f"satura.{_MODULES[name]}"), name)
