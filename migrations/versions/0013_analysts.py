"""Add the tag indexes, and the tables of checks and districts."""

import sqlalchemy as sa
from alembic import op
from geoalchemy2 import Geometry
from sqlalchemy.dialects import postgresql

revision = "0013_analysts"
down_revision = "0012_routing"


def upgrade() -> None:
    op.create_table(
        "check_rows",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("osm_type", sa.Text(), nullable=False),
        sa.Column("osm_id", sa.BigInteger(), nullable=False),
        sa.Column("name", sa.Text()),
        sa.Column("tag_key", sa.Text()),
        sa.Column("current_value", sa.Text()),
        sa.Column("suggested_value", sa.Text()),
        sa.Column("confidence", sa.REAL(), nullable=False),
        sa.Column("impact", sa.REAL()),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("evidence", postgresql.JSONB(), nullable=False),
        sa.Column("shape", Geometry("GEOMETRY", 4326, spatial_index=False), nullable=False),
        schema="osmq_data",
    )
    op.create_index("check_rows_kind", "check_rows", ["kind"], schema="osmq_data")
    op.create_table(
        "checks",
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("query", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("added_at", postgresql.TIMESTAMP(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("error", sa.Text()),
        sa.Column("row_count", sa.Integer()),
        sa.Column("skipped_count", sa.Integer()),
        sa.Column("map_revision", sa.Text()),
        sa.Column("has_map_changed", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.PrimaryKeyConstraint("name"),
        schema="osmq_data",
    )
    op.create_table(
        "custom_districts",
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("geom", Geometry("MULTIPOLYGON", 4326, spatial_index=False), nullable=False),
        sa.PrimaryKeyConstraint("name"),
        schema="osmq_data",
    )
    op.create_table(
        "district_history",
        sa.Column("district_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("data_date", sa.Date(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("measures", postgresql.JSONB(), nullable=False),
        sa.PrimaryKeyConstraint("district_id", "data_date"),
        schema="osmq_data",
    )
    op.create_table(
        "district_pieces",
        sa.Column("piece_id", sa.BigInteger(), sa.Identity(always=True), autoincrement=True, nullable=False),
        sa.Column("cell_id", sa.BigInteger(), nullable=False),
        sa.Column("is_cell", sa.Boolean(), nullable=False),
        sa.Column("district_ids", sa.ARRAY(sa.BigInteger()), nullable=False),
        sa.Column("measures", postgresql.JSONB()),
        sa.Column("geom", Geometry("POLYGON", 4326, spatial_index=False), nullable=False),
        sa.PrimaryKeyConstraint("piece_id"),
        schema="osmq_data",
    )
    op.create_index("district_pieces_cell", "district_pieces", ["cell_id"], schema="osmq_data")
    op.create_index("district_pieces_geom", "district_pieces", ["geom"], schema="osmq_data", postgresql_using="gist")
    op.create_table(
        "districts",
        sa.Column("district_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("admin_level", sa.Integer()),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("is_primary", sa.Boolean(), nullable=False),
        sa.Column("measures", postgresql.JSONB()),
        sa.Column("geom", Geometry("MULTIPOLYGON", 4326, spatial_index=False), nullable=False),
        sa.PrimaryKeyConstraint("district_id"),
        schema="osmq_data",
    )
    op.create_index("districts_geom", "districts", ["geom"], schema="osmq_data", postgresql_using="gist")
    op.create_index(
        "points_tags",
        "points",
        ["tags"],
        schema="osmq_data",
        postgresql_using="gin",
        postgresql_where=sa.text("tags <> '{}'::jsonb"),
    )
    op.create_index(
        "relations_tags",
        "relations",
        ["tags"],
        schema="osmq_data",
        postgresql_using="gin",
        postgresql_where=sa.text("tags <> '{}'::jsonb"),
    )
    op.create_index(
        "ways_tags",
        "ways",
        ["tags"],
        schema="osmq_data",
        postgresql_using="gin",
        postgresql_where=sa.text("tags <> '{}'::jsonb"),
    )
