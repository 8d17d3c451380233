from datetime import datetime
from typing import Any

from sqlmodel import Field, SQLModel

from app.db.columns import created, json_value


class StoredForecast(SQLModel, table=True):
    """A study's latest forecast. It can always be computed again."""

    study_id: int = Field(primary_key=True, foreign_key="study.id", ondelete="CASCADE")
    # Changes whenever anything that the forecast rests on does, its format included.
    basis: str
    at: datetime = created()
    figures: dict[str, Any] = json_value()
