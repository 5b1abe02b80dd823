"""Store the site and the confidence of each proposed road class."""

import sqlalchemy as sa
from alembic import op

revision = "0010_road_sites"
down_revision = "0009_trace_privacy"


def upgrade() -> None:
    op.add_column("road_scores", sa.Column("site_id", sa.BigInteger), schema="osmq_data")
    op.add_column("road_scores", sa.Column("confidence", sa.REAL), schema="osmq_data")
    op.add_column(
        "road_scores", sa.Column("is_selected", sa.Boolean, nullable=False, server_default="false"), schema="osmq_data"
    )
    op.create_index("road_scores_site", "road_scores", ["site_id"], schema="osmq_data")
