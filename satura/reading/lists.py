"""Where each list starts and ends: what separates responses, pads lists, or repeats them."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, compress, repeat, takewhile
from operator import ne

from coding.normalise import fold, tidy
from satura.formats import counted, listed
from satura.reading.headings import interpret, numbers_in, stem
from satura.reading.layout import Record, unpack
from satura.reading.options import SEPARATORS, Choice, FileError, Problems, ReadOptions
from satura.reading.records import Owner, Records, read_position

# What statistics programs and survey tools write in an empty box.
MARKS = {"NA", "N/A", "NaN", "nan", "<NA>", "NULL", "null", "None", ".", "-", "-9", "-99", "-999"}
MARKS |= {"999", "No more responses", "Unknown word", "No response"}
# Mechanical Turk's mark, which nobody means as a response.
EMPTY_BOX = "{}"
HTML_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
NUMBERING = re.compile(r"\(?\d{1,2}[.)](?!\d)\s*")
SEPARATOR_NAMES = {
    "spaces": "two spaces",
    "comma": "commas",
    "semicolon": "semicolons",
    "bar": "bars (|)",
    "stop": "full stops",
}
REPEAT_CHOICES = {
    "first": "Keep each person’s first list",
    "last": "Keep each person’s last list",
    "all": "Count every list, as if each were another person’s",
    "join": "Join each person’s lists into one",
}


def unpack_forms(records: Records, has_concepts: bool, notes: list[str]) -> Iterator[Record]:
    """Make a record of each box of a form that is stored as JSON. Other rows are other trials."""
    others, problems = 0, Problems()
    for row, (participant, group, concept, cell, _, _, *rest) in records:
        form = unpack(cell)
        if form is None and "{" in cell:
            problems.add(row, f"“{cell[:40]}” is not whole JSON, unlike the other rows’ forms.")
        if form is None or (has_concepts and not concept.strip()):
            others += bool(cell.strip())
            continue
        # jsPsych stores a stimulus as it was shown: "<p>dog</p>". A picture keeps its tag.
        concept = html.unescape(HTML_TAG.sub(" ", concept)).strip() or concept
        for name, text in form:
            if not ((meaning := interpret(name)) and meaning.role in ("background", "ignore")):
                yield row, (participant, group, concept or stem(name), text, "", "", *rest)
    problems.check()
    if others:
        notes.append(f"Rows left out, as they hold no form for a concept: {others:,}.")


def drop_missing(records: Records, options: ReadOptions) -> None:
    """Empty the cells that mean no response, and stop at any other text that looks like one."""
    cells = records.cells
    padding = _padding(records) if any(cells["participant"]) else {}
    ask_about(padding | doubtful_codes(zip(cells["response"], cells["code"], strict=True)), options)
    missing = {EMPTY_BOX, *map(tidy, options.missing)}
    for name in ("response", "code", "position", "category"):
        if empty := {text for text in set(cells[name]) if tidy(text) in missing}:
            cells[name] = ["" if text in empty else text for text in cells[name]]


def ask_about(reasons: dict[str, str], options: ReadOptions) -> None:
    """Stop at texts that may stand for an empty cell, unless the user has said what they are."""
    settled = {EMPTY_BOX, *map(tidy, options.missing), *options.keep}
    if doubted := [text for text in reasons if text not in settled][:8]:
        names = " and ".join(f"“{text[:40]}”" for text in doubted)
        cause = "; ".join(reasons[text] for text in doubted)
        raise FileError(
            f"{cause}. That could stand for an empty cell, or be what was meant.",
            choices=[
                Choice(f"Read {names} as empty", {"missing": doubted}),
                Choice(f"Count {names} like any other text", {"keep": doubted}),
            ],
        )


def check_names(records: Records, options: ReadOptions) -> None:
    """R writes NA for a missing name. Read as a name, it would join strangers' responses."""
    for role in ("participant", "group", "concept"):
        if "NA" in records.cells[role] and "NA" not in options.keep:
            for row, name, text in zip(
                records.rows, records.cells[role], records.texts, strict=True
            ):
                if name == "NA" and text.strip():
                    skip = Choice("Leave such rows out", {"skip_rows": {role: "NA"}})
                    cause = f"Row {row}: the {role} is “NA”, which could stand for an empty cell."
                    raise FileError(cause, "", [skip, Choice("It is a name", {"keep": ["NA"]})])


