"""Drafts hold boxes that merge one by one, and a browser without cookies gets a one-time key."""

import hashlib
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

listings = sa.table(
    "listing", sa.column("id"), sa.column("participant_id"), sa.column("draft", sa.JSON)
)
participants = sa.table(
    "participant", sa.column("id"), sa.column("token"), sa.column("station_token")
)


def upgrade() -> None:
    op.add_column("participant", sa.Column("one_time_key", sa.String(), nullable=True))
    op.add_column("participant", sa.Column("draft", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column(
        "listing",
        sa.Column("has_late_words", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    _retire_own_notices()
    connection = op.get_bind()
    drafted = (
        sa.select(*listings.c["id", "draft"], *participants.c["token", "station_token"])
        .join_from(listings, participants, listings.c.participant_id == participants.c.id)
        .where(sa.cast(listings.c.draft, sa.Text) != "[]")
    )
    for listing_id, pages, *tokens in connection.execute(drafted).all():
        owners = {hashlib.sha256(token.encode()).hexdigest()[:16] for token in tokens if token}
        drafts = _by_author(pages or [], owners)
        connection.execute(listings.update().filter_by(id=listing_id).values(draft=drafts))


def _retire_own_notices() -> None:
    """A study's own wording of this text promises what no longer happens. Its log keeps it."""
    texts = sa.table("owntext", *map(sa.column, ("study_id", "key", "text")))
    at = sa.column("at", sa.DateTime(timezone=True))
    log = sa.table("studychange", sa.column("study_id"), sa.column("description"), at)
    outdated = texts.c.key == "earlier_draft"
    for row in op.get_bind().execute(sa.select(texts).where(outdated)).all():
        told = f"The upgrade reset “Resuming without the personal link”, which read: {row.text}"
        entry = {"study_id": row.study_id, "at": datetime.now(UTC), "description": told}
        op.get_bind().execute(log.insert().values(entry))
    op.execute(texts.delete().where(outdated))


def _by_author(pages: list[dict[str, Any]], owners: set[str]) -> list[dict[str, Any]]:
    """There was one draft for each page. A text that several of them hold is taken once."""
    drafts: dict[str, dict[str, Any]] = {}
    for page in reversed(pages):
        author = "owner" if page["author"] in owners else page["author"]
        signals = {name: value for name, value in page["signals"].items() if value is not None}
        empty = {"author": author, "boxes": [], "signals": signals, "heard": {}}
        draft = drafts.setdefault(author, empty)
        taken = {text for _id, _edited, text, *_times in draft["boxes"]}
        draft["boxes"] += [
            [f"{page['page']}-{place:03}", 1, text, *times]
            for place, (text, *times) in enumerate(page["entries"])
            if text not in taken
        ]
    return list(drafts.values())
