"""Road features and scores. sql/roadtype/ describes the columns."""

from sqlalchemy import ARRAY, REAL, BigInteger, Boolean, Column, Double, Index, Integer, SmallInteger, Table, Text

from osmq.db.tables import declare_key, declare_required, metadata

_HIERARCHY_FEATURES = ("named", "has_ref", "oneway", "maxspeed_kmh", "lanes", "district_traffic", "regional_traffic")
# The features that are averaged over each scope of neighbors, as the column SCOPE_NAME.
MEAN_FEATURES = {
    "touching": (*_HIERARCHY_FEATURES, "log_stroke", "log_length", "restriction", "dead_ends", "surface"),
    "nearby": ("named", "log_length", "buildings", "dead_ends", "oneway", "maxspeed_kmh", "regional_traffic"),
    "stroke": (*_HIERARCHY_FEATURES, "bus_routes", "signals", "junction_gap_m", "buildings", "cut_off_share"),
    "street": (*_HIERARCHY_FEATURES[1:], "local_traffic", "bus_routes", "junction_gap_m", "log_stroke", "dead_ends"),
}
# The features whose maximum among the roads at each end is stored, as higher_end_NAME and lower_end_NAME.
END_FEATURES = ("regional_traffic", "log_stroke", "has_ref", "maxspeed_kmh")

# A copy of osmq.stages.roadtype.classes, for SQL.
road_classes = Table(
    "road_classes",
    metadata,
    declare_key("highway", Text),
    declare_required("rank", REAL),
    declare_required("is_link", Boolean),
)

road_junctions = Table(
    "road_junctions",
    metadata,
    declare_required("way_id", BigInteger),
    declare_required("seq", Integer),
    declare_required("node_id", BigInteger),
    declare_required("degree", Integer),
    declare_required("along", REAL),
    Column("bearing_back", REAL),
    Column("bearing_on", REAL),
    Index("road_junctions_way", "way_id"),
)

road_descriptions = Table(
    "road_descriptions",
    metadata,
    declare_key("way_id", BigInteger),
    declare_required("cell_id", BigInteger),
    declare_required("lon", Double),
    declare_required("lat", Double),
    declare_required("key_set", BigInteger),
    declare_required("fold", SmallInteger),
    Column("ref", BigInteger),
    Column("ref_pattern", BigInteger),
    Column("first_word", BigInteger),
    Column("last_word", BigInteger),
    Column("length_m", REAL),
    Column("nodes", Integer),
    Column("straightness", REAL),
    Column("maxspeed_kmh", REAL),
    Column("lanes", SmallInteger),
    Column("width_m", REAL),
    Column("oneway", SmallInteger),
    Column("oneway_tagged", Boolean),
    Column("bridge", Boolean),
    Column("tunnel", Boolean),
    Column("roundabout", Boolean),
    Column("name_length", Integer),
    Column("name_has_number", Boolean),
    Column("ref_length", Integer),
    Column("ref_number", REAL),
    Column("has_wider_ref", Boolean),
    Column("surface", SmallInteger),
    Column("lit", SmallInteger),
    Column("sidewalk", SmallInteger),
    Column("cycle_or_bus_lane", Boolean),
    Column("restriction", SmallInteger),
    Column("slow_traffic", SmallInteger),
    Column("signposted", Boolean),
    Column("parking", Boolean),
    Column("size_limits", Boolean),
    Column("operated", Boolean),
    Column("notable", Boolean),
    Column("layered", Boolean),
    Column("sourced", Boolean),
    Column("rough", Boolean),
    Column("other_tags", Integer),
    Column("buildings", Integer),
    Column("close_buildings", Integer),
    Column("nearest_building_m", REAL),
    Column("mean_building_m2", REAL),
    Column("homes", Integer),
    Column("addressed_buildings", Integer),
    Column("own_buildings", Integer),
    Column("building_types", ARRAY(Text)),
    Column("pois", Integer),
    Column("bus_stops", Integer),
    Column("own_addresses", Integer),
    Column("signals", Integer),
    Column("crossings", Integer),
    Column("barriers", Integer),
    Column("turning_places", Integer),
    Column("give_ways", Integer),
    Column("traffic_calming", Integer),
    Column("entrances", Integer),
    Column("exits", Integer),
    Column("bus_routes", Integer),
    Column("road_routes", Integer),
    Column("cycle_routes", Integer),
    Column("trail_routes", Integer),
    Column("turn_restrictions", Integer),
    Column("paths", Integer),
    Column("land_use", SmallInteger),
)

road_streets = Table(
    "road_streets",
    metadata,
    declare_key("way_id", BigInteger),
    declare_required("street_id", BigInteger),
    Column("street_m", REAL),
    Column("street_ways", Integer),
    Column("intersections", Integer),
    Column("dead_ends", Integer),
    Index("road_streets_street", "street_id"),
)

road_network = Table(
    "road_network",
    metadata,
    declare_key("way_id", BigInteger),
    declare_required("continues_way_ids", ARRAY(BigInteger)),
    Column("cut_off_m", REAL),
    Column("cut_off_share", REAL),
    Column("stroke_m", REAL),
    Column("stroke_ways", Integer),
    Column("stroke_side_roads", REAL),
    Column("continued_ends", SmallInteger),
    Column("least_end_degree", REAL),
    Column("most_end_degree", REAL),
    Column("least_end_turn", REAL),
    Column("most_end_turn", REAL),
    Column("least_end_fork", REAL),
    Column("most_end_fork", REAL),
    Column("local_traffic", REAL),
    Column("district_traffic", REAL),
    Column("regional_traffic", REAL),
    Column("traffic_rank", REAL),
)

road_neighborhoods = Table(
    "road_neighborhoods",
    metadata,
    declare_key("way_id", BigInteger),
    Column("spread_m", REAL),
    *(Column(f"{scope}_{name}", REAL) for scope, names in MEAN_FEATURES.items() for name in names),
    *(Column(f"{end}_end_{name}", REAL) for name in END_FEATURES for end in ("higher", "lower")),
    Column("traffic_above_nearby", REAL),
)

road_scores = Table(
    "road_scores",
    metadata,
    declare_key("way_id", BigInteger),
    declare_required("highway", Text),
    declare_required("predicted", Text),
    declare_required("probability", REAL),
    Column("suggested", Text),
    Column("suggested_probability", REAL),
    Column("suspicion", REAL),
    # The lowest way id among the roads that change to `suggested` together; NULL if the proposal is weak.
    Column("site_id", BigInteger),
    Column("confidence", REAL),
    # Whether the site is a finding: it is among the best, up to the setting roadtype.max_share.
    declare_required("is_selected", Boolean, server_default="false"),
    Index("road_scores_site", "site_id"),
)

# The rows of osmq_internal.road_group_counts at the last training. Tiles and diffs read the whole map's labels here.
road_group_counts = Table(
    "road_group_counts",
    metadata,
    declare_required("group_key", BigInteger),
    declare_required("group_name", Text),
    declare_required("fold", SmallInteger),
    declare_required("street_fold", SmallInteger),
    declare_required("label", Text),
    declare_required("road_count", Integer),
    Index("road_group_counts_key", "group_key"),
)