def _padding(records: Records) -> dict[str, str]:
    """The texts that fill lists up, each with the reason to think so."""
    lists: dict[Owner, list[str]] = defaultdict(list)
    for owner, text in zip(records.owners(), records.texts, strict=True):
        if text := text.strip():
            lists[owner].append(text)
    counts = Counter(map(str.strip, records.texts))
    lengths = {(concept, len(texts)) for (_, _, concept), texts in lists.items()}
    even = len(lists) > 1 and len(lengths) == len(dict(lengths)) and max(dict(lengths).values()) > 1
    # Where a row has several boxes and some are empty, the file has no need of a mark.
    gaps = not even and len(set(records.rows)) < len(records.rows)
    tails: dict[str, list[int]] = defaultdict(list)
    concepts: dict[str, set[str]] = defaultdict(set)
    for (_, _, concept), texts in lists.items():
        tails[texts[-1]].append(len(list(takewhile(texts[-1].__eq__, reversed(texts)))))
        concepts[texts[-1]].add(concept)
    found = {mark: f"{counts[mark]:,} responses are “{mark}”" for mark in MARKS if counts[mark] > 9}
    if ["NA"] in lists.values() and any(len(texts) > 1 for texts in lists.values()):
        found["NA"] = "A list holds nothing but “NA”"
    for text, runs in tails.items():
        if text in MARKS:
            padded = max(runs) > 1 or (not gaps and (even or len(runs) > 1))
        elif even:
            padded = max(runs) > 2 or sum(runs) - len(runs) > 1 or len(concepts[text]) > 4
        else:
            padded = sum(run > 2 for run in runs) > 2
        if padded and sum(runs) >= (0.6 if text in MARKS else 0.9) * counts[text]:
            ends = "1 list ends" if len(runs) == 1 else f"{len(runs):,} lists end"
            found[text] = f"{ends} in “{text[:40]}”"
    return dict(sorted(found.items()))


