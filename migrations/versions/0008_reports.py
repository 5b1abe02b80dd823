"""Record whether a report is published, and rename two columns.

Format 1 did not read a post's status, so existing reports get none and stay private until their file is reloaded.
"""

import sqlalchemy as sa
from alembic import op

revision = "0008_reports"
down_revision = "0007_history_tables"


def upgrade() -> None:
    op.add_column("reports", sa.Column("is_published", sa.Boolean), schema="osmq_data")
    op.add_column(
        "report_features",
        sa.Column("is_published", sa.Boolean, nullable=False, server_default="false"),
        schema="osmq_data",
    )
    op.alter_column("report_texts", "wording", new_column_name="text_hash", schema="osmq_data")
    op.alter_column("gazetteer", "reach_m", new_column_name="radius_m", schema="osmq_data")
