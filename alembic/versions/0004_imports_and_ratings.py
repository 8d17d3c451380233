"""Imports remember what they changed, ratings outlive their concepts, and participants keep how
they were recruited."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("data_import", sa.Column("builds_on_id", sa.Integer(), nullable=True))
    op.add_column("importaddition", sa.Column("filled_in", sa.String(), nullable=True))
    _note_recruiters()
    _move_ratings_to_studies()


def _note_recruiters() -> None:
    op.add_column("participant", sa.Column("recruiter", sa.String(32), nullable=True))
    # An open link and a lab left no record. With no token, a participant came from an archive.
    op.execute(
        """UPDATE participant SET recruiter = coalesce(
            (SELECT recruiter FROM recruit WHERE participant_id = participant.id),
            (SELECT 'lab' FROM recruiting WHERE study_id = participant.study_id
                AND recruiting.recruiter = 'lab' AND participant.token IS NOT NULL),
            CASE WHEN token IS NOT NULL THEN 'open' END
        ) WHERE source = 'live'"""
    )


def _move_ratings_to_studies() -> None:
    op.add_column("rating", sa.Column("study_id", sa.Integer()))
    op.add_column("rating", sa.Column("concept", sa.String()))
    op.execute(
        """UPDATE rating SET (study_id, concept) =
            (SELECT c.study_id, c.label FROM concept AS c WHERE c.id = rating.concept_id)"""
    )
    op.drop_index("ix_rating_concept_id", "rating")
    with op.batch_alter_table("rating") as batch:
        batch.drop_column("concept_id")
        batch.alter_column("study_id", nullable=False)
        batch.alter_column("concept", nullable=False)
        batch.create_foreign_key(
            "fk_rating_study_id", "study", ["study_id"], ["id"], ondelete="CASCADE"
        )
    op.create_index("ix_rating_study_id", "rating", ["study_id"])
