from datetime import datetime

from sqlmodel import Field, SQLModel

from app.db.columns import created, table_of


class SentForm(SQLModel, table=True):
    """A staff form that was sent lately, kept so that sending it again does not repeat it."""

    key: str = Field(primary_key=True)
    at: datetime = created()
    # The page that it led to. None while it is being handled.
    location: str | None = None


sent_forms = table_of(SentForm)
