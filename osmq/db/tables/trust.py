"""Road edits, trust scores and correction risks."""

from sqlalchemy import REAL, BigInteger, Boolean, Column, Double, Index, Integer, SmallInteger, Table, Text

from osmq.db.tables import TIMESTAMPTZ, declare_geometry, declare_key, declare_required, metadata

# Each edit of each way that was ever a road, with the running counts after it. A row is valid until replaced_at.
road_edits = Table(
    "road_edits",
    metadata,
    declare_required("way_id", BigInteger),
    declare_required("edited_at", TIMESTAMPTZ),
    declare_required("replaced_at", TIMESTAMPTZ),
    # Of the last edit that was more than a split.
    declare_required("last_changed_at", TIMESTAMPTZ),
    Column("cell_id", BigInteger),
    Column("version", Integer),
    Column("uid", Integer),
    # The author of the way's version; uid differs from it when someone moves nodes.
    Column("version_uid", Integer),
    declare_required("versions", Integer),
    declare_required("confirmations", Integer),
    declare_required("users", Integer),
    declare_required("tag_edits", Integer),
    declare_required("rollbacks", Integer),
    declare_required("tags", SmallInteger),
    declare_required("is_road", Boolean),
    declare_required("follows_gap", Boolean),
    declare_required("has_gap", Boolean),
    # created, edited, moved, split, merged, deleted or restored.
    declare_required("kind", Text),
)

# Splits and merges: segments moved from the source way to the target way. No public view may read this table.
way_lineage = Table(
    "way_lineage",
    metadata,
    declare_required("source_way_id", BigInteger),
    declare_required("source_version", Integer),
    declare_required("target_way_id", BigInteger),
    declare_required("target_version", Integer),
    Index("way_lineage_source", "source_way_id"),
    Index("way_lineage_target", "target_way_id"),
)

# Each value that one of the six tags had on a way, from valid_from to valid_until. A deletion does not end it.
road_values = Table(
    "road_values",
    metadata,
    declare_required("way_id", BigInteger),
    declare_required("valid_from", TIMESTAMPTZ),
    declare_required("valid_until", TIMESTAMPTZ),
    # The edit that set the value, which for a split-off way can be one of its parent.
    declare_required("set_at", TIMESTAMPTZ),
    declare_required("set_on_way_id", BigInteger),
    Column("set_in_version", Integer),
    # NULL for an anonymous edit and after a gap.
    Column("set_by", Integer),
    Column("ended_by", Integer),
    declare_required("is_set_on_road", Boolean),
    declare_required("is_ended_by_another", Boolean),
    declare_required("key", Text),
    declare_required("value", Text),
)

grid_activity = Table(
    "grid_activity",
    metadata,
    declare_key("cell_id", BigInteger),
    declare_required("roads", Integer),
    Column("road_users", Integer),
    Column("road_idle_days", Double),
    declare_required("pois", Integer),
    Column("poi_users", Integer),
    Column("poi_idle_days", Double),
    declare_required("buildings", Integer),
    Column("building_users", Integer),
    Column("building_idle_days", Double),
    Column("active", Boolean),
    declare_required("geom", declare_geometry("POLYGON")),
    Index("grid_activity_geom", "geom", postgresql_using="gist"),
)

road_trust = Table(
    "road_trust",
    metadata,
    declare_key("way_id", BigInteger),
    Column("versions", Integer),
    Column("confirmations", Integer),
    Column("users", Integer),
    Column("tag_edits", Integer),
    Column("rollbacks", Integer),
    declare_required("tags", Integer),
    Column("direct", Double),
    Column("indirect", Integer),
    Column("stability", Integer),
    Column("trust", Double),
    Column("trusted", Boolean),
    Column("days_unchanged", Double),
    Column("cell_id", BigInteger),
    Column("has_gap", Boolean),
    Column("as_of", TIMESTAMPTZ),
)

contributor_reputation = Table(
    "contributor_reputation",
    metadata,
    declare_key("uid", Integer),
    Column("name_share", Double),
    Column("highway_share", Double),
    Column("oneway_share", Double),
    Column("maxspeed_share", Double),
    Column("bridge_share", Double),
    Column("tunnel_share", Double),
    declare_required("reputation", Double),
    declare_required("reputable", Boolean),
    declare_required("contributions", Integer),
)

trust_cutoffs = Table(
    "trust_cutoffs",
    metadata,
    declare_key("name", Text),
    Column("value", Double),
    Column("as_of", TIMESTAMPTZ),
)

correction_risks = Table(
    "correction_risks",
    metadata,
    declare_key("way_id", BigInteger),
    declare_required("correction_risk", REAL),
    declare_required("highway_risk", REAL),
    declare_required("riskiest_key", Text),
    # Names of features; the view formats them.
    Column("main_cause", Text),
    Column("second_cause", Text),
)
