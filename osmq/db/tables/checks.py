"""Users' own checks, and the rows of their last successful runs."""

from sqlalchemy import REAL, BigInteger, Boolean, Column, Index, Integer, Table, Text, text
from sqlalchemy.dialects.postgresql import JSONB

from osmq.db.tables import NOW, TIMESTAMPTZ, declare_geometry, declare_key, declare_required, metadata

# User data. The query is text and not a view, so an upgrade does not depend on it and a backup includes it.
checks = Table(
    "checks",
    metadata,
    declare_key("name", Text),
    declare_required("query", Text),
    declare_required("description", Text),
    declare_required("added_at", TIMESTAMPTZ, server_default=NOW),
    Column("error", Text),
    Column("row_count", Integer),
    Column("skipped_count", Integer),
    # The revision of the map at this query's last successful run, and whether the run before it had another.
    Column("map_revision", Text),
    declare_required("has_map_changed", Boolean, server_default=text("false")),
)

check_rows = Table(
    "check_rows",
    metadata,
    declare_required("kind", Text),
    declare_required("osm_type", Text),
    declare_required("osm_id", BigInteger),
    Column("name", Text),
    Column("tag_key", Text),
    Column("current_value", Text),
    Column("suggested_value", Text),
    declare_required("confidence", REAL),
    Column("impact", REAL),
    declare_required("reason", Text),
    declare_required("evidence", JSONB),
    declare_required("shape", declare_geometry("GEOMETRY")),
    Index("check_rows_kind", "kind"),
)
