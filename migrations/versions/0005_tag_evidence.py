"""Store the evidence for missing categories, and give the tag tables' columns standard names."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0005_tag_evidence"
down_revision = "0004_road_features"


def upgrade() -> None:
    for table, old_name, new_name in (
        ("tag_objects", "spot", "location"),
        ("tag_objects", "detail", "uncategorized_class"),
        ("tag_misspellings", "uses", "usage_count"),
        ("tag_misspellings", "common_uses", "common_usage_count"),
    ):
        op.alter_column(table, old_name, new_column_name=new_name, schema="osmq_data")
    op.execute("ALTER INDEX osmq_data.tag_objects_spot RENAME TO tag_objects_location")
    op.add_column("tag_misspellings", sa.Column("typo_count", sa.SmallInteger), schema="osmq_data")
    op.create_table(
        "tag_term_counts",
        sa.Column("term", sa.Text, primary_key=True),
        sa.Column("is_name", sa.Boolean, primary_key=True),
        sa.Column("is_line", sa.Boolean, primary_key=True),
        sa.Column("object_count", sa.Integer, nullable=False),
        sa.Column("category_counts", JSONB, nullable=False),
        schema="osmq_data",
    )
    op.create_table(
        "tag_proposals",
        sa.Column("object_key", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("category", sa.Text, nullable=False),
        sa.Column("evidence_type", sa.Text, nullable=False),
        sa.Column("term", sa.Text, nullable=False),
        sa.Column("support_count", sa.Integer, nullable=False),
        sa.Column("object_count", sa.Integer, nullable=False),
        sa.Column("confidence", sa.REAL, nullable=False),
        schema="osmq_data",
    )
