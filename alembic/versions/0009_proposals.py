"""Tables made elsewhere can propose codes for a coder to confirm."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "proposal",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("action_id", sa.Integer(), nullable=False),
        sa.Column("phrase_id", sa.Integer(), nullable=False),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["action_id"], ["action.id"], name="fk_proposal_action_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["phrase_id"], ["phrase.id"], name="fk_proposal_phrase_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_proposal"),
    )
    op.create_index("ix_proposal_action_id", "proposal", ["action_id"])
    op.create_index("ix_proposal_phrase_id", "proposal", ["phrase_id"])
