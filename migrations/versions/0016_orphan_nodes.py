"""Add the routing stage's orphan nodes, and the route in which an edit left a gap."""

import sqlalchemy as sa
from alembic import op
from geoalchemy2 import Geometry

revision = "0016_orphan_nodes"
down_revision = "0015_survey_and_search"


def upgrade() -> None:
    op.create_table(
        "routing_orphan_nodes",
        sa.Column("node_id", sa.BigInteger, nullable=False),
        sa.Column("geom", Geometry("POINT", 4326, spatial_index=False), nullable=False),
        schema="osmq_data",
    )
    op.create_index(
        "routing_orphan_nodes_geom", "routing_orphan_nodes", ["geom"], schema="osmq_data", postgresql_using="gist"
    )
    op.add_column("edit_scores", sa.Column("route_id", sa.BigInteger), schema="osmq_data")
