"""The recent edits to the map, and their scores."""

from sqlalchemy import ARRAY, REAL, BigInteger, Column, ForeignKey, Identity, Index, Integer, Table, Text, text
from sqlalchemy.dialects.postgresql import JSONB

from osmq.db.tables import TIMESTAMPTZ, declare_geometry, declare_key, declare_required, metadata

# One row per tagged object and batch. A creation has no old state, and a deletion no new one.
edit_log = Table(
    "edit_log",
    metadata,
    declare_key("edit_id", BigInteger, Identity(), autoincrement=True),
    # Increases with each diff, reloaded extract or day of a history file.
    declare_required("batch_id", BigInteger),
    declare_required("osm_type", Text),
    declare_required("osm_id", BigInteger),
    declare_required("edited_at", TIMESTAMPTZ),
    Column("version", Integer),
    Column("uid", Integer),
    Column("changeset_id", BigInteger),
    Column("old_edited_at", TIMESTAMPTZ),
    Column("old_version", Integer),
    Column("old_uid", Integer),
    Column("old_tags", JSONB),
    Column("new_tags", JSONB),
    # A way's node ids, or the object keys of a relation's members.
    Column("old_refs", ARRAY(BigInteger)),
    Column("new_refs", ARRAY(BigInteger)),
    Column("old_geom", declare_geometry("GEOMETRY")),
    Column("new_geom", declare_geometry("GEOMETRY")),
    Index("edit_log_object", "osm_id", "batch_id"),
    Index("edit_log_batch", "batch_id"),
    Index("edit_log_time", "edited_at"),
    Index("edit_log_author", "uid", "edited_at", postgresql_where=text("uid IS NOT NULL")),
    Index("edit_log_old_geom", "old_geom", postgresql_using="gist", postgresql_where=text("old_geom IS NOT NULL")),
)

edit_scores = Table(
    "edit_scores",
    metadata,
    declare_key("edit_id", BigInteger, ForeignKey(edit_log.c.edit_id, ondelete="CASCADE")),
    declare_required("error_probability", REAL),
    # The part of the edit that is questioned: creation, deletion, geometry, tags or route.
    declare_required("aspect", Text),
    Column("tag_key", Text),
    declare_required("reason", Text),
    # The route relation in which the edit left a gap.
    Column("route_id", BigInteger),
    Index("edit_scores_probability", "error_probability"),
)
