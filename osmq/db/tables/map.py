"""The loaded map. Version, time and uid are NULL where the file has none."""

from sqlalchemy import ARRAY, BigInteger, Boolean, CheckConstraint, Column, Computed, Index, Integer, Table, Text, text
from sqlalchemy.dialects.postgresql import JSONB

from osmq.db.tables import NOW, TIMESTAMPTZ, declare_geometry, declare_key, declare_required, metadata


def _declare_landmark_index(name: str, geometry: str) -> Index:
    """Declare an index on osmq.anchor of POIs and places. The line breaks are PostgreSQL's, for `alembic check`."""
    anchor = f"""(
CASE
    WHEN st_dimension({geometry}) = 1 THEN st_lineinterpolatepoint(st_geometryn(st_multi({geometry}), 1), 0.5::float8)
    ELSE st_pointonsurface({geometry})
END::geometry(Point,4326))"""
    condition = "tags ?| '{amenity,shop,tourism,leisure,office,craft,healthcare,historic,place,boundary}'"
    return Index(name, text(anchor), postgresql_using="gist", postgresql_where=text(condition))


loaded_map = Table(
    "map",
    metadata,
    declare_key("only_row", Boolean, server_default=text("true")),
    declare_required("sources", ARRAY(Text)),
    # A hash of the files and options, by which a repeated load is skipped.
    Column("fingerprint", Text),
    Column("data_date", TIMESTAMPTZ),
    declare_required("loaded_at", TIMESTAMPTZ, server_default=NOW),
    declare_required("counts", JSONB),
    Column("replication_url", Text),
    Column("replication_sequence", BigInteger),
    Column("replication_timestamp", TIMESTAMPTZ),
    Column("chosen_area", declare_geometry("MULTIPOLYGON")),
    Column("header_box", declare_geometry("MULTIPOLYGON")),
    Column("coverage", declare_geometry("MULTIPOLYGON")),
    CheckConstraint("only_row", name="map_only_row_check"),
)

# The coverage, subdivided for fast point-in-polygon tests.
coverage_pieces = Table(
    "coverage_pieces",
    metadata,
    declare_required("geom", declare_geometry("POLYGON")),
    Index("coverage_pieces_geom", "geom", postgresql_using="gist"),
)

# Every node, in OSM's own unit of 1e-7 degrees.
nodes = Table(
    "nodes",
    metadata,
    declare_required("node_id", BigInteger),
    Column("edited_at", TIMESTAMPTZ),
    declare_required("lon_e7", Integer),
    declare_required("lat_e7", Integer),
    Column("version", Integer),
    Column("uid", Integer),
    Index("nodes_id", "node_id", unique=True),
)

# The nodes that have tags.
points = Table(
    "points",
    metadata,
    declare_required("node_id", BigInteger),
    declare_required("tags", JSONB),
    declare_required("geom", declare_geometry("POINT")),
    Index("points_id", "node_id", unique=True),
    Index("points_geom", "geom", postgresql_using="gist"),
    Index("points_places", "geom", postgresql_using="gist", postgresql_where=text("tags ? 'place'::text")),
    Index("points_key", text("(node_id * 4 + 1)")),
)

# A way has a line or an area, never both. A line has several parts where nodes are missing.
ways = Table(
    "ways",
    metadata,
    declare_required("way_id", BigInteger),
    Column("edited_at", TIMESTAMPTZ),
    Column("version", Integer),
    Column("uid", Integer),
    # The geometry issue, or NULL.
    Column("flaw", Text),
    Column("highway", Text, Computed("tags ->> 'highway'", persisted=True)),
    declare_required("tags", JSONB),
    declare_required("node_ids", ARRAY(BigInteger)),
    Column("line", declare_geometry("MULTILINESTRING")),
    Column("area", declare_geometry("MULTIPOLYGON")),
    CheckConstraint("flaw IN ('clipped', 'no_length', 'repaired')", name="ways_flaw_check"),
    Index("ways_id", "way_id", unique=True),
    Index("ways_line", "line", postgresql_using="gist", postgresql_where=text("line IS NOT NULL")),
    Index("ways_area", "area", postgresql_using="gist", postgresql_where=text("area IS NOT NULL")),
    Index("ways_flawed_nodes", "node_ids", postgresql_using="gin", postgresql_where=text("flaw IS NOT NULL")),
    Index(
        "ways_main_lines",
        "line",
        postgresql_using="gist",
        postgresql_where=text(
            "line IS NOT NULL AND ((highway = ANY (ARRAY['motorway'::text, 'trunk'::text, "
            "'primary'::text, 'secondary'::text, 'tertiary'::text])) OR highway IS NULL AND (tags @> "
            '\'{"waterway": "river"}\'::jsonb OR tags @> \'{"natural": "coastline"}\'::jsonb))'
        ),
    ),
    Index(
        "ways_large_areas",
        "area",
        postgresql_using="gist",
        postgresql_where=text("area IS NOT NULL AND st_area(area) > 0.000004::double precision"),
    ),
    Index("ways_boundaries", "way_id", postgresql_where=text("tags ?| '{boundary,place}'::text[]")),
    Index("ways_key", text("(way_id * 4 + 2)")),
    _declare_landmark_index("ways_landmarks", "COALESCE(line, area)"),
)

relations = Table(
    "relations",
    metadata,
    declare_required("relation_id", BigInteger),
    Column("edited_at", TIMESTAMPTZ),
    Column("version", Integer),
    Column("uid", Integer),
    declare_required("tags", JSONB),
    Column("area", declare_geometry("MULTIPOLYGON")),
    Index("relations_id", "relation_id", unique=True),
    Index("relations_area", "area", postgresql_using="gist", postgresql_where=text("area IS NOT NULL")),
    Index("relations_key", text("(relation_id * 4 + 3)")),
    _declare_landmark_index("relations_landmarks", "area"),
)

relation_members = Table(
    "relation_members",
    metadata,
    declare_required("relation_id", BigInteger),
    declare_required("member_id", BigInteger),
    declare_required("seq", Integer),
    declare_required("member_type", Text),
    declare_required("role", Text),
    Index("relation_members_id", "relation_id", "seq", unique=True),
    Index("relation_members_member", "member_id"),
)
