"""A list as one open page holds it, and the drafts that pages leave on a listing.

Each page saves a draft of its own and replaces only those it has shown, so that one tab cannot
overwrite what was typed in another.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import Any

from werkzeug.datastructures import MultiDict

from app.review.decisions.phrases import phrase_text
from app.survey.services import MAX_RESPONSES, Entry

SIGNALS = ("duration_ms", "away_ms", "pasted_characters", "untyped_characters")
_MAX_DRAFTS = 8
_LARGEST_INTEGER = 2**31 - 1

Draft = dict[str, Any]


@dataclass
class Sheet:
    page: str
    # Counts the page's edits. None without a script.
    revision: int | None = None
    # The stamps of the drafts that the page opened with.
    replaces: list[str] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    signals: dict[str, int | None] = field(default_factory=dict)


def whole_number(text: str | None) -> int | None:
    """A count or a time from the page; None for anything else."""
    if not text or not text.isdecimal() or len(text) > 15:
        return None
    return min(int(text), _LARGEST_INTEGER)


def clean(text: str) -> str:
    # PostgreSQL cannot store NUL.
    return text.replace("\0", "").strip()


def read_sheet(form: MultiDict[str, str]) -> Sheet:
    def times(name: str) -> Iterable[int | None]:
        return chain(map(whole_number, form.getlist(name)), repeat(None))

    texts = map(clean, form.getlist("response"))
    boxes = map(Entry, texts, times("started_ms"), times("ended_ms"))
    return Sheet(
        page=clean(form.get("page", ""))[:32],
        revision=whole_number(form.get("revision")),
        replaces=form.get("replaces", "").split()[:_MAX_DRAFTS],
        entries=[entry for entry in boxes if phrase_text(entry.text)],
        signals={name: whole_number(form.get(name)) for name in SIGNALS},
    )


def _author(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()[:16]


def _stamp(draft: Draft) -> str:
    return f"{draft['page']}.{draft['revision']}"


def others(drafts: list[Draft], sheet: Sheet) -> list[Draft]:
    """The drafts that this page has not seen."""
    return [d for d in drafts if d["page"] != sheet.page and _stamp(d) not in sheet.replaces]


def with_draft(drafts: list[Draft], sheet: Sheet, token: str) -> list[Draft]:
    saved = max((d["revision"] for d in drafts if d["page"] == sheet.page), default=0)
    revision = saved + 1 if sheet.revision is None else sheet.revision
    if revision < saved:
        return drafts
    draft = {
        "page": sheet.page,
        "revision": revision,
        "author": _author(token),
        "entries": sheet.entries,
        "signals": sheet.signals,
    }
    return [*others(drafts, sheet), draft][-_MAX_DRAFTS:]


def reopen(drafts: list[Draft], page: str, token: str, is_owner: bool) -> Sheet:
    """A new page, filled in from the drafts that this visitor may see."""
    visible = [draft for draft in drafts if is_owner or draft["author"] == _author(token)]
    if not visible:
        return Sheet(page)
    *earlier, latest = visible
    entries = merged([Entry(*entry) for entry in latest["entries"]], earlier)
    return Sheet(page, None, [*map(_stamp, visible)], entries, latest["signals"])


def merged(entries: list[Entry], drafts: list[Draft]) -> list[Entry]:
    """The entries, then what only the drafts hold."""
    result = list(entries)
    for draft in reversed(drafts):
        known = [phrase_text(entry.text) for entry in result]
        drafted = [Entry(*values) for values in draft["entries"]]
        latest = max(reversed(drafted), key=lambda entry: entry.ended_ms or 0, default=None)
        for entry in drafted:
            phrase = phrase_text(entry.text)
            # Only the box in hand can have been saved in the middle of a word.
            half_typed = entry is latest and any(each.startswith(phrase) for each in known)
            if phrase not in known and not half_typed:
                result.append(entry)
    return result[:MAX_RESPONSES]
