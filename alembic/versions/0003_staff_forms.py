"""Forms that act once, who made an invitation, and ids that an old page cannot mistake."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "sentform",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("location", sa.String(), nullable=True),
        sa.PrimaryKeyConstraint("key", name="pk_sentform"),
    )
    with op.batch_alter_table("invitation") as invitation:
        invitation.add_column(sa.Column("account_id", sa.Integer(), nullable=True))
        invitation.create_foreign_key(
            "fk_invitation_account_id", "account", ["account_id"], ["id"], ondelete="CASCADE"
        )
        invitation.create_index("ix_invitation_account_id", ["account_id"])
    # These links had stopped working, but were still listed as in use.
    op.execute(
        "DELETE FROM readtoken WHERE NOT EXISTS (SELECT 1 FROM membership WHERE role <> 'coder' "
        "AND membership.study_id = readtoken.study_id "
        "AND membership.account_id = readtoken.account_id)"
    )
    if op.get_bind().dialect.name == "sqlite":
        never_reused = {"sqlite_autoincrement": True}
        for table in ("invitation", "membership", "question", "readtoken", "study_group"):
            with op.batch_alter_table(table, recreate="always", table_kwargs=never_reused):
                pass
