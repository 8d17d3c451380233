from sqlalchemy import UniqueConstraint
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


class EarlierShare(SQLModel, table=True):
    """A property's share of lists for a concept, in the earlier norms that were uploaded."""

    __tablename__ = "earlier_share"

    id: int = primary_key()
    study_id: int = belongs_to("study")
    concept: str
    property: str
    share: float


class PublicationDetails(SQLModel, table=True):
    """What the researcher last filled in to publish the norms."""

    __tablename__ = "publication_details"
    __table_args__ = (UniqueConstraint("study_id"),)

    id: int = primary_key()
    study_id: int = belongs_to("study", index=False)
    title: str = ""
    authors: str = ""
    description: str = ""
    licence: str = ""
    citation: str = ""