def doubtful_codes(coded: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Codes that may mean "not coded". Read as one property, they would overstate coverage."""
    marks = MARKS | {"?", "n/a"}
    marked = {(fold(text), code) for text, code in coded if code in marks}
    no_phrases = {"", *map(fold, marks)}
    counts = Counter(code for text, code in marked if text not in no_phrases)
    return {
        code: f"“{code}” is the code of {counted(count, 'phrase')}"
        for code, count in sorted(counts.items())
    }


def split_lists(records: Records, options: ReadOptions, notes: list[str]) -> Records:
    """Where cells hold whole lists, make a record of each response."""
    names = [name for name in options.split or _separators(records, notes) if name != "none"]
    separator = re.compile("|".join(SEPARATORS[name] for name in ["newline", *names]))
    return Records(_split(records, separator)) if names else records


def _separators(records: Records, notes: list[str]) -> list[str]:
    counts = Counter(filter(None, map(str.strip, records.texts)))
    filled = counts.total()
    one_cell_each = len(set(compress(records.owners(), records.texts))) > 0.8 * filled
    if any(records.cells["position"]) and not one_cell_each:
        return []
    lines = [text for text in counts if "\n" not in text and "\r" not in text]
    several_lines = filled - sum(counts[text] for text in lines)
    marked = {n: [*filter(re.compile(SEPARATORS[n]).search, lines)] for n in SEPARATOR_NAMES}
    # A list may be cut in any of these ways, so it is the cells cut in some way that count.
    cut = sum(counts[text] for text in set().union(*marked.values()))
    by_lines = several_lines and (one_cell_each or 2 * several_lines > filled)
    # Where others typed a response to a line, even one cell with commas may be a whole list.
    if cut > (0 if by_lines else 0.25 if one_cell_each else 0.5) * filled:
        shares = {name: sum(counts[text] for text in texts) / cut for name, texts in marked.items()}
        found = [name for name, share in shares.items() if share > 0.02]
        commonest = max(found, key=shares.__getitem__)
        ways = {listed(SEPARATOR_NAMES[n] for n in way): way for way in (found, [commonest])}
        choices = [Choice(f"Split at {names}", {"split": way}) for names, way in ways.items()]
        label = "Split only at line breaks" if several_lines else "Each cell is one response"
        choices.append(Choice(label, {"split": ["newline" if several_lines else "none"]}))
        cause = f"A cell such as “{marked[commonest][0][:60]}” could be one response, or several."
        raise FileError(cause, choices=choices)
    if by_lines:
        notes.append("Each line of a cell is read as one response.")
        return ["newline"]
    if several_lines:
        notes.append(f"Cells of several lines, each read as one response: {several_lines}.")
    return []


def _split(records: Records, separator: re.Pattern[str]) -> Iterator[Record]:
    problems = Problems()
    for row, (participant, group, concept, text, code, _, *rest) in records:
        texts, codes = (_parts(cell, separator) for cell in (text, code))
        if texts and codes and len(texts) != len(codes):
            problems.add(row, f"it has {len(texts)} responses but {len(codes)} codes.")
        for part, its_code in zip(texts or codes, codes or repeat(""), strict=False):
            yield row, (participant, group, concept, part, its_code, "", *rest)
    problems.check()


def _parts(cell: str, separator: re.Pattern[str]) -> list[str]:
    parts = list(filter(None, map(str.strip, separator.split(cell))))
    if len(parts) > 1 and all(map(NUMBERING.match, parts)):
        return [rest for part in parts if (rest := NUMBERING.sub("", part, count=1))]
    return parts


def settle_repeats(records: Records, options: ReadOptions, notes: list[str]) -> None:
    """Where a person has several lists for one concept, keep those that the user chose."""
    labels = [] if options.repeats == "join" else _list_labels(records)
    lists: dict[Owner, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for label, owner, text in zip(labels, records.owners(), records.texts, strict=False):
        lists[owner][label].append(text)
    repeated = [owner for owner, own in lists.items() if len({*map(tuple, own.values())}) > 1]
    if not repeated:
        return
    who, _, concept = repeated[0]
    cases = f"Cases of one person with several lists for one concept: {len(repeated):,}."
    if not options.repeats:
        choices = [Choice(label, {"repeats": name}) for name, label in REPEAT_CHOICES.items()]
        cause = f"“{who}” has {len(lists[repeated[0]])} lists for “{concept}”. {cases}"
        raise FileError(cause, choices=choices)
    order = {owner: sorted(own, key=numbers_in) for owner, own in lists.items()}
    owned = list(zip(map(order.__getitem__, records.owners()), labels, strict=True))
    if options.repeats == "all":
        for at, (own, label) in enumerate(owned):
            if turn := own.index(label):
                records.cells["participant"][at] += f" (list {turn + 1})"
    else:
        records.keep([label == own[-(options.repeats == "last")] for own, label in owned])
    notes.append(cases)


def _list_labels(records: Records) -> list[str]:
    """For each record, what tells its list from the same person's others. Empty if nothing does."""
    owners, has_positions = list(map(hash, records.owners())), any(records.cells["position"])
    lists, rows = len(set(owners)), records.rows
    runs = [] if has_positions else [*accumulate(map(ne, owners, [None, *owners]), initial=0)][1:]
    # A list has a number, a row or a run of rows, unless that would leave lists too short. A few
    # lists in two runs are common in files that were corrected by hand, and are no repeats.
    signs = (records.cells["list"], 1, 1.25), (rows, 1, 1.25), (runs, 1.2, 3)
    for labels, more, length in signs:
        pairs = zip(owners, labels, strict=True)
        if (
            1 < len(set(labels)) < len(labels)
            and lists * more < len(set(pairs)) < len(rows) / length
        ):
            return [fold(str(label)) for label in labels]
    return _restarts(records, owners) if has_positions else []


def _restarts(records: Records, owners: list[int]) -> list[str]:
    """A list starts again where position 1 returns, unless that is one response's second code."""
    positions, has_codes = records.cells["position"], any(records.cells["code"])
    places = {text: read_position(text) for text in set(positions)}
    firsts = [*compress(owners, (places[text] == 1 for text in positions))]
    if len(set(firsts)) == len(firsts) and 0 not in places.values():
        return []
    turns, last, found = Counter[int](), Counter[int](), []
    starts: dict[int, tuple[int | None, str]] = {}
    for owner, position, text in zip(owners, positions, records.texts, strict=True):
        first, first_text = starts.setdefault(owner, (place := places[position], text))
        if place in (0, 1) and place == first and last[owner] > place:
            turns[owner] += text != first_text or not has_codes
        last[owner] = place or 0
        found.append(turns.get(owner, 0))
    return list(map(str, found)) if any(found) else []
