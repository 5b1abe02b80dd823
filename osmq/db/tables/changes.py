"""Diffs and watched inputs."""

from sqlalchemy import BigInteger, Column, Index, Integer, Table, Text
from sqlalchemy.dialects.postgresql import JSONB

from osmq.db.tables import declare_geometry, declare_key, declare_required, metadata

# The old and the new state of the objects that diffs changed, until every stage has processed them. `edit_count` is the
# revision of the input "edits" after that diff: the number of objects edited so far.
edits = Table(
    "edits",
    metadata,
    declare_required("edit_count", BigInteger),
    declare_required("osm_type", Text),
    declare_required("osm_id", BigInteger),
    declare_required("tags", JSONB),
    Column("geom", declare_geometry("GEOMETRY")),
    Index("edits_count", "edit_count"),
)

# The objects that diffs deleted, so that an older diff does not restore them.
deletions = Table(
    "deletions",
    metadata,
    declare_key("osm_id", BigInteger),
    declare_key("osm_type", Text),
    Column("version", Integer),
)

# The hash and the name of each local change file that was applied.
applied_changes = Table(
    "applied_changes",
    metadata,
    declare_key("digest", Text),
)

# Directories, files and URLs that every update reads again.
watched = Table(
    "watched",
    metadata,
    declare_key("input", Text),
)
