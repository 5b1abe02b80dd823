"""Add urgency, incidents and the change queue of crowd reports."""

import sqlalchemy as sa
from alembic import op

revision = "0017_report_triage"
down_revision = "0016_orphan_nodes"


def upgrade() -> None:
    op.create_table(
        "report_changes",
        sa.Column("report_id", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("is_claimed", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        schema="osmq_data",
    )
    op.create_table(
        "report_incidents",
        sa.Column("report_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("incident_id", sa.BigInteger(), nullable=False),
        sa.Column("first_report_id", sa.BigInteger(), nullable=False),
        sa.Column("origin_id", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("report_id"),
        schema="osmq_data",
    )
    op.create_index(
        "report_incidents_incident_id", "report_incidents", ["incident_id"], unique=False, schema="osmq_data"
    )
    op.create_table(
        "report_totals",
        sa.Column("deployment", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("model_version", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("report_count", sa.BigInteger(), nullable=False),
        sa.Column("incident_count", sa.BigInteger(), nullable=False),
        sa.Column("urgent_count", sa.BigInteger(), nullable=False),
        sa.Column("verdict_count", sa.BigInteger(), nullable=False),
        sa.Column("classified_count", sa.BigInteger(), nullable=False),
        sa.Column("credible_count", sa.BigInteger(), nullable=False),
        sa.Column("duplicate_count", sa.BigInteger(), nullable=False),
        sa.Column("unknown_language_count", sa.BigInteger(), nullable=False),
        sa.Column("unplaced_count", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("deployment", "model_version"),
        schema="osmq_data",
    )
    op.add_column(
        "report_deployments",
        sa.Column("model_version", sa.Integer(), server_default=sa.text("0"), nullable=False),
        schema="osmq_data",
    )
    op.create_index(
        "report_mentions_roads",
        "report_mentions",
        ["name"],
        unique=False,
        schema="osmq_data",
        postgresql_where=sa.text("road_state IS NOT NULL"),
    )
    op.add_column("report_scores", sa.Column("urgency", sa.REAL(), nullable=True), schema="osmq_data")
    op.add_column("report_scores", sa.Column("priority", sa.REAL(), nullable=True), schema="osmq_data")
    op.add_column("report_scores", sa.Column("incident_id", sa.BigInteger(), nullable=True), schema="osmq_data")
    op.add_column("report_scores", sa.Column("duplicate_of", sa.BigInteger(), nullable=True), schema="osmq_data")
    op.add_column("report_scores", sa.Column("model_version", sa.Integer(), nullable=True), schema="osmq_data")
    op.add_column("report_scores", sa.Column("is_placed", sa.Boolean(), nullable=True), schema="osmq_data")
    op.add_column("report_scores", sa.Column("starts_incident", sa.Boolean(), nullable=True), schema="osmq_data")
    op.drop_index(op.f("report_scores_ask_rank"), table_name="report_scores", schema="osmq_data")
    op.create_index(
        "report_scores_asked",
        "report_scores",
        ["ask_rank", "report_id"],
        unique=False,
        schema="osmq_data",
        postgresql_where=sa.text("ask_rank IS NOT NULL"),
    )
    op.create_index(
        "report_scores_model_version",
        "report_scores",
        ["deployment", "model_version", "report_id"],
        unique=False,
        schema="osmq_data",
    )
    op.create_index(
        "report_scores_priority",
        "report_scores",
        [sa.literal_column("priority DESC NULLS LAST"), "report_id"],
        unique=False,
        schema="osmq_data",
    )
    op.drop_column("report_scores", "original", schema="osmq_data")
    op.add_column("report_texts", sa.Column("urgency", sa.REAL(), nullable=True), schema="osmq_data")
    op.add_column("report_texts", sa.Column("urgency_reasons", sa.Text(), nullable=True), schema="osmq_data")
    op.create_index("report_texts_text_hash", "report_texts", ["text_hash"], unique=False, schema="osmq_data")
    op.drop_index(op.f("reports_newest"), table_name="reports", schema="osmq_data")
    op.create_index(
        "reports_file_verdict",
        "reports",
        ["deployment", "report_id"],
        unique=False,
        schema="osmq_data",
        postgresql_where=sa.text("file_verdict IS NOT NULL"),
    )
    op.create_index(
        "reports_time",
        "reports",
        ["deployment", sa.literal_column("COALESCE(reported_at, loaded_at)"), "report_id"],
        unique=False,
        schema="osmq_data",
    )
