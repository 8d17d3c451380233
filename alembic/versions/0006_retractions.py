"""A ledger of erasures and revocations, which starts with the withdrawals made so far."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    retraction = op.create_table(
        "retraction",
        sa.Column("kind", sa.String(32), nullable=False),
        sa.Column("study", sa.String(), nullable=False),
        sa.Column("subject", sa.String(), nullable=False),
        sa.Column("study_id", sa.Integer()),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("finished", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("kind", "study", "subject", name="pk_retraction"),
    )
    moment = sa.DateTime(timezone=True)
    withdrawn = sa.text(
        "SELECT study_id, created_at, pseudonym, coalesce(erasing_since, started_at) AS at "
        "FROM participant JOIN study ON study.id = study_id "
        "WHERE progress = 'withdrawn' AND source != 'preview'"
    ).columns(created_at=moment, at=moment)
    entries = [
        {
            "kind": "withdrawal",
            "study": f"{row.study_id} {row.created_at:%Y-%m-%d %H:%M:%S.%f}",
            "subject": row.pseudonym,
            "study_id": row.study_id,
            "details": {},
            "at": row.at,
            # So that the worker removes the copies that earlier versions left.
            "finished": False,
        }
        for row in op.get_bind().execute(withdrawn)
    ]
    op.bulk_insert(retraction, entries)
    op.drop_index("ix_participant_erasing", "participant")
    op.drop_column("participant", "erasing_since")
