"""Rename the history tables, the way lineage and their columns."""

from alembic import op

revision = "0007_history_tables"
down_revision = "0006_etymology"

TABLES = {
    "past_nodes": "node_history",
    "past_ways": "way_history",
    "past_relations": "relation_history",
    "road_handovers": "way_lineage",
}
INDEXES = {
    "past_nodes_id": "node_history_id",
    "past_ways_id": "way_history_id",
    "past_relations_id": "relation_history_id",
    "road_handovers_giver": "way_lineage_source",
    "road_handovers_taker": "way_lineage_target",
}
COLUMNS = [
    ("way_lineage", "giver_id", "source_way_id"),
    ("way_lineage", "giver_version", "source_version"),
    ("way_lineage", "taker_id", "target_way_id"),
    ("way_lineage", "taker_version", "target_version"),
    ("road_edits", "district_id", "coarse_cell_id"),
    ("road_values", "held_from", "valid_from"),
    ("road_values", "held_until", "valid_until"),
]


def upgrade() -> None:
    for old_name, new_name in TABLES.items():
        op.rename_table(old_name, new_name, schema="osmq_data")
    for old_name, new_name in INDEXES.items():
        op.execute(f"ALTER INDEX osmq_data.{old_name} RENAME TO {new_name}")
    for table, old_name, new_name in COLUMNS:
        op.alter_column(table, old_name, new_column_name=new_name, schema="osmq_data")
