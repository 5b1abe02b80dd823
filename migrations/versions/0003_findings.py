"""Add impact, priority, edits and privacy to findings, and notes and corrected values to reviews."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0003_findings"
down_revision = "0002_stage_states"


def upgrade() -> None:
    with op.batch_alter_table("findings", schema="osmq_data") as findings:
        findings.add_column(sa.Column("model_confidence", sa.REAL))
        findings.add_column(sa.Column("impact", sa.REAL, nullable=False, server_default="0.4"))
        findings.add_column(
            sa.Column("priority", sa.REAL, sa.Computed("confidence * (1 + impact) / 2", persisted=True))
        )
        findings.add_column(sa.Column("edits", JSONB, nullable=False, server_default="[]"))
        findings.add_column(sa.Column("pattern", sa.Text, nullable=False, server_default=""))
        findings.add_column(sa.Column("is_private", sa.Boolean, nullable=False, server_default="false"))
        findings.drop_index("findings_confidence")
        findings.create_index("findings_priority", [sa.text("priority DESC"), "finding_id"])
        findings.create_index("findings_pattern", ["kind", "pattern"])
    with op.batch_alter_table("reviews", schema="osmq_data") as reviews:
        for name in ("name", "tag_key", "corrected_value", "pattern"):
            reviews.add_column(sa.Column(name, sa.Text))
        reviews.add_column(sa.Column("model_confidence", sa.REAL))
        reviews.add_column(sa.Column("is_private", sa.Boolean, nullable=False, server_default="false"))
        reviews.alter_column("verdict", nullable=True)
    # Findings from traces and reports stay private until a refresh finds that they reveal nothing personal.
    op.execute(
        "UPDATE osmq_data.findings SET model_confidence = confidence, is_private = stage IN ('traces', 'reports')"
    )
    op.execute("UPDATE osmq_data.reviews SET is_private = stage IN ('traces', 'reports')")
    op.execute(
        "UPDATE osmq_data.reviews AS r SET name = f.name, tag_key = f.tag_key "
        "FROM osmq_data.findings AS f WHERE r.finding_id = f.finding_id"
    )
    op.alter_column("findings", "model_confidence", nullable=False, schema="osmq_data")
