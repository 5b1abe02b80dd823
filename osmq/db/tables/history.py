"""Edit history."""

from sqlalchemy import ARRAY, BigInteger, Boolean, CheckConstraint, Column, Index, Integer, Table, text
from sqlalchemy.dialects.postgresql import JSONB

from osmq.db.tables import TIMESTAMPTZ, declare_key, declare_required, metadata

# No row if the map came from a snapshot.
history = Table(
    "history",
    metadata,
    declare_key("only_row", Boolean, server_default=text("true")),
    # Up to this time no version is missing but the redacted ones.
    declare_required("complete_until", TIMESTAMPTZ),
    declare_required("has_uids", Boolean),
    declare_required("past_versions", BigInteger),
    declare_required("objects_with_gaps", BigInteger),
    CheckConstraint("only_row", name="history_only_row_check"),
)

# A deletion has no position, and an untagged node has NULL for tags.
node_history = Table(
    "node_history",
    metadata,
    declare_required("node_id", BigInteger),
    declare_required("edited_at", TIMESTAMPTZ),
    Column("replaced_at", TIMESTAMPTZ),
    declare_required("version", Integer),
    Column("uid", Integer),
    Column("lon_e7", Integer),
    Column("lat_e7", Integer),
    Column("tags", JSONB),
    Index("node_history_id", "node_id", "version", unique=True),
)

# A deletion has NULL for tags and nodes.
way_history = Table(
    "way_history",
    metadata,
    declare_required("way_id", BigInteger),
    declare_required("edited_at", TIMESTAMPTZ),
    Column("replaced_at", TIMESTAMPTZ),
    declare_required("version", Integer),
    Column("uid", Integer),
    Column("tags", JSONB),
    Column("node_ids", ARRAY(BigInteger)),
    Index("way_history_id", "way_id", "version", unique=True),
)

# Of the members only the first way is kept, which suffices to locate a multipolygon.
relation_history = Table(
    "relation_history",
    metadata,
    declare_required("relation_id", BigInteger),
    declare_required("edited_at", TIMESTAMPTZ),
    Column("replaced_at", TIMESTAMPTZ),
    Column("first_way_id", BigInteger),
    declare_required("version", Integer),
    Column("uid", Integer),
    Column("tags", JSONB),
    Index("relation_history_id", "relation_id", "version", unique=True),
)

# User data: every load stores the edits of these contributors as anonymous.
erased_contributors = Table(
    "erased_contributors",
    metadata,
    declare_key("uid", Integer),
)
