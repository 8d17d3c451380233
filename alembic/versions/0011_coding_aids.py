"""A study can choose a language model and implied parts, and a text is found across concepts."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("codingsettings", sa.Column("embedding_model", sa.String(), nullable=True))
    implied = sa.Column("implied_parts", sa.Boolean(), nullable=False, server_default=sa.false())
    op.add_column("codingsettings", implied)
    op.create_index("ix_phrase_text", "phrase", ["text"])
