"""The routing stage. A diff replaces the rows whose `extent` is near an edit."""

from sqlalchemy import ARRAY, REAL, BigInteger, Column, Index, Integer, Table, Text

from osmq.db.tables import declare_geometry, declare_key, declare_required, metadata

# The candidate faults. `node_id` and `other_node_id` are the nodes of the two ways that are nearest to the gap. The
# detour and the `problem` are those of the first of `modes`. `features` is in the order of the model's FEATURE_NAMES.
routing_faults = Table(
    "routing_faults",
    metadata,
    declare_required("subject", Text),
    declare_required("fault_type", Text),
    declare_required("modes", ARRAY(Text)),
    declare_required("way_id", BigInteger),
    declare_required("other_way_id", BigInteger),
    declare_required("node_id", BigInteger),
    declare_required("other_node_id", BigInteger),
    declare_required("gap_m", REAL),
    Column("detour_m", REAL),
    Column("problem", Text),
    declare_required("cut_off_way_ids", ARRAY(BigInteger)),
    declare_required("cut_off_m", REAL),
    declare_required("address_count", Integer),
    declare_required("poi_count", Integer),
    Column("oneway_edit", Text),
    declare_required("impact", REAL),
    declare_required("features", ARRAY(REAL)),
    declare_required("gap", declare_geometry("GEOMETRY")),
    Column("detour", declare_geometry("LINESTRING")),
    Column("cut_off_lines", declare_geometry("MULTILINESTRING")),
    declare_required("extent", declare_geometry("POLYGON")),
    Index("routing_faults_extent", "extent", postgresql_using="gist"),
)

routing_scores = Table(
    "routing_scores",
    metadata,
    declare_key("subject", Text),
    declare_required("probability", REAL),
)

# The ways that a mode cannot reach or leave, whether or not they are reported.
routing_stranded_parts = Table(
    "routing_stranded_parts",
    metadata,
    declare_required("mode", Text),
    declare_required("way_ids", ARRAY(BigInteger)),
    declare_required("extent", declare_geometry("POLYGON")),
    Index("routing_stranded_parts_ways", "way_ids", postgresql_using="gin"),
)

# The rows of the view osmq_internal.orphan_nodes.
routing_orphan_nodes = Table(
    "routing_orphan_nodes",
    metadata,
    declare_required("node_id", BigInteger),
    declare_required("geom", declare_geometry("POINT")),
    Index("routing_orphan_nodes_geom", "geom", postgresql_using="gist"),
)
