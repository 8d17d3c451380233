"""SQLite no longer reuses the ids that the Close, Erase and Split buttons send."""

from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    if op.get_bind().dialect.name == "sqlite":
        never_reused = {"sqlite_autoincrement": True}
        for table in ("sample", "participant", "decisionpart"):
            with op.batch_alter_table(table, recreate="always", table_kwargs=never_reused):
                pass
