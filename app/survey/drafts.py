"""What has been typed and not yet sent, merged from every page on which it was typed.

Each box has an id and the time of its last edit, and the later edit wins. An emptied box is kept,
without text, so that a tab which still shows the old text cannot bring it back. Saves may therefore
arrive late, twice or in any order.
"""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple, TypedDict

from app.db.columns import now

# The author of whatever the participant's owner types. Each guest has a name of their own.
OWNER = "owner"
MAX_BOXES = 300
_MAX_GUESTS = 7
_MAX_PAGES = 50


class Box(NamedTuple):
    id: str
    # In milliseconds, by the server's clock.
    edited: int
    text: str
    started_ms: int | None = None
    ended_ms: int | None = None


class Draft(TypedDict):
    """One author's boxes, as the database holds them."""

    author: str
    boxes: list[Box]
    signals: dict[str, int]
    # For each page without a script, a checksum of what it last sent in each box that it edited.
    heard: dict[str, dict[str, int]]


@dataclass
class Sheet:
    """The boxes as one open page holds them."""

    page: str
    boxes: list[Box] = field(default_factory=list)
    signals: dict[str, int] = field(default_factory=dict)
    # Whether a script timed the edits. If not, they count as made on arrival.
    timed: bool = False
    # On the page of a list that has been sent: how many stored responses it showed.
    stored_count: int | None = None

    @property
    def filled(self) -> list[Box]:
        return [box for box in self.boxes if box.text]

    @property
    def texts(self) -> list[str]:
        return [box.text for box in self.filled]


def clock() -> int:
    return int(now().timestamp() * 1000)


def edit(box: Box, text: str) -> Box:
    return box._replace(text=text, edited=max(clock(), box.edited + 1))


def reopen(drafts: list[Draft], author: str, page: str = "") -> Sheet:
    """All that an author may see. The owner sees every draft, and a guest only their own."""
    visible = [draft for draft in drafts if author in (OWNER, draft["author"])]
    boxes = _latest(Box(*values) for draft in visible for values in draft["boxes"])
    return Sheet(page, boxes, _highest(draft["signals"] for draft in visible))


def with_sheet(drafts: list[Draft], author: str, sheet: Sheet) -> list[Draft]:
    saved, news = reopen(drafts, author), sheet.boxes
    heard = _heard(drafts, author)
    if not sheet.timed:
        before, versions = heard.pop(sheet.page, {}), {(box.id, box.edited) for box in saved.boxes}
        news = _changes(sheet.boxes, before)
        edits = {box.id: _checksum(box) for box in news if (box.id, box.edited) not in versions}
        if before or edits:
            heard[sheet.page] = before | edits
    draft = Draft(
        author=author,
        boxes=_latest(saved.boxes + news),
        signals=_highest([saved.signals, sheet.signals]),
        heard=dict(list(heard.items())[-_MAX_PAGES:]),
    )
    return _including(drafts, draft)


def _heard(drafts: list[Draft], author: str) -> dict[str, dict[str, int]]:
    return next((dict(draft["heard"]) for draft in drafts if draft["author"] == author), {})


def _changes(boxes: list[Box], heard: dict[str, int]) -> list[Box]:
    """A page without a script sends its edits again each time, and they must not count as new."""
    sent = {box_id: Box(box_id, 0, "") for box_id in heard} | {box.id: box for box in boxes}
    return [
        edit(box, box.text) if box.id in heard else box
        for box in sent.values()
        if heard.get(box.id) != _checksum(box)
    ]


def _checksum(box: Box) -> int:
    return zlib.crc32(box.text.encode())


def cleared(drafts: list[Draft], author: str) -> list[Draft]:
    """Once an author has sent their list, what they could see is no longer unsent."""
    boxes = [Box(box.id, box.edited, "") for box in reopen(drafts, author).boxes]
    draft = Draft(author=author, boxes=boxes, signals={}, heard=_heard(drafts, author))
    return _including([] if author == OWNER else drafts, draft)


def _including(drafts: list[Draft], new: Draft) -> list[Draft]:
    others = [draft for draft in drafts if draft["author"] != new["author"]]
    guests = [draft for draft in others if draft["author"] != OWNER]
    return [*(draft for draft in others if draft["author"] == OWNER), *guests[-_MAX_GUESTS:], new]


def _latest(versions: Iterable[Box]) -> list[Box]:
    """Each box as last edited. Ids sort by the page's age, and then by the place on the page."""
    latest = {box.id: box for box in sorted(versions, key=lambda box: (box.edited, not box.text))}
    return sorted(sorted(latest.values(), key=lambda box: not box.text)[:MAX_BOXES])


def _highest(signals: Iterable[dict[str, int]]) -> dict[str, int]:
    """Counts and times only grow, so the highest of each is the latest."""
    return dict(sorted(chain.from_iterable(each.items() for each in signals)))
