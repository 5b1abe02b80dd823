"""Rename the edit count of a stage's last full refresh."""

from alembic import op

revision = "0002_stage_states"
down_revision = "first"


def upgrade() -> None:
    op.alter_column("stage_states", "renewed_at", new_column_name="last_full_refresh_edit_count", schema="osmq_data")
