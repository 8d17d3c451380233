"""What the user can say about a file, what the reader says back, and how much it will read."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from satura.errors import InputError

MEGABYTE = 1_000_000
MAX_FILE_BYTES = 500 * MEGABYTE
MAX_UNPACKED_BYTES = 2000 * MEGABYTE
MAX_ROWS = 3_000_000
MAX_COLUMNS = 16_384
MAX_TABLE_CELLS = 200_000_000
MAX_WORKBOOK_CELLS = 30_000_000
MAX_CELL_LENGTH = 32_767
MAX_PROBLEMS = 20

# Each with its forms in Chinese, Japanese and Arabic.
SEPARATORS = {"newline": "\n", "comma": ",，、،", "semicolon": ";；؛", "bar": "|", "none": ""}


@dataclass(frozen=True)
class ReadOptions:
    """Answers to what a file leaves open. The defaults detect everything.

    `columns` maps a role to a column's name or number (several, with commas between, for
    responses), or to "" for no column. `header_row` 0 means that there is no header. `split` is a
    key of SEPARATORS. `concept` names the one concept of a file with no concept column.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    header_row: int | None = None
    split: str | None = None
    concept: str | None = None
    fill_down: bool = False
    encoding: str | None = None


class FileError(InputError):
    """A file that cannot be read as it is. `edit` is the change to it that spares the `remedy`."""

    def __init__(self, cause: str, remedy: str = "", edit: str = "") -> None:
        super().__init__(cause, remedy)
        self.edit = edit


@contextmanager
def without_options() -> Iterator[None]:
    """Where the user cannot give ReadOptions, say what to change in the file instead."""
    try:
        yield
    except FileError as error:
        raise FileError(f"{error.cause} {error.edit}".strip()) from error


class Problems:
    """Collects faulty rows, so that one message names them all."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.remedies: dict[str, None] = {}
        self.edits: dict[str, None] = {}
        self.count = 0

    def add(self, row: int, cause: str, remedy: str = "", edit: str = "") -> None:
        self.count += 1
        if self.count <= MAX_PROBLEMS:
            self.lines.append(f"Row {row}: {cause}")
            self.remedies[remedy] = self.edits[edit] = None

    def check(self) -> None:
        if self.count > MAX_PROBLEMS:
            self.lines.append(f"There are {self.count - MAX_PROBLEMS:,} more problems.")
        if self.count:
            advice = (" ".join(filter(None, each)) for each in (self.remedies, self.edits))
            raise FileError("\n".join(self.lines), *advice)
