"""Satura publishes rounds on Prolific, follows their submissions, and steers several studies."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def _required(kind: sa.types.TypeEngine, *names: str) -> list[sa.Column]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _key(table: str, column: str, target: str, ondelete: str = "CASCADE") -> sa.Constraint:
    name = f"fk_{table}_{column}"
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=name, ondelete=ondelete)


def upgrade() -> None:
    op.create_table(
        "prolific_autopilot",
        *_required(sa.Integer(), "study_id", "screen_out_slots"),
        *_required(sa.String(), "workspace_id", "project_id", "link_root", "notice"),
        *_required(sa.JSON(), "patterns"),
        *_required(sa.Boolean(), "must_search"),
        sa.Column("screen_out_reward", sa.Integer()),
        sa.Column("spending_limit", sa.Integer()),
        sa.Column("tried_at", sa.DateTime(timezone=True)),
        _key("prolific_autopilot", "study_id", "study"),
        sa.PrimaryKeyConstraint("study_id", name="pk_prolific_autopilot"),
    )
    op.create_table(
        "prolific_posting",
        *_required(sa.Integer(), "id", "study_id", "places", "minutes", "reward", "cost"),
        *_required(sa.Integer(), "screen_out_reward", "screen_out_slots"),
        *_required(sa.String(), "key", "pattern_id", "url", "status", "problem"),
        *_required(sa.Boolean(), "is_ordered", "is_throttled", "is_missing"),
        *_required(sa.JSON(), "counts"),
        sa.Column("round_number", sa.Integer()),
        sa.Column("group_id", sa.Integer()),
        sa.Column("remote_id", sa.String()),
        sa.Column("checked_at", sa.DateTime(timezone=True)),
        _key("prolific_posting", "study_id", "study"),
        _key("prolific_posting", "group_id", "study_group", "SET NULL"),
        sa.PrimaryKeyConstraint("id", name="pk_prolific_posting"),
        sa.UniqueConstraint("study_id", "key", name="uq_prolific_posting_study_id_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_prolific_posting_group_id", "prolific_posting", ["group_id"])
    op.create_table(
        "prolific_submission",
        *_required(sa.Integer(), "id", "posting_id"),
        *_required(sa.String(), "remote_id", "status", "entered_code", "problem"),
        *_required(sa.Boolean(), "is_approving"),
        sa.Column("participant_id", sa.Integer()),
        _key("prolific_submission", "posting_id", "prolific_posting"),
        _key("prolific_submission", "participant_id", "participant"),
        sa.PrimaryKeyConstraint("id", name="pk_prolific_submission"),
        sa.UniqueConstraint(
            "posting_id", "remote_id", name="uq_prolific_submission_posting_id_remote_id"
        ),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_prolific_submission_participant_id", "prolific_submission", ["participant_id"]
    )
    op.add_column(
        "participant",
        sa.Column("is_unpaid", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    _remember_each_pause()


def _remember_each_pause() -> None:
    with op.batch_alter_table("recruiter_connection") as batch:
        batch.add_column(sa.Column("paused_studies", sa.JSON()))
        batch.add_column(sa.Column("is_halted", sa.Boolean()))
    connections = sa.table(
        "recruiter_connection",
        *(sa.column(name) for name in ("id", "study_id", "remote_id")),
        *(sa.column(name, sa.Boolean()) for name in ("auto_pause", "paused_by_us", "is_halted")),
        sa.column("paused_studies", sa.JSON()),
    )
    database = op.get_bind()
    for row in database.execute(sa.select(connections)).all():
        values = {"paused_studies": [row.remote_id] if row.paused_by_us else [], "is_halted": False}
        database.execute(connections.update().where(connections.c.id == row.id).values(values))
    # Following a closed study would now exclude people, and so change results that are final.
    studies = sa.table("study", sa.column("id"), sa.column("status"))
    closed = connections.c.study_id.in_(sa.select(studies.c.id).filter_by(status="closed"))
    database.execute(connections.update().where(closed).values(auto_pause=False))
    with op.batch_alter_table("recruiter_connection") as batch:
        batch.drop_column("paused_by_us")
        batch.alter_column("paused_studies", nullable=False)
        batch.alter_column("is_halted", nullable=False)
