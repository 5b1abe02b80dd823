"""Add the tables for collecting regions."""

import sqlalchemy as sa
from alembic import op
from geoalchemy2 import Geometry
from sqlalchemy.dialects import postgresql

revision = "0021_regions"
down_revision = "0020_road_edit_cells"


def upgrade() -> None:
    op.create_table(
        "region_rows",
        sa.Column("table_name", sa.Text(), nullable=False),
        sa.Column("row_id", sa.BigInteger(), nullable=False),
        sa.Column("region", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer()),
        sa.Column("content", postgresql.JSONB(), nullable=False),
        sa.PrimaryKeyConstraint("table_name", "row_id", "region"),
        schema="osmq_data",
    )
    op.create_index(
        "region_rows_members",
        "region_rows",
        [sa.literal_column("((content -> 0) -> 'members'::text)")],
        schema="osmq_data",
        postgresql_using="gin",
        postgresql_where=sa.text("table_name = 'findings'::text"),
        postgresql_with={"fastupdate": "off"},
    )
    op.create_index("region_rows_region", "region_rows", ["region"], schema="osmq_data")
    op.create_table(
        "region_state",
        sa.Column("only_row", sa.Boolean(), server_default=sa.text("true"), nullable=False),
        sa.Column("sync_token", sa.Text()),
        sa.Column("input_signatures", postgresql.JSONB(), server_default=sa.text("'{}'"), nullable=False),
        sa.CheckConstraint("only_row", name="region_state_only_row_check"),
        sa.PrimaryKeyConstraint("only_row"),
        schema="osmq_data",
    )
    op.create_table(
        "regions",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("database_name", sa.Text(), nullable=False),
        sa.Column("server_id", sa.Text()),
        sa.Column("host", sa.Text()),
        sa.Column("sync_token", sa.Text()),
        sa.Column("collected_at", postgresql.TIMESTAMP(timezone=True)),
        sa.Column("data_date", postgresql.TIMESTAMP(timezone=True)),
        sa.Column("counts", postgresql.JSONB()),
        sa.Column("coverage", Geometry("MULTIPOLYGON", 4326, spatial_index=False)),
        sa.Column("error", sa.Text()),
        sa.PrimaryKeyConstraint("name"),
        schema="osmq_data",
    )
    op.create_table(
        "sent_rows",
        sa.Column("table_name", sa.Text(), nullable=False),
        sa.Column("row_id", sa.BigInteger(), nullable=False),
        sa.Column("digest", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("table_name", "row_id"),
        schema="osmq_data",
    )
