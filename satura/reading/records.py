"""From a layout's records to a dataset: unify names, check rows, and number each list."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import compress, islice

from coding.normalise import INVISIBLE, fold, tidy
from satura.dataset import Dataset, Response
from satura.reading.layout import FIELDS, Record
from satura.reading.options import FILL_DOWN, MAX_ROWS, Choice, FileError, Problems, ReadOptions

# What Excel leaves where it took a response such as "-cold" for a formula.
LOST_TO_EXCEL = {"#NAME?", "#¿NOMBRE?", "#NOME?", "#NOM?", "#VALUE!", "#REF!", "#N/A"}
HIDDEN = dict.fromkeys(map(ord, INVISIBLE))
NO_POSITIONS = Choice("Ignore the positions", {"columns": {"position": ""}})
Owner = tuple[str, str, str]


class Records:
    """A column of texts for each field. Equal texts share their memory."""

    def __init__(self, records: Iterable[Record]) -> None:
        self.rows: list[int] = []
        self.cells: dict[str, list[str]] = {name: [] for name in FIELDS}
        remaining = iter(records)
        while batch := list(islice(remaining, 500)):
            numbers, texts = zip(*batch, strict=True)
            self.rows += numbers
            for name, column in zip(FIELDS, zip(*texts, strict=True), strict=True):
                self.cells[name] += map(sys.intern, column)
            if len(self.rows) > MAX_ROWS:
                raise FileError(f"The file has more than the limit of {MAX_ROWS:,} responses.")

    def __iter__(self) -> Iterator[Record]:
        return zip(self.rows, zip(*self.cells.values(), strict=True), strict=True)

    @property
    def texts(self) -> list[str]:
        return self.cells["response"] if any(self.cells["response"]) else self.cells["code"]

    def owners(self) -> Iterator[Owner]:
        """Whose list each record belongs to."""
        cells = self.cells
        return zip(cells["participant"], cells["group"], cells["concept"], strict=True)

    def keep(self, wanted: list[bool]) -> None:
        self.rows = list(compress(self.rows, wanted))
        self.cells = {name: list(compress(cells, wanted)) for name, cells in self.cells.items()}

    def unify_names(self, options: ReadOptions, notes: list[str]) -> None:
        """Give each name one spelling, and rename or leave out the concepts that the user named."""
        keys = {name: fold(name) for name in set(self.cells["concept"])}
        for name in (*options.leave_out, *options.rename):
            if fold(name) not in keys.values():
                notes.append(f"The file has no concept “{name}” to rename or leave out.")
        if left_out := set(map(fold, options.leave_out)):
            self.keep([keys[name] not in left_out for name in self.cells["concept"]])
        if new := {fold(old): name for old, name in options.rename.items()}:
            self.cells["concept"] = [new.get(keys[name]) or name for name in self.cells["concept"]]
        for role in ("participant", "group", "concept", "category"):
            column = self.cells[role]
            names = (
                {c: _shown(c) for c in {*column}} if role == "participant" else spellings(column)
            )
            self.cells[role] = [names[cell] for cell in column]


def _shown(text: str) -> str:
    return tidy(text if text.isascii() else text.translate(HIDDEN))


def spellings(texts: Iterable[str]) -> dict[str, str]:
    """Map each text to the commonest, then shortest, spelling of the texts that are the same."""
    counts = Counter(texts)
    keys = {text: fold(text) for text in counts}
    tidied: Counter[tuple[str, str]] = Counter()
    for text, count in counts.items():
        tidied[keys[text], _shown(text)] += count
    commonest = dict(sorted(tidied, key=lambda pair: (-tidied[pair], len(pair[1])))[::-1])
    return {text: commonest[key] for text, key in keys.items()}


def build_dataset(records: Records, required: list[str], text_is_code: bool) -> Dataset:
    """`required` names the roles that no response may lack."""
    cells = records.cells
    codes = spellings(cells["response" if text_is_code else "code"])
    lost = LOST_TO_EXCEL & codes.keys()
    codes |= dict.fromkeys(lost, "")
    invalid = {status for status in set(cells["status"]) if fold(status) == "invalid"}
    positions = {text: read_position(text) for text in set(cells["position"])}
    lengths: dict[Owner, int] = {}
    dataset, problems = Dataset([]), Problems()
    for row, (participant, group, concept, text, code, place, status, category, _) in records:
        if not text.strip() and not (text := code).strip():
            continue
        if not (participant and concept and (group or "group" not in required)):
            names = {"participant": participant, "group": group, "concept": concept}
            if missing := [role for role in required if not names[role]]:
                skip = Choice("Leave such rows out", {"skip_rows": dict.fromkeys(missing, "")})
                cause = f"it has a response but no {' or '.join(missing)}."
                problems.add(row, cause, FILL_DOWN, skip)
        owner = participant, group, concept
        lengths[owner] = length = lengths.get(owner, 0) + 1
        if (position := positions[place]) is None and place.strip():
            problems.add(row, f"the position “{place[:40]}” is not a whole number.", NO_POSITIONS)
        is_invalid = status in invalid
        label = None if is_invalid else codes[text if text_is_code else code] or None
        position = length if position is None else position
        dataset.responses.append(
            Response(participant, group, concept, text, label, position, is_invalid)
        )
        if category:
            dataset.categories.setdefault(concept, category)
    problems.check()
    if lost:
        dataset.notes.append(
            f"A spreadsheet has replaced some text with {min(lost)}. These count as unreviewed."
        )
    return dataset


def read_position(text: str) -> int | None:
    match = re.fullmatch(r"(\d{1,9})(?:[.,]0*)?", text.strip())
    return int(match[1]) if match else None
