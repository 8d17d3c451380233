"""Tables as a notebook shows them, and as pandas frames."""

from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, Any

from satura.errors import InputError
from satura.output.tables import cell_text

if TYPE_CHECKING:
    from pandas import DataFrame

_SHOWN_ROWS = 20
_SHOWN_COLUMNS = 30


def table_html(title: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    def line(tag: str, cells: Sequence[Any]) -> str:
        shown = (escape(cell_text(cell)) for cell in cells[:_SHOWN_COLUMNS])
        return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in shown) + "</tr>"

    body = "".join(line("td", row) for row in rows[:_SHOWN_ROWS])
    is_cut = len(rows) > _SHOWN_ROWS or len(columns) > _SHOWN_COLUMNS
    size = f"<p>The start of {len(rows):,} rows and {len(columns):,} columns.</p>" * is_cut
    head = f"<thead>{line('th', columns)}</thead>"
    return f"<h4>{escape(title)}</h4><table>{head}<tbody>{body}</tbody></table>{size}"


def data_frame(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> "DataFrame":
    try:
        import pandas
    except ImportError:
        raise InputError("This needs pandas. Install it with `pip install pandas`.") from None
    return pandas.DataFrame(rows, columns=list(columns))
