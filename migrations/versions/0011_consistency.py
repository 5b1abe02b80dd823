"""Add the tables of the consistency stage."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0011_consistency"
down_revision = "0010_road_sites"


def upgrade() -> None:
    op.create_table(
        "consistency_objects",
        sa.Column("object_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("lon", sa.Double(), nullable=False),
        sa.Column("lat", sa.Double(), nullable=False),
        sa.Column("cell_id", sa.BigInteger(), nullable=False),
        sa.Column("street_id", sa.BigInteger(), nullable=True),
        sa.Column("first_node_id", sa.BigInteger(), nullable=True),
        sa.Column("last_node_id", sa.BigInteger(), nullable=True),
        sa.Column("first_azimuth", sa.REAL(), nullable=True),
        sa.Column("last_azimuth", sa.REAL(), nullable=True),
        sa.Column("size_m", sa.REAL(), nullable=False),
        sa.Column("dimension", sa.SmallInteger(), nullable=False),
        sa.Column("category", sa.Text(), nullable=True),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("tags", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.PrimaryKeyConstraint("object_key"),
        schema="osmq_data",
    )
    op.create_index("consistency_objects_cell", "consistency_objects", ["cell_id"], unique=False, schema="osmq_data")
    op.create_index(
        "consistency_objects_first_node",
        "consistency_objects",
        ["first_node_id"],
        unique=False,
        schema="osmq_data",
        postgresql_where=sa.text("first_node_id IS NOT NULL"),
    )
    op.create_index(
        "consistency_objects_last_node",
        "consistency_objects",
        ["last_node_id"],
        unique=False,
        schema="osmq_data",
        postgresql_where=sa.text("last_node_id IS NOT NULL"),
    )
    op.create_index(
        "consistency_objects_street",
        "consistency_objects",
        ["street_id"],
        unique=False,
        schema="osmq_data",
        postgresql_where=sa.text("street_id IS NOT NULL"),
    )
    op.create_index(
        "consistency_objects_street_name",
        "consistency_objects",
        ["name", "lat"],
        unique=False,
        schema="osmq_data",
        postgresql_where=sa.text("street_id IS NOT NULL"),
    )
    op.create_table(
        "consistency_peer_values",
        sa.Column("scope_id", sa.BigInteger(), nullable=False),
        sa.Column("scope_level", sa.SmallInteger(), nullable=False),
        sa.Column("peer_class", sa.Text(collation="C"), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("object_count", sa.Integer(), nullable=False),
        sa.Column("total_count", sa.Integer(), nullable=False),
        schema="osmq_data",
    )
    op.create_index(
        "consistency_peer_values_scope",
        "consistency_peer_values",
        ["scope_id", "peer_class"],
        unique=False,
        schema="osmq_data",
    )
    op.create_table(
        "consistency_scores",
        sa.Column("object_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("key", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("old_value", sa.Text(), nullable=True),
        sa.Column("new_value", sa.Text(), nullable=True),
        sa.Column("support_count", sa.Integer(), nullable=False),
        sa.Column("own_count", sa.Integer(), nullable=False),
        sa.Column("total_count", sa.Integer(), nullable=False),
        sa.Column("facts", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.Column("confidence", sa.REAL(), nullable=False),
        sa.PrimaryKeyConstraint("object_key", "key"),
        schema="osmq_data",
    )
    op.create_table(
        "consistency_suggestions",
        sa.Column("object_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("key", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("probability", sa.REAL(), nullable=False),
        sa.PrimaryKeyConstraint("object_key", "key"),
        schema="osmq_data",
    )
    op.create_index(
        "consistency_suggestions_osm_id",
        "consistency_suggestions",
        [sa.literal_column("(object_key >> 2)")],
        unique=False,
        schema="osmq_data",
    )
    op.create_table(
        "consistency_token_categories",
        sa.Column("token", sa.Text(collation="C"), autoincrement=False, nullable=False),
        sa.Column("family", sa.Text(collation="C"), autoincrement=False, nullable=False),
        sa.Column("top_category", sa.Text(), nullable=False),
        sa.Column("total_count", sa.Integer(), nullable=False),
        sa.Column("category_counts", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.PrimaryKeyConstraint("token", "family"),
        schema="osmq_data",
    )
    op.create_table(
        "consistency_value_counts",
        sa.Column("key", sa.Text(collation="C"), nullable=False),
        sa.Column("normalized_value", sa.Text(collation="C"), nullable=False),
        sa.Column("value", sa.Text(collation="C"), nullable=False),
        sa.Column("object_count", sa.Integer(), nullable=False),
        schema="osmq_data",
    )
    op.create_index(
        "consistency_value_counts_value",
        "consistency_value_counts",
        ["normalized_value", "key"],
        unique=False,
        schema="osmq_data",
    )
    op.create_table(
        "consistency_word_counts",
        sa.Column("normalized_word", sa.Text(collation="C"), nullable=False),
        sa.Column("word", sa.Text(collation="C"), nullable=False),
        sa.Column("word_position", sa.SmallInteger(), nullable=False),
        sa.Column("name_count", sa.Integer(), nullable=False),
        schema="osmq_data",
    )
    op.create_index(
        "consistency_word_counts_word", "consistency_word_counts", ["normalized_word"], unique=False, schema="osmq_data"
    )
    op.create_table(
        "consistency_word_deletions",
        sa.Column("deletion", sa.Text(collation="C"), nullable=False),
        sa.Column("word", sa.Text(collation="C"), nullable=False),
        sa.Column("name_count", sa.Integer(), nullable=False),
        schema="osmq_data",
    )
    op.create_index(
        "consistency_word_deletions_deletion",
        "consistency_word_deletions",
        ["deletion"],
        unique=False,
        schema="osmq_data",
    )
