"""Tagged objects, the region's tag statistics, and the scored candidates of the consistency stage."""

from sqlalchemy import REAL, BigInteger, Column, Double, Index, Integer, SmallInteger, Table, Text, text
from sqlalchemy.dialects.postgresql import JSONB

from osmq.db.tables import declare_key, declare_required, metadata

consistency_objects = Table(
    "consistency_objects",
    metadata,
    declare_key("object_key", BigInteger),
    declare_required("lon", Double),
    declare_required("lat", Double),
    # A cell of about 200 m.
    declare_required("cell_id", BigInteger),
    # Shared by the highways of one name that are within about 100 m of each other.
    Column("street_id", BigInteger),
    # The end nodes of an open highway, railway or waterway, and the directions in which it leaves them.
    Column("first_node_id", BigInteger),
    Column("last_node_id", BigInteger),
    Column("first_azimuth", REAL),
    Column("last_azimuth", REAL),
    # The length of a line, or the square root of an area.
    declare_required("size_m", REAL),
    declare_required("dimension", SmallInteger),
    Column("category", Text),
    Column("name", Text),
    declare_required("tags", JSONB),
    Index("consistency_objects_cell", "cell_id"),
    Index("consistency_objects_street", "street_id", postgresql_where=text("street_id IS NOT NULL")),
    Index("consistency_objects_street_name", "name", "lat", postgresql_where=text("street_id IS NOT NULL")),
    Index("consistency_objects_first_node", "first_node_id", postgresql_where=text("first_node_id IS NOT NULL")),
    Index("consistency_objects_last_node", "last_node_id", postgresql_where=text("last_node_id IS NOT NULL")),
)

consistency_value_counts = Table(
    "consistency_value_counts",
    metadata,
    declare_required("key", Text(collation="C")),
    declare_required("normalized_value", Text(collation="C")),
    declare_required("value", Text(collation="C")),
    declare_required("object_count", Integer),
    Index("consistency_value_counts_value", "normalized_value", "key"),
)

# The number of distinct names with each word, by its position in the name: 0 first, 1 inner, 2 last.
consistency_word_counts = Table(
    "consistency_word_counts",
    metadata,
    declare_required("normalized_word", Text(collation="C")),
    declare_required("word", Text(collation="C")),
    declare_required("word_position", SmallInteger),
    declare_required("name_count", Integer),
    Index("consistency_word_counts_word", "normalized_word"),
)

# The frequent words, under themselves and under each string that lacks one of their characters.
consistency_word_deletions = Table(
    "consistency_word_deletions",
    metadata,
    declare_required("deletion", Text(collation="C")),
    declare_required("word", Text(collation="C")),
    declare_required("name_count", Integer),
    Index("consistency_word_deletions_deletion", "deletion"),
)

# For each name word or secondary tag that has a dominant category, the number of its uses per category.
consistency_token_categories = Table(
    "consistency_token_categories",
    metadata,
    declare_key("token", Text(collation="C")),
    declare_key("family", Text(collation="C")),
    declare_required("top_category", Text),
    declare_required("total_count", Integer),
    declare_required("category_counts", JSONB),
)

# The most frequent values of a key among the objects of one peer class, in a cell (levels 0 and 1) or the region (2).
consistency_peer_values = Table(
    "consistency_peer_values",
    metadata,
    declare_required("scope_id", BigInteger),
    declare_required("scope_level", SmallInteger),
    declare_required("peer_class", Text(collation="C")),
    declare_required("key", Text),
    declare_required("value", Text),
    declare_required("object_count", Integer),
    declare_required("total_count", Integer),
    Index("consistency_peer_values_scope", "scope_id", "peer_class"),
)

# The best candidate for each questioned key of an object. sql/consistency/candidates.sql describes the columns.
consistency_scores = Table(
    "consistency_scores",
    metadata,
    declare_key("object_key", BigInteger),
    declare_key("key", Text),
    declare_required("source", Text),
    Column("old_value", Text),
    Column("new_value", Text),
    declare_required("support_count", Integer),
    declare_required("own_count", Integer),
    declare_required("total_count", Integer),
    declare_required("facts", JSONB),
    declare_required("confidence", REAL),
)

consistency_suggestions = Table(
    "consistency_suggestions",
    metadata,
    declare_key("object_key", BigInteger),
    declare_key("key", Text),
    declare_required("value", Text),
    declare_required("probability", REAL),
    Index("consistency_suggestions_osm_id", text("(object_key >> 2)")),
)
