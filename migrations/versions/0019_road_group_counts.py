"""Store the road classes of each regional group."""

import sqlalchemy as sa
from alembic import op

revision = "0019_road_group_counts"
down_revision = "0018_street_evidence"


def upgrade() -> None:
    op.create_table(
        "road_group_counts",
        sa.Column("group_key", sa.BigInteger(), nullable=False),
        sa.Column("group_name", sa.Text(), nullable=False),
        sa.Column("fold", sa.SmallInteger(), nullable=False),
        sa.Column("street_fold", sa.SmallInteger(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("road_count", sa.Integer(), nullable=False),
        schema="osmq_data",
    )
    op.create_index("road_group_counts_key", "road_group_counts", ["group_key"], unique=False, schema="osmq_data")
