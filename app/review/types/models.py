from sqlalchemy import UniqueConstraint
from sqlmodel import SQLModel

from app.db.columns import IDS_NEVER_REUSED, belongs_to, may_belong_to, primary_key, table_of


class CodeType(SQLModel, table=True):
    """One class of a study's scheme, such as taxonomic. The scheme is in the order of the ids."""

    __tablename__ = "code_type"
    __table_args__ = IDS_NEVER_REUSED

    id: int = primary_key()
    study_id: int = belongs_to("study")
    name: str


class TypedCode(SQLModel, table=True):
    """The type that a code has."""

    __tablename__ = "typed_code"
    __table_args__ = (UniqueConstraint("code_id"),)

    id: int = primary_key()
    code_id: int = belongs_to("code", index=False)
    code_type_id: int = belongs_to("code_type")
    # The import that gave it, and whose removal takes it back.
    data_import_id: int | None = may_belong_to("data_import")


code_types, typed_codes = map(table_of, (CodeType, TypedCode))
