"""Store the evidence, waits and trips of matches, and the edges whose usage is outdated."""

import sqlalchemy as sa
from alembic import op
from geoalchemy2 import Geometry

revision = "0022_trace_usage"
down_revision = "0021_regions"

SCHEMA = "osmq_data"


def upgrade() -> None:
    line_type = Geometry("LINESTRING", 4326, spatial_index=False)
    op.create_table("trace_outdated_edges", sa.Column("edge_id", sa.BigInteger, nullable=False), schema=SCHEMA)
    op.create_table(
        "trace_statistics",
        sa.Column("is_left_hand_traffic", sa.Boolean, nullable=False),
        sa.Column("measure_minima", sa.ARRAY(sa.Double)),
        sa.Column("measure_maxima", sa.ARRAY(sa.Double)),
        schema=SCHEMA,
    )
    op.create_table(
        "trace_trips",
        _build_trip_key("osmq_data.trace_matches.slice_id"),
        sa.Column("start_way_id", sa.BigInteger, nullable=False),
        sa.Column("end_way_id", sa.BigInteger, nullable=False),
        sa.Column("length_m", sa.REAL, nullable=False),
        sa.Column("is_round_trip", sa.Boolean, nullable=False),
        sa.Column("ends", Geometry("LINESTRING", 4326, spatial_index=False), nullable=False),
        sa.Column("search_box", Geometry("POLYGON", 4326, spatial_index=False)),
        schema=SCHEMA,
    )
    op.create_table(
        "trace_shortest_routes",
        _build_trip_key("osmq_data.trace_trips.trip_id"),
        sa.Column("length_m", sa.REAL, nullable=False),
        sa.Column("geom", line_type),
        schema=SCHEMA,
    )
    # A column without a default is nullable.
    for table, column, column_type, default in [
        ("trace_anomaly_segments", "is_along_way", sa.Boolean, "false"),
        ("trace_matches", "distances_m", sa.ARRAY(sa.REAL), "'{}'"),
        ("trace_matches", "waits_s", sa.ARRAY(sa.REAL), "'{}'"),
        ("trace_matches", "evidence", sa.ARRAY(sa.SmallInteger), "'{}'"),
        ("trace_matches", "slice_evidence", sa.SmallInteger, "0"),
        ("trace_matches", "off_network_m", sa.REAL, "0"),
        ("trace_matches", "trip_id", sa.BigInteger, None),
        ("trace_predictions", "unsound_bits", sa.SmallInteger, "0"),
        ("trace_predictions", "sound_m", sa.REAL, "0"),
        ("trace_predictions", "unsound_m", sa.REAL, "0"),
        ("way_usage", "distance_m", sa.Double, "0"),
        ("way_usage", "infrastructure", sa.Text, None),
        ("way_usage", "junction_pass_count", sa.Integer, "0"),
        ("way_usage", "stop_count", sa.Integer, "0"),
        ("way_usage", "total_wait_s", sa.REAL, "0"),
        ("way_usage", "is_wait_private", sa.Boolean, "true"),
        ("way_usage", "median_detour_ratio", sa.REAL, None),
        ("way_usage", "is_detour_private", sa.Boolean, "true"),
    ]:
        server_default = None if default is None else sa.text(default)
        op.add_column(
            table, sa.Column(column, column_type, nullable=not default, server_default=server_default), schema=SCHEMA
        )
    op.create_index("trace_trips_search_box", "trace_trips", ["search_box"], schema=SCHEMA, postgresql_using="gist")
    op.create_index("trace_matches_edges", "trace_matches", ["edge_ids"], schema=SCHEMA, postgresql_using="gin")
    op.create_index("way_usage_edge", "way_usage", ["edge_id"], schema=SCHEMA)


def _build_trip_key(referenced_column: str) -> sa.Column[int]:
    return sa.Column("trip_id", sa.BigInteger, sa.ForeignKey(referenced_column, ondelete="CASCADE"), primary_key=True)
