"""Add the tables of the routing stage."""

import sqlalchemy as sa
from alembic import op
from geoalchemy2 import Geometry

revision = "0012_routing"
down_revision = "0011_consistency"


def upgrade() -> None:
    op.create_table(
        "routing_faults",
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("fault_type", sa.Text(), nullable=False),
        sa.Column("modes", sa.ARRAY(sa.Text()), nullable=False),
        sa.Column("way_id", sa.BigInteger(), nullable=False),
        sa.Column("other_way_id", sa.BigInteger(), nullable=False),
        sa.Column("node_id", sa.BigInteger(), nullable=False),
        sa.Column("other_node_id", sa.BigInteger(), nullable=False),
        sa.Column("gap_m", sa.REAL(), nullable=False),
        sa.Column("detour_m", sa.REAL(), nullable=True),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.Column("cut_off_way_ids", sa.ARRAY(sa.BigInteger()), nullable=False),
        sa.Column("cut_off_m", sa.REAL(), nullable=False),
        sa.Column("address_count", sa.Integer(), nullable=False),
        sa.Column("poi_count", sa.Integer(), nullable=False),
        sa.Column("oneway_edit", sa.Text(), nullable=True),
        sa.Column("impact", sa.REAL(), nullable=False),
        sa.Column("features", sa.ARRAY(sa.REAL()), nullable=False),
        sa.Column("gap", Geometry(srid=4326, spatial_index=False), nullable=False),
        sa.Column("detour", Geometry(geometry_type="LINESTRING", srid=4326, spatial_index=False), nullable=True),
        sa.Column(
            "cut_off_lines", Geometry(geometry_type="MULTILINESTRING", srid=4326, spatial_index=False), nullable=True
        ),
        sa.Column("extent", Geometry(geometry_type="POLYGON", srid=4326, spatial_index=False), nullable=False),
        schema="osmq_data",
    )
    op.create_index("routing_faults_extent", "routing_faults", ["extent"], schema="osmq_data", postgresql_using="gist")
    op.create_table(
        "routing_scores",
        sa.Column("subject", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("probability", sa.REAL(), nullable=False),
        sa.PrimaryKeyConstraint("subject"),
        schema="osmq_data",
    )
    op.create_table(
        "routing_stranded_parts",
        sa.Column("mode", sa.Text(), nullable=False),
        sa.Column("way_ids", sa.ARRAY(sa.BigInteger()), nullable=False),
        sa.Column("extent", Geometry(geometry_type="POLYGON", srid=4326, spatial_index=False), nullable=False),
        schema="osmq_data",
    )
    op.create_index(
        "routing_stranded_parts_ways", "routing_stranded_parts", ["way_ids"], schema="osmq_data", postgresql_using="gin"
    )
