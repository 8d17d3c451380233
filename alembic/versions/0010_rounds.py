"""Rounds and e-mail. A study that has been launched keeps its rolling admission."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    for name, kind, default in (
        ("in_rounds", sa.Boolean(), sa.false()),
        ("leaning", sa.String(32), "balanced"),
        ("hourly_rate", sa.Float(), "12"),
        ("currency", sa.String(), "USD"),
        ("fixed_minutes", sa.Float(), "2"),
        ("minutes_per_concept", sa.Float(), "1"),
    ):
        op.add_column("study", sa.Column(name, kind, nullable=False, server_default=default))
    op.execute(
        """UPDATE study SET in_rounds = true WHERE status = 'draft' AND id IN
            (SELECT study_id FROM recruiting WHERE recruiter IN ('prolific', 'connect', 'panel'))"""
    )
    op.add_column("participant", sa.Column("round_id", sa.Integer()))
    op.add_column("participant", sa.Column("sitting_length", sa.Integer()))
    _create(
        "study_round",
        {"study_id": "study"},
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("currency", sa.String(), nullable=False),
        sa.Column("opened_at", MOMENT, nullable=False),
        sa.Column("ended_at", MOMENT),
        unique=("study_id", "number"),
        ids_never_reused=True,
    )
    _create(
        "round_offer",
        {"round_id": "study_round", "group_id": "study_group"},
        *_numbers("participants", "concepts_each", "minutes", "fee_cents"),
        unique=("round_id", "group_id"),
        ids_never_reused=True,
    )
    _create(
        "round_quota",
        {"round_id": "study_round", "sample_id": "sample"},
        *_numbers("lists", "goal"),
        unique=("round_id", "sample_id"),
    )
    _create(
        "round_place",
        {"round_id": "study_round", "group_id": "study_group", "participant_id": "participant"},
        sa.Column("visitor", sa.String()),
        sa.Column("seen_at", MOMENT, nullable=False),
        sa.Column("present_until", MOMENT),
        unique=("round_id", "visitor"),
        optional=("group_id", "participant_id"),
    )
    _create(
        "round_proposal",
        {"study_id": "study"},
        sa.Column("at", MOMENT, nullable=False),
        sa.Column("terms", sa.String(), nullable=False),
        sa.Column("coding", sa.String(), nullable=False),
        sa.Column("content", sa.JSON(), nullable=False),
        ids_never_reused=True,
    )
    op.add_column(
        "account", sa.Column("wants_mail", sa.Boolean(), nullable=False, server_default=sa.true())
    )
    _create(
        "mail_message",
        {"study_id": "study", "account_id": "account"},
        *(sa.Column(name, sa.String(), nullable=False) for name in ("topic", "subject", "body")),
        sa.Column("at", MOMENT, nullable=False),
        sa.Column("due_at", MOMENT),
        sa.Column("error", sa.String(), nullable=False),
        unique=("study_id", "topic", "account_id"),
    )
    op.create_index("ix_mail_message_due_at", "mail_message", ["due_at"])


def _numbers(*names: str) -> list[sa.Column[int]]:
    return [sa.Column(name, sa.Integer(), nullable=False) for name in names]


def _create(
    table: str,
    parents: dict[str, str],
    *columns: sa.schema.SchemaItem,
    unique: tuple[str, ...] = (),
    optional: tuple[str, ...] = (),
    ids_never_reused: bool = False,
) -> None:
    """A table with an id. Its rows are deleted with their `parents`, which map column to table."""
    keys = [
        sa.Column(
            column,
            sa.Integer(),
            sa.ForeignKey(f"{parent}.id", name=f"fk_{table}_{column}", ondelete="CASCADE"),
            nullable=column in optional,
        )
        for column, parent in parents.items()
    ]
    op.create_table(
        table,
        *_numbers("id"),
        *keys,
        *columns,
        sa.PrimaryKeyConstraint("id", name=f"pk_{table}"),
        *([sa.UniqueConstraint(*unique, name=f"uq_{table}_{'_'.join(unique)}")] if unique else []),
        sqlite_autoincrement=ids_never_reused,
    )
    for column in parents:
        if column not in unique[:1]:
            op.create_index(f"ix_{table}_{column}", table, [column])
