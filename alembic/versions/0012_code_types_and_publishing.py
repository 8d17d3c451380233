"""Codes have types, and a study keeps its earlier norms and the details of its publication."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def _create(
    name: str, parents: list[str], *columns: sa.Column, once: str = "", **options: bool
) -> None:
    """A table whose rows are deleted with their `parents`. It has one row for each of `once`."""
    keys = {parent: f"{parent}_id" for parent in parents}
    op.create_table(
        name,
        sa.Column("id", sa.Integer(), nullable=False),
        *(sa.Column(key, sa.Integer(), nullable=key == "data_import_id") for key in keys.values()),
        *columns,
        *(
            sa.ForeignKeyConstraint(
                [key], [f"{parent}.id"], name=f"fk_{name}_{key}", ondelete="CASCADE"
            )
            for parent, key in keys.items()
        ),
        *([sa.UniqueConstraint(keys[once], name=f"uq_{name}_{keys[once]}")] if once else []),
        sa.PrimaryKeyConstraint("id", name=f"pk_{name}"),
        **options,
    )
    for parent, key in keys.items():
        if parent != once:
            op.create_index(f"ix_{name}_{key}", name, [key])


def _texts(*names: str) -> list[sa.Column]:
    return [sa.Column(name, sa.String(), nullable=False) for name in names]


def upgrade() -> None:
    _create("code_type", ["study"], *_texts("name"), sqlite_autoincrement=True)
    _create("typed_code", ["code", "code_type", "data_import"], once="code")
    share = sa.Column("share", sa.Float(), nullable=False)
    _create("earlier_share", ["study"], *_texts("concept", "property"), share)
    details = _texts("title", "authors", "description", "licence", "citation")
    _create("publication_details", ["study"], *details, once="study")
