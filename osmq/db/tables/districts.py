"""The districts stage. `measures` maps names to sums, from which osmq_internal.compute_quality derives the figures."""

from sqlalchemy import ARRAY, BigInteger, Boolean, Column, Date, Identity, Index, Integer, Table, Text
from sqlalchemy.dialects.postgresql import JSONB

from osmq.db.tables import declare_geometry, declare_key, declare_required, metadata

# User data.
custom_districts = Table(
    "custom_districts",
    metadata,
    declare_key("name", Text),
    declare_required("geom", declare_geometry("MULTIPOLYGON")),
)

districts = Table(
    "districts",
    metadata,
    declare_key("district_id", BigInteger),
    declare_required("name", Text),
    Column("admin_level", Integer),
    declare_required("source", Text),
    declare_required("is_primary", Boolean),
    Column("measures", JSONB),
    declare_required("geom", declare_geometry("MULTIPOLYGON")),
    Index("districts_geom", "geom", postgresql_using="gist"),
)

# A whole grid cell with the districts that cover it, or the part of a cell that lies in one district. A diff replaces
# the measures of the cells that it touches.
district_pieces = Table(
    "district_pieces",
    metadata,
    declare_key("piece_id", BigInteger, Identity(always=True), autoincrement=True),
    declare_required("cell_id", BigInteger),
    declare_required("is_cell", Boolean),
    declare_required("district_ids", ARRAY(BigInteger)),
    Column("measures", JSONB),
    declare_required("geom", declare_geometry("POLYGON")),
    Index("district_pieces_cell", "cell_id"),
    Index("district_pieces_geom", "geom", postgresql_using="gist"),
)

# No load or refresh deletes these rows.
district_history = Table(
    "district_history",
    metadata,
    declare_key("district_id", BigInteger),
    declare_key("data_date", Date),
    declare_required("name", Text),
    declare_required("measures", JSONB),
)
