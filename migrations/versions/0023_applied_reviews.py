"""Record which reviews each stage has applied and trained on."""

import sqlalchemy as sa
from alembic import op

revision = "0023_applied_reviews"
down_revision = "0022_trace_usage"


def upgrade() -> None:
    for name in ("applied_review_id", "trained_review_id"):
        column = sa.Column(name, sa.BigInteger, nullable=False, server_default=sa.text("0"))
        op.add_column("stage_states", column, schema="osmq_data")
