"""Findings and reviews."""

from sqlalchemy import (
    ARRAY,
    REAL,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Computed,
    Identity,
    Index,
    Table,
    Text,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB

from osmq.db.tables import NOW, TIMESTAMPTZ, declare_geometry, declare_key, declare_required, metadata

# The expression of osmq_internal.normalize_name, which a table cannot call: functions are installed after tables.
_SEARCH_NAME = (
    r"regexp_replace(translate(regexp_replace(normalize(lower(name), NFD), '[\u0300-\u036f]', '', 'g'), "
    "'ħłøđı', 'hlodi'), '[- ''\u2019.]+', ' ', 'g')"
)

findings = Table(
    "findings",
    metadata,
    declare_key("finding_id", BigInteger),
    declare_required("stage", Text),
    declare_required("kind", Text),
    declare_required("subject", Text),
    declare_required("members", ARRAY(Text)),
    Column("osm_type", Text),
    Column("osm_id", BigInteger),
    Column("name", Text),
    Column("tag_key", Text),
    Column("current_value", Text),
    Column("suggested_value", Text),
    declare_required("confidence", REAL),
    declare_required("reason", Text),
    declare_required("evidence", JSONB),
    declare_required("state", Text, server_default=text("'open'")),
    declare_required("first_seen", TIMESTAMPTZ, server_default=NOW),
    Column("closed_at", TIMESTAMPTZ),
    declare_required("geom", declare_geometry("POINT")),
    declare_required("shape", declare_geometry("GEOMETRY")),
    # The stage's confidence, before the feedback from reviews of the same pattern.
    declare_required("model_confidence", REAL),
    declare_required("impact", REAL, server_default=text("0.4")),
    Column("priority", REAL, Computed("confidence * (1 + impact) / 2", persisted=True)),
    declare_required("edits", JSONB, server_default=text("'[]'")),
    declare_required("pattern", Text, server_default=text("''")),
    declare_required("is_private", Boolean, server_default=text("false")),
    Column("search_name", Text, Computed(_SEARCH_NAME, persisted=True)),
    CheckConstraint("state IN ('open', 'fixed', 'withdrawn')", name="findings_state_check"),
    Index("findings_geom", "geom", postgresql_using="gist"),
    Index("findings_priority", text("priority DESC"), "finding_id"),
    Index("findings_pattern", "kind", "pattern"),
    Index("findings_members", "members", postgresql_using="gin", postgresql_with={"fastupdate": "off"}),
    Index(
        "findings_lines",
        text("(st_multi(st_collectionextract(shape, 2))::geometry(MultiLineString,4326))"),
        postgresql_using="gist",
        postgresql_where=text("st_dimension(shape) = 1"),
    ),
    Index(
        "findings_areas",
        text("(st_multi(st_collectionextract(shape, 3))::geometry(MultiPolygon,4326))"),
        postgresql_using="gist",
        postgresql_where=text("st_dimension(shape) = 2"),
    ),
)

# Append-only. Each row copies what it needs from its finding, which can change or be deleted.
reviews = Table(
    "reviews",
    metadata,
    declare_key("review_id", BigInteger, Identity(always=True), autoincrement=True),
    declare_required("finding_id", BigInteger),
    declare_required("stage", Text),
    declare_required("kind", Text),
    declare_required("members", ARRAY(Text)),
    Column("judged_value", Text),
    Column("suggested_value", Text),
    # NULL for a note without a verdict.
    Column("verdict", Text),
    declare_required("reviewer", Text),
    Column("note", Text),
    declare_required("reviewed_at", TIMESTAMPTZ, server_default=NOW),
    declare_required("shape", declare_geometry("GEOMETRY")),
    Column("name", Text),
    Column("tag_key", Text),
    Column("corrected_value", Text),
    Column("pattern", Text),
    Column("model_confidence", REAL),
    declare_required("is_private", Boolean, server_default=text("false")),
    CheckConstraint("verdict IN ('confirmed', 'dismissed', 'open', 'needs_survey')", name="reviews_verdict_check"),
    Index("reviews_members", "members", postgresql_using="gin", postgresql_with={"fastupdate": "off"}),
    Index("reviews_shape", "shape", postgresql_using="gist"),
)
