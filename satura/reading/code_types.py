"""Read each code's type, such as taxonomic or functional, from a column beside the codes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from coding.normalise import fold
from satura.formats import named
from satura.reading.header import Sheet
from satura.reading.options import ReadOptions
from satura.reading.records import spellings

# McRae's norms call it BR_Label. A bare "type" may also be the concept's.
TYPE_NAMES = ("codetype", "featuretype", "propertytype", "brlabel", "type")
MOST_TYPES = 50
LONGEST_TYPE = 60


def named_column(sheet: Sheet, role: str, names: Iterable[str], options: ReadOptions) -> int | None:
    """The column that the user chose for a role, or else the first with one of its `names`."""
    if role in options.columns:
        return next(iter(sheet.find(options.columns[role])), None)
    headings = [re.sub(r"[\W_]", "", fold(name)) for name in sheet.columns]
    return next((headings.index(name) for name in names if name in headings), None)


def read_code_types(
    sheet: Sheet, options: ReadOptions, codes: Iterable[str | None]
) -> dict[str, str]:
    """The type of each of the `codes` that has one. Of several, it takes the commonest."""
    at = named_column(sheet, "type", TYPE_NAMES, options)
    labels = sheet.roles.get("code") or sheet.roles.get("response", [])
    if at is None or len(labels) != 1 or at not in sheet.roles.get("type", sheet.unassigned()):
        return {}
    concept = sheet.index("concept")
    rows = Counter(
        (cells[labels[0]], cells[at], "" if concept is None else cells[concept])
        for _, cells in sheet.rows()
    )
    kinds = spellings(kind for _, kind, _ in rows) | {"NA": ""}
    if len(set(kinds.values())) > MOST_TYPES or any(len(k) > LONGEST_TYPE for k in kinds.values()):
        sheet.notes.append(f"The column {sheet.quoted([at])} has too much text to be codes’ types.")
        return {}
    if fold(sheet.columns[at]) == "type" and "type" not in options.columns and concept is not None:
        of_concepts = {(name, kinds[kind]) for _, kind, name in rows}
        if len(of_concepts) == len(dict(of_concepts)):
            return {}  # It never varies within a concept, so it describes concepts.
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (code, kind, _), count in rows.items():
        if kinds[kind]:
            votes[fold(code)][kinds[kind]] += count
    sheet.roles["type"] = [at]
    found = {
        code: votes[fold(code)] for code in dict.fromkeys(codes) if code and fold(code) in votes
    }
    if mixed := sorted(code for code, each in found.items() if len(each) > 1):
        sheet.notes.append(f"These have several types, and take the commonest: {named(mixed)}.")
    return {code: max(sorted(each), key=each.__getitem__) for code, each in found.items()}
