"""GPS traces and their matches."""

from sqlalchemy import (
    ARRAY,
    REAL,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    SmallInteger,
    Table,
    Text,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB

from osmq.db.tables import NOW, TIMESTAMPTZ, declare_geometry, declare_key, declare_required, metadata

# GPS traces. A trace's id is a hash of its points, so that loading it again changes nothing.
traces = Table(
    "traces",
    metadata,
    declare_key("trace_id", BigInteger),
    declare_required("name", Text),
    declare_required("track", Text),
    declare_required("source", Text),
    declare_required("mode", Text),
    Column("set_aside", Text),
    declare_required("points", Integer),
    Column("started_at", TIMESTAMPTZ),
    declare_required("loaded_at", TIMESTAMPTZ, server_default=NOW),
    CheckConstraint("mode IN ('bike', 'foot', 'car')", name="traces_mode_check"),
)

# Cleaned fixes. Consecutive slices of one part share their end point. `seconds` has one value per point, or is NULL.
trace_slices = Table(
    "trace_slices",
    metadata,
    declare_key("slice_id", BigInteger),
    declare_required("trace_id", BigInteger, ForeignKey("traces.trace_id", ondelete="CASCADE")),
    declare_required("seq", Integer),
    declare_required("part", Integer),
    declare_required("spikes", Integer),
    Column("seconds", ARRAY(Double)),
    declare_required("geom", declare_geometry("LINESTRING")),
    Index("trace_slices_trace", "trace_id", "seq"),
    Index("trace_slices_geom", "geom", postgresql_using="gist"),
)

# Pairs of traces that are exports of one recording, in both orders.
trace_duplicates = Table(
    "trace_duplicates",
    metadata,
    declare_key("trace_id", BigInteger, ForeignKey("traces.trace_id", ondelete="CASCADE")),
    declare_key("other_trace_id", BigInteger, ForeignKey("traces.trace_id", ondelete="CASCADE")),
)

# The edges that matches pass. `seq` is the index in the way of the edge's first node.
trace_edges = Table(
    "trace_edges",
    metadata,
    declare_key("edge_id", BigInteger),
    declare_required("way_id", BigInteger),
    declare_required("seq", Integer),
    declare_required("source", BigInteger),
    declare_required("target", BigInteger),
    declare_required("length_m", REAL),
    declare_required("geom", declare_geometry("LINESTRING")),
    Index("trace_edges_geom", "geom", postgresql_using="gist"),
)

# `features` is in the order of osmq.stages.traces.feature_names.FEATURE_NAMES.
trace_matches = Table(
    "trace_matches",
    metadata,
    declare_key("slice_id", BigInteger, ForeignKey("trace_slices.slice_id", ondelete="CASCADE")),
    declare_required("tl", REAL),
    Column("ml", REAL),
    Column("li", REAL),
    Column("ad", REAL),
    Column("ade", REAL),
    Column("fd", REAL),
    Column("dtw", REAL),
    Column("alignment", REAL),
    declare_required("open_share", REAL),
    declare_required("outside_m", REAL),
    declare_required("features", ARRAY(REAL)),
    declare_required("way_ids", ARRAY(BigInteger)),
    # One element for each edge of which at least half was travelled.
    declare_required("edge_ids", ARRAY(BigInteger)),
    declare_required("forward", ARRAY(Boolean)),
    declare_required("passed_at", ARRAY(Double)),
    declare_required("speeds_kmh", ARRAY(REAL)),
    declare_required("near_end", ARRAY(Boolean)),
    Column("geom", declare_geometry("MULTILINESTRING")),
    declare_required("is_non_highway", Boolean, server_default=text("false")),
    # Also one element per edge: the distance along the fixes, the wait at its end, and its EVIDENCE_BITS.
    declare_required("distances_m", ARRAY(REAL), server_default=text("'{}'")),
    declare_required("waits_s", ARRAY(REAL), server_default=text("'{}'")),
    declare_required("evidence", ARRAY(SmallInteger), server_default=text("'{}'")),
    declare_required("slice_evidence", SmallInteger, server_default=text("0")),
    declare_required("off_network_m", REAL, server_default=text("0")),
    Column("trip_id", BigInteger),
    Index("trace_matches_geom", "geom", postgresql_using="gist"),
    Index("trace_matches_edges", "edge_ids", postgresql_using="gin"),
)

# Consecutive slices that mostly follow mapped ways. `trip_id` is the id of the first. `ends` joins the start to the
# end, and `search_box` contains every shorter route.
trace_trips = Table(
    "trace_trips",
    metadata,
    declare_key("trip_id", BigInteger, ForeignKey("trace_matches.slice_id", ondelete="CASCADE")),
    declare_required("start_way_id", BigInteger),
    declare_required("end_way_id", BigInteger),
    declare_required("length_m", REAL),
    declare_required("is_round_trip", Boolean),
    declare_required("ends", declare_geometry("LINESTRING")),
    Column("search_box", declare_geometry("POLYGON")),
    Index("trace_trips_search_box", "search_box", postgresql_using="gist"),
)

trace_shortest_routes = Table(
    "trace_shortest_routes",
    metadata,
    declare_key("trip_id", BigInteger, ForeignKey("trace_trips.trip_id", ondelete="CASCADE")),
    declare_required("length_m", REAL),
    Column("geom", declare_geometry("LINESTRING")),
)

# Where a slice violates a restriction or leaves the network. Near a trace's ends, only one-way violations are stored.
trace_anomaly_segments = Table(
    "trace_anomaly_segments",
    metadata,
    declare_required("slice_id", BigInteger, ForeignKey("trace_slices.slice_id", ondelete="CASCADE")),
    declare_required("cause", Text),
    Column("way_id", BigInteger),
    declare_required("geom", declare_geometry("LINESTRING")),
    declare_required("near_end", Boolean, server_default=text("true")),
    declare_required("is_non_highway", Boolean, server_default=text("false")),
    declare_required("is_along_way", Boolean, server_default=text("false")),
    Index("trace_anomaly_segments_slice", "slice_id"),
)

trace_predictions = Table(
    "trace_predictions",
    metadata,
    declare_key("slice_id", BigInteger, ForeignKey("trace_slices.slice_id", ondelete="CASCADE")),
    declare_required("anomaly_probability", REAL),
    declare_required("cause", Text),
    Column("second_cause", Text),
    declare_required("labelled", Boolean),
    # A pass with one of these bits in its evidence does not count. The distances are those of the slice's passes.
    declare_required("unsound_bits", SmallInteger, server_default=text("0")),
    declare_required("sound_m", REAL, server_default=text("0")),
    declare_required("unsound_m", REAL, server_default=text("0")),
)

# One row, with the values over all slices or the whole map on which stored results depend.
trace_statistics = Table(
    "trace_statistics",
    metadata,
    declare_required("is_left_hand_traffic", Boolean),
    # Of abs(li - 1), ade, alignment, dtw and fd.
    Column("measure_minima", ARRAY(Double)),
    Column("measure_maxima", ARRAY(Double)),
)

# The edges whose rows in way_usage the next refresh must compute again. An id may repeat.
trace_outdated_edges = Table("trace_outdated_edges", metadata, declare_required("edge_id", BigInteger))

trace_error_indicators = Table(
    "trace_error_indicators",
    metadata,
    declare_key("slice_id", BigInteger, ForeignKey("trace_slices.slice_id", ondelete="CASCADE")),
    Column("error_indicator", REAL),
)

way_usage = Table(
    "way_usage",
    metadata,
    declare_key("usage_id", BigInteger),
    declare_required("edge_id", BigInteger),
    declare_required("mode", Text),
    declare_required("forward", Boolean),
    declare_required("rides", Integer),
    Column("median_speed_kmh", REAL),
    declare_required("way_id", BigInteger),
    declare_required("source", BigInteger),
    declare_required("target", BigInteger),
    declare_required("length_m", REAL),
    declare_required("geom", declare_geometry("LINESTRING")),
    declare_required("is_private", Boolean),
    declare_required("is_speed_private", Boolean),
    declare_required("distance_m", Double, server_default=text("0")),
    Column("infrastructure", Text),
    # Of the passes that have times and go on through a junction at the end of the edge.
    declare_required("junction_pass_count", Integer, server_default=text("0")),
    declare_required("stop_count", Integer, server_default=text("0")),
    declare_required("total_wait_s", REAL, server_default=text("0")),
    declare_required("is_wait_private", Boolean, server_default=text("true")),
    Column("median_detour_ratio", REAL),
    declare_required("is_detour_private", Boolean, server_default=text("true")),
    Index("way_usage_edge", "edge_id"),
    Index("way_usage_geom", "geom", postgresql_using="gist"),
    Index("way_usage_rides", text("rides DESC")),
)

# A label stores its slice's features by name, so it remains a valid training example after the map is fixed.
trace_labels = Table(
    "trace_labels",
    metadata,
    declare_key("slice_id", BigInteger),
    declare_required("cause", Text),
    Column("second_cause", Text),
    Column("features", JSONB),
    Column("route_hash", Text),
    declare_required("labelled_at", TIMESTAMPTZ, server_default=NOW),
)
