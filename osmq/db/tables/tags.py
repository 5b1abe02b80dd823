"""Tagged objects and tag suggestions."""

from sqlalchemy import ARRAY, REAL, BigInteger, Boolean, Column, Index, Integer, SmallInteger, Table, Text, text
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.dialects.postgresql.base import ischema_names
from sqlalchemy.types import UserDefinedType

from osmq.db.tables import declare_key, declare_required, metadata


class PlanarPoint(UserDefinedType[str]):
    """PostgreSQL's built-in point type."""

    cache_ok = True

    def get_col_spec(self, **_: object) -> str:
        return "point"


# Alembic reflects the type by this name.
ischema_names["point"] = PlanarPoint

# The features that every tagged object contributes as a neighbor.
tag_objects = Table(
    "tag_objects",
    metadata,
    declare_required("object_key", BigInteger),
    # In Mercator meters, with an x offset per layer, so that one index serves all layers.
    declare_required("location", PlanarPoint),
    declare_required("dimension", SmallInteger),
    declare_required("points", Integer),
    declare_required("area_m2", REAL),
    declare_required("length_m", REAL),
    Column("bearing", REAL),
    declare_required("name_hash", Integer),
    declare_required("categories", ARRAY(Text)),
    # For an object without a category: entrance, address, named and so on.
    Column("uncategorized_class", Text),
    Index("tag_objects_key", "object_key", unique=True),
    Index("tag_objects_location", "location", postgresql_using="spgist"),
)

# An object's suggested tags, by descending score.
tag_scores = Table(
    "tag_scores",
    metadata,
    declare_key("object_key", BigInteger),
    declare_required("is_building_type", Boolean),
    declare_required("tags", ARRAY(Text)),
    declare_required("scores", ARRAY(REAL)),
    Index("tag_scores_osm_id", text("(object_key >> 2)")),
)

tag_misspellings = Table(
    "tag_misspellings",
    metadata,
    declare_key("object_key", BigInteger),
    declare_key("key", Text),
    declare_required("value", Text),
    declare_required("usage_count", Integer),
    declare_required("common_key", Text),
    declare_required("common_value", Text),
    declare_required("common_usage_count", Integer),
    declare_required("confidence", REAL),
    # The edit distance, ignoring case and separators.
    Column("typo_count", SmallInteger),
)

# The rows of osmq_internal.tag_term_statistics at the last full refresh.
tag_term_counts = Table(
    "tag_term_counts",
    metadata,
    declare_key("term", Text),
    declare_key("is_name", Boolean),
    declare_key("is_line", Boolean),
    declare_required("object_count", Integer),
    declare_required("category_counts", JSONB),
)

# The suggestions that are findings. `support_count` of the `object_count` objects with `term` have the category.
tag_proposals = Table(
    "tag_proposals",
    metadata,
    declare_key("object_key", BigInteger),
    declare_required("category", Text),
    declare_required("evidence_type", Text),
    declare_required("term", Text),
    declare_required("support_count", Integer),
    declare_required("object_count", Integer),
    declare_required("confidence", REAL),
)
