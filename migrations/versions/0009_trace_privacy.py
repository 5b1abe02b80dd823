"""Mark the usage from few traces as private, store duplicate traces, and rename two trace tables."""

import sqlalchemy as sa
from alembic import op
from geoalchemy2 import Geometry

revision = "0009_trace_privacy"
down_revision = "0008_reports"

SCHEMA = "osmq_data"


def upgrade() -> None:
    op.rename_table("trace_verdicts", "trace_predictions", schema=SCHEMA)
    op.rename_table("trace_stretches", "trace_anomaly_segments", schema=SCHEMA)
    op.execute("ALTER INDEX osmq_data.trace_stretches_slice RENAME TO trace_anomaly_segments_slice")
    for table, column, default in [
        ("trace_matches", "is_non_highway", "false"),
        ("trace_anomaly_segments", "near_end", "true"),
        ("trace_anomaly_segments", "is_non_highway", "false"),
    ]:
        op.add_column(table, sa.Column(column, sa.Boolean, nullable=False, server_default=default), schema=SCHEMA)
    op.create_table(
        "trace_duplicates",
        *(
            sa.Column(
                name, sa.BigInteger, sa.ForeignKey("osmq_data.traces.trace_id", ondelete="CASCADE"), primary_key=True
            )
            for name in ("trace_id", "other_trace_id")
        ),
        schema=SCHEMA,
    )

    usage_columns = [
        *(sa.Column(name, sa.BigInteger) for name in ("way_id", "source", "target")),
        sa.Column("length_m", sa.REAL),
        sa.Column("geom", Geometry("LINESTRING", 4326, spatial_index=False)),
        *(sa.Column(name, sa.Boolean) for name in ("is_private", "is_speed_private")),
    ]
    for usage_column in usage_columns:
        op.add_column("way_usage", usage_column, schema=SCHEMA)
    # The number of timed traces is unknown until the next refresh.
    op.execute(
        """UPDATE osmq_data.way_usage AS u
        SET (way_id, source, target, length_m, geom, is_private, is_speed_private)
            = (e.way_id, e.source, e.target, e.length_m, e.geom, u.rides < 3, TRUE)
        FROM osmq_data.trace_edges AS e WHERE e.edge_id = u.edge_id"""
    )
    op.execute("DELETE FROM osmq_data.way_usage WHERE way_id IS NULL")
    for usage_column in usage_columns:
        op.alter_column("way_usage", usage_column.name, nullable=False, schema=SCHEMA)
    op.drop_index("way_usage_edge", schema=SCHEMA)
    op.create_index("way_usage_geom", "way_usage", ["geom"], schema=SCHEMA, postgresql_using="gist")
