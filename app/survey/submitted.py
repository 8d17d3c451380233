"""Reads what a page's form sends."""

import secrets
from collections.abc import Iterable
from itertools import chain, repeat
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError
from werkzeug.datastructures import MultiDict

from app.review.decisions.phrases import phrase_text
from app.survey.drafts import MAX_BOXES, Box, Sheet, clock, edit

SIGNALS = ("duration_ms", "away_ms", "pasted_characters", "untyped_characters")
_LARGEST_INTEGER = 2**31 - 1
# More than any box lets a person type, so a text that is cut here is still refused as too long.
_LONGEST_TEXT = 2500

# The field "boxes" holds the id, the time of the last edit and the text of each box.
_BOXES = TypeAdapter(
    list[
        tuple[
            Annotated[str, Field(pattern=r"^[\w-]{1,40}$")],
            Annotated[int, Field(ge=0, lt=2**53)],
            str,
        ]
    ]
)


def new_page() -> str:
    """A page's name begins the ids of the boxes that it adds, and sorts after older names."""
    return f"t{clock():x}{secrets.token_hex(3)}"


def whole_number(text: str | None) -> int | None:
    """A count or a time from the page; None for anything else."""
    if not text or not text.isdecimal() or len(text) > 15:
        return None
    return min(int(text), _LARGEST_INTEGER)


def read_list(form: MultiDict[str, str]) -> Sheet:
    def times(name: str) -> Iterable[int | None]:
        return chain(map(whole_number, form.getlist(name)), repeat(None))

    sheet, known = _sheet(form), _known_boxes(form)
    texts = form.getlist("response")[:MAX_BOXES]
    known += [Box(f"{sheet.page}-{place:03}", 0, "") for place in range(len(known), len(texts))]
    typed = zip(
        known, chain(texts, repeat("")), times("started_ms"), times("ended_ms"), strict=False
    )
    boxes = (
        _holding(box, text)._replace(started_ms=started, ended_ms=ended)
        for box, text, started, ended in typed
    )
    sheet.boxes = [box for box in boxes if box.edited]
    return sheet


def read_answers(form: MultiDict[str, str], names: Iterable[str]) -> Sheet:
    """Each answer is a box whose id is the name of its field."""
    sheet, known = _sheet(form), {box.id: box for box in _known_boxes(form)}
    sheet.boxes = [
        _holding(known.get(name, Box(name, 0, "")), form.get(name, "")) for name in names
    ]
    return sheet


def _sheet(form: MultiDict[str, str]) -> Sheet:
    signals = {name: whole_number(form.get(name)) for name in SIGNALS}
    return Sheet(
        page="".join(filter(str.isalnum, form.get("page", "")[:32])),
        signals={name: value for name, value in signals.items() if value is not None},
        timed="timed" in form,
        stored_count=whole_number(form.get("stored")),
    )


def _known_boxes(form: MultiDict[str, str]) -> list[Box]:
    try:
        return [Box(*values) for values in _BOXES.validate_json(form.get("boxes", ""))[:MAX_BOXES]]
    except ValidationError:
        return []


def _holding(box: Box, typed: str) -> Box:
    """The box with the text that was sent in it. If that is news, it has just been edited."""
    text = _clean(typed)
    if text == _clean(box.text) and (box.edited or not text):
        return box._replace(text=text)
    return edit(box, text)


def _clean(text: str) -> str:
    # PostgreSQL cannot store NUL.
    text = text.replace("\0", "").strip()[:_LONGEST_TEXT]
    return text if phrase_text(text) else ""
