from sqlmodel import SQLModel

from app.db.columns import belongs_to, primary_key


class Rating(SQLModel, table=True):
    """A concept's value on an uploaded scale, such as concreteness."""

    id: int = primary_key()
    concept_id: int = belongs_to("concept")
    scale: str
    value: float
