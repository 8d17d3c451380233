"""Second codings become final, keep their reason, and record whether they were served at random.

The defaults suit stored rows: their codings are final, and their draw was not in random order.
"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("recoding", sa.Column("invalid_reason", sa.String(), nullable=True))
    for name in ("provisional", "awaits_turn"):
        column = sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())
        op.add_column("recoding", column)
    repeats = sa.Column("coded_repeats", sa.Integer(), nullable=False, server_default="0")
    op.add_column("study", repeats)
