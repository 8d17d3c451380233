"""From the cells of any shape to responses: split lists, fill gaps, check rows, unify names."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import compress, islice, repeat

from coding.normalise import fold, tidy
from satura.dataset import Dataset, Response
from satura.reading.options import MAX_ROWS, SEPARATORS, FileError, Problems, ReadOptions
from satura.reading.shapes import ROLES, Record

# What Excel leaves where it took a response such as "-cold" for a formula.
LOST_TO_EXCEL = {"#NAME?", "#¿NOMBRE?", "#NOME?", "#NOM?", "#VALUE!", "#REF!", "#N/A"}
# What R and Qualtrics write for an empty cell.
MISSING, UNANSWERED = "NA", "-99"
# Pasting from a web page, or typing right to left, brings these along.
INVISIBLE = re.compile("[\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
LINE_BREAK = re.compile(r"\r\n?|\n")


class Records:
    """A column of texts for each role. Equal texts share their memory."""

    def __init__(self, records: Iterable[Record]) -> None:
        self.rows: list[int] = []
        self.cells: dict[str, list[str]] = {role: [] for role in ROLES}
        remaining = iter(records)
        while batch := list(islice(remaining, 500)):
            numbers, texts = zip(*batch, strict=True)
            self.rows += numbers
            for role, column in zip(ROLES, zip(*texts, strict=True), strict=True):
                self.cells[role] += map(sys.intern, column)
            if len(self.rows) > MAX_ROWS:
                raise FileError(f"The file has more than the limit of {MAX_ROWS:,} responses.")

    def __iter__(self) -> Iterator[Record]:
        return zip(self.rows, zip(*self.cells.values(), strict=True), strict=True)

    def owners(self) -> Iterator[tuple[str, str, str]]:
        """Whose list each record belongs to."""
        cells = self.cells
        return zip(cells["participant"], cells["group"], cells["concept"], strict=True)

    def unify_names(self, options: ReadOptions) -> None:
        for role in ("participant", "group", "concept", "category"):
            column = self.cells[role]
            names = (
                {c: _shown(c) for c in set(column)} if role == "participant" else spellings(column)
            )
            self.cells[role] = column = [names[cell] for cell in column]
            if options.fill_down and role != "category":
                for at in range(1, len(column)):
                    column[at] = column[at] or column[at - 1]


def _shown(text: str) -> str:
    return tidy(INVISIBLE.sub("", text))


def spellings(texts: Iterable[str]) -> dict[str, str]:
    """Map each text to the commonest spelling of the texts that compare as equal to it."""
    counts = Counter(texts)
    keys = {text: fold(INVISIBLE.sub("", text)) for text in counts}
    tidied: Counter[tuple[str, str]] = Counter()
    for text, count in counts.items():
        tidied[keys[text], _shown(text)] += count
    commonest = dict(pair for pair, _ in reversed(tidied.most_common()))
    return {text: commonest[key] for text, key in keys.items()}


def split_lists(records: Records, options: ReadOptions, notes: list[str]) -> Records:
    """Where cells hold whole lists, make a record of each response."""
    name = options.split or _separator(records, notes)
    if name == "none":
        return records
    if not options.split:
        notes.append("Each line of a cell is read as one response.")
    return Records(_split(records, SEPARATORS[name]))


def _separator(records: Records, notes: list[str]) -> str:
    cells = records.cells
    if any(cells["status"]):  # Satura's own export.
        return "none"
    texts = cells["response"] if any(cells["response"]) else cells["code"]
    counts = Counter(texts)
    filled = sum(count for text, count in counts.items() if text.strip())
    several_lines = sum(n for text, n in counts.items() if LINE_BREAK.search(text.strip()))
    lists = len({owner for owner, text in zip(records.owners(), texts, strict=True) if text})
    one_cell_each = lists > 0.8 * filled
    if any(cells["position"]) and not one_cell_each:
        return "none"
    if one_cell_each:
        _refuse_lists_in_one_line(counts, filled, "newline" if several_lines else "none")
    if several_lines and (one_cell_each or 2 * several_lines > filled):
        return "newline"
    if several_lines:
        notes.append(f"Cells of several lines, each read as one response: {several_lines}.")
    return "none"


def _refuse_lists_in_one_line(counts: Counter[str], filled: int, otherwise: str) -> None:
    lines = [text for text in counts if not LINE_BREAK.search(text.strip())]
    for name in ("semicolon", "bar", "comma"):
        marked = [text for text in lines if not set(SEPARATORS[name]).isdisjoint(text)]
        if 4 * sum(counts[text] for text in marked) > filled:
            raise FileError(
                f"Each list has one cell, such as “{marked[0][:60]}”. That could be one response, "
                f"or several with a {name} between them.",
                f"Choose with --split {name} or --split {otherwise}.",
                "In the file, give each response a row or a column of its own.",
            )


def _split(records: Records, separator: str) -> Iterator[Record]:
    problems = Problems()
    for row, (participant, group, concept, text, code, _, status, category) in records:
        texts, codes = (_parts(cell, separator) for cell in (text, code))
        if texts and codes and len(texts) != len(codes):
            problems.add(row, f"it has {len(texts)} responses but {len(codes)} codes.")
        for part, its_code in zip(texts or codes, codes or repeat(""), strict=False):
            yield row, (participant, group, concept, part, its_code, "", status, category)
    problems.check()


def _parts(cell: str, separator: str) -> list[str]:
    parts = re.split(f"[\r\n{separator}]", cell)
    return [part.strip() for part in parts if part.strip()]


def check_missing_codes(records: Records) -> None:
    """R writes NA for a missing code. Read as one property, that would overstate coverage."""
    texts, codes = records.cells["response"], records.cells["code"]
    if MISSING not in codes or any(records.cells["status"]):
        return
    marked = {fold(text) for text, code in zip(texts, codes, strict=True) if code == MISSING}
    if len(marked - {"", fold(MISSING)}) > 2:
        raise FileError(
            f"Row {records.rows[codes.index(MISSING)]}: {len(marked):,} different responses have "
            f"the code “{MISSING}”, which could be a code or mean that they have none. If they "
            'have none, empty those cells (in R, write the file with na = ""). Otherwise '
            "rename the code."
        )


def check_padding(records: Records) -> None:
    """Where lists have a column for each box, empty boxes may be filled with a mark."""
    texts = records.cells["response"] if any(records.cells["response"]) else records.cells["code"]
    if {MISSING, UNANSWERED}.isdisjoint(texts):
        return
    owners = list(zip(records.rows, records.owners(), strict=True))
    every_box_filled = len(set(Counter(compress(owners, texts)).values())) == 1
    last = dict(zip(owners, texts, strict=True))
    for mark in (MISSING, UNANSWERED) if every_box_filled else ():
        if len(rows := [row for (row, _), text in last.items() if text == mark]) > 1:
            raise FileError(
                f"Row {rows[0]}: no box is empty, and {len(rows):,} lists end in “{mark}”, which "
                "could be a response or stand for an empty box. If it stands for one, empty those "
                'cells (in R, write the file with na = ""). Otherwise put a space after it.'
            )


def build_dataset(records: Records, required: list[str], text_is_code: bool) -> Dataset:
    """`required` names the roles that no response may lack."""
    cells = records.cells
    codes = spellings(cells["response" if text_is_code else "code"])
    lost = LOST_TO_EXCEL & codes.keys()
    codes |= dict.fromkeys(lost, "")
    invalid = {status for status in set(cells["status"]) if fold(status) == "invalid"}
    positions = {text: _position(text) for text in set(cells["position"])}
    lengths: dict[tuple[str, str, str], int] = {}
    dataset, problems = Dataset([]), Problems()
    for row, (participant, group, concept, text, code, place, status, category) in records:
        if not text.strip() and not (text := code).strip():
            continue
        if not (participant and concept and (group or "group" not in required)):
            _report_gaps(
                row,
                {"participant": participant, "group": group, "concept": concept},
                required,
                problems,
            )
        owner = participant, group, concept
        lengths[owner] = length = lengths.get(owner, 0) + 1
        if (position := positions[place]) is None and place.strip():
            cause = f"the position “{place[:40]}” is not a whole number."
            remedy = "To ignore the positions, add --column position="
            problems.add(row, cause, remedy, "Correct the positions, or delete their column.")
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


def _position(text: str) -> int | None:
    match = re.fullmatch(r"\s*([0-9]{1,9})(?:[.,]0*)?\s*", text)
    return int(match[1]) if match else None


def _report_gaps(row: int, names: dict[str, str], required: list[str], problems: Problems) -> None:
    if missing := [role for role in required if not names[role]]:
        problems.add(
            row,
            f"it has a response but no {' or '.join(missing)}.",
            "If an empty cell means “as above”, add --fill-down.",
            "Fill in the empty cells.",
        )
