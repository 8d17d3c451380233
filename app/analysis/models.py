from sqlmodel import SQLModel

from app.db.columns import belongs_to, primary_key


class Rating(SQLModel, table=True):
    """A concept's value on an uploaded scale, such as concreteness."""

    id: int = primary_key()
    study_id: int = belongs_to("study")
    # Its label and not its id, so that a concept that is removed and imported again is still rated.
    concept: str
    scale: str
    value: float
