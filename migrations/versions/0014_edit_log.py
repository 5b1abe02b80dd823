"""Add the log of recent edits and their scores."""

import sqlalchemy as sa
from alembic import op
from geoalchemy2 import Geometry
from sqlalchemy.dialects import postgresql

revision = "0014_edit_log"
down_revision = "0013_analysts"


def upgrade() -> None:
    op.create_table(
        "edit_log",
        sa.Column("edit_id", sa.BigInteger(), sa.Identity(always=False), autoincrement=True, nullable=False),
        sa.Column("batch_id", sa.BigInteger(), nullable=False),
        sa.Column("osm_type", sa.Text(), nullable=False),
        sa.Column("osm_id", sa.BigInteger(), nullable=False),
        sa.Column("edited_at", postgresql.TIMESTAMP(timezone=True), nullable=False),
        sa.Column("version", sa.Integer()),
        sa.Column("uid", sa.Integer()),
        sa.Column("changeset_id", sa.BigInteger()),
        sa.Column("old_edited_at", postgresql.TIMESTAMP(timezone=True)),
        sa.Column("old_version", sa.Integer()),
        sa.Column("old_uid", sa.Integer()),
        sa.Column("old_tags", postgresql.JSONB()),
        sa.Column("new_tags", postgresql.JSONB()),
        sa.Column("old_refs", sa.ARRAY(sa.BigInteger())),
        sa.Column("new_refs", sa.ARRAY(sa.BigInteger())),
        sa.Column("old_geom", Geometry("GEOMETRY", 4326, spatial_index=False)),
        sa.Column("new_geom", Geometry("GEOMETRY", 4326, spatial_index=False)),
        sa.PrimaryKeyConstraint("edit_id"),
        schema="osmq_data",
    )
    op.create_index(
        "edit_log_author",
        "edit_log",
        ["uid", "edited_at"],
        schema="osmq_data",
        postgresql_where=sa.text("uid IS NOT NULL"),
    )
    op.create_index("edit_log_batch", "edit_log", ["batch_id"], schema="osmq_data")
    op.create_index("edit_log_object", "edit_log", ["osm_id", "batch_id"], schema="osmq_data")
    op.create_index(
        "edit_log_old_geom",
        "edit_log",
        ["old_geom"],
        schema="osmq_data",
        postgresql_using="gist",
        postgresql_where=sa.text("old_geom IS NOT NULL"),
    )
    op.create_index("edit_log_time", "edit_log", ["edited_at"], schema="osmq_data")
    op.create_table(
        "edit_scores",
        sa.Column("edit_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("error_probability", sa.REAL(), nullable=False),
        sa.Column("aspect", sa.Text(), nullable=False),
        sa.Column("tag_key", sa.Text()),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["edit_id"], ["osmq_data.edit_log.edit_id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("edit_id"),
        schema="osmq_data",
    )
    op.create_index("edit_scores_probability", "edit_scores", ["error_probability"], schema="osmq_data")
