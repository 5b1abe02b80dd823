"""The regions that a database collects, and a region's own record of what it has sent."""

from sqlalchemy import BigInteger, Boolean, CheckConstraint, Column, Index, Integer, Table, Text, text
from sqlalchemy.dialects.postgresql import JSONB

from osmq.db.tables import TIMESTAMPTZ, declare_geometry, declare_key, declare_required, metadata

regions = Table(
    "regions",
    metadata,
    declare_key("name", Text),
    declare_required("database_name", Text),
    # The server that holds that database, and its host's name.
    Column("server_id", Text),
    Column("host", Text),
    # Identifies the last result that was collected.
    Column("sync_token", Text),
    Column("collected_at", TIMESTAMPTZ),
    Column("data_date", TIMESTAMPTZ),
    Column("counts", JSONB),
    Column("coverage", declare_geometry("MULTIPOLYGON")),
    Column("error", Text),
)

# Each region's copy of its findings, and of the objects that they refer to. The tables that `table_name` names hold
# one copy of each.
region_rows = Table(
    "region_rows",
    metadata,
    declare_key("table_name", Text),
    declare_key("row_id", BigInteger),
    declare_key("region", Text),
    Column("version", Integer),
    # An array of the rows with this id. Only relation_members has several.
    declare_required("content", JSONB),
    Index("region_rows_region", "region"),
    Index(
        "region_rows_members",
        text("((content -> 0) -> 'members'::text)"),
        postgresql_using="gin",
        postgresql_where=text("table_name = 'findings'::text"),
        postgresql_with={"fastupdate": "off"},
    ),
)

# The last two tables are used in a region's own database.
region_state = Table(
    "region_state",
    metadata,
    declare_key("only_row", Boolean, server_default=text("true")),
    Column("sync_token", Text),
    # By input type, a hash of the names, sizes and dates of the files that are loaded.
    declare_required("input_signatures", JSONB, server_default=text("'{}'")),
    CheckConstraint("only_row", name="region_state_only_row_check"),
)

# The rows that the collecting database holds if it has collected the result with sync_token.
sent_rows = Table(
    "sent_rows",
    metadata,
    declare_key("table_name", Text),
    declare_key("row_id", BigInteger),
    declare_required("digest", BigInteger),
)
