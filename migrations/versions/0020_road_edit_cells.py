"""Drop the coarse grid cell of road edits, which only the rarity of a value needed."""

from alembic import op

revision = "0020_road_edit_cells"
down_revision = "0019_road_group_counts"


def upgrade() -> None:
    op.drop_column("road_edits", "coarse_cell_id", schema="osmq_data")
