"""Forms that act once, who made an invitation, lasting ids, and a sample's reason as an enum."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

# How each sentence that was stored began.
_REASONS = {
    "Coverage reached the target": "target-reached",
    "True coverage reached the target": "target-assured",
    "The first stage and its": "stages-collected",
    "The fixed number of lists": "fixed-number-collected",
    "The maximum number of lists": "maximum-reached",
    "Closed by the researcher": "closed",
    "Below the minimum number of": "below-minimum",
    "Below the fixed number of": "below-fixed-number",
    "Coverage is below the target": "below-target",
    "Coverage is not yet assured": "not-yet-assured",
    "In the second stage": "second-stage",
    "Most of its first participants": "mostly-skipped",
    "At the maximum; coding its": "backlog-at-maximum",
    "The first stage must be": "first-stage-uncoded",
    "Too many responses are unreviewed": "backlog-too-large",
    "It is projected to have": "projected-to-suffice",
    "It was complete, and only": "held-down-by-backlog",
}


def upgrade() -> None:
    _store_reasons_as_enums()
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


def _store_reasons_as_enums() -> None:
    table = sa.table("sample", sa.column("reason", sa.String()))
    known = ((table.c.reason.startswith(start), value) for start, value in _REASONS.items())
    op.execute(table.update().values(reason=sa.case(*known, else_="not-judged")))
    with op.batch_alter_table("sample") as sample:
        sample.alter_column("reason", type_=sa.String(32))
