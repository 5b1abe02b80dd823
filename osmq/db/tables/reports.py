"""Crowd reports."""

from sqlalchemy import (
    REAL,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Identity,
    Index,
    Integer,
    SmallInteger,
    Table,
    Text,
    text,
)
from sqlalchemy.dialects.postgresql import TSVECTOR

from osmq.db.tables import NOW, TIMESTAMPTZ, declare_geometry, declare_key, declare_required, metadata

report_deployments = Table(
    "report_deployments",
    metadata,
    declare_key("deployment", Text),
    # The Ushahidi site that its reports link to, if they do.
    Column("site", Text),
    # Incremented whenever its credibility model changes.
    declare_required("model_version", Integer, server_default=text("0")),
)

# Text is masked, except in the columns unmasked and unmasked_location.
reports = Table(
    "reports",
    metadata,
    declare_key("report_id", BigInteger),
    declare_required("deployment", Text, ForeignKey("report_deployments.deployment")),
    declare_required("source_id", Text),
    declare_required("title", Text),
    declare_required("description", Text),
    declare_required("location", Text),
    declare_required("category", Text),
    declare_required("unmasked", Text),
    declare_required("unmasked_location", Text),
    Column("reported_at", TIMESTAMPTZ),
    declare_required("loaded_at", TIMESTAMPTZ, server_default=NOW),
    declare_required("gave_contact", Boolean),
    Column("file_verdict", Boolean),
    Column("geom", declare_geometry("POINT")),
    # NULL in rows from storage format 1, which did not record the status. They are private until they are reloaded.
    Column("is_published", Boolean),
    Index("reports_time", "deployment", text("COALESCE(reported_at, loaded_at)"), "report_id"),
    Index("reports_file_verdict", "deployment", "report_id", postgresql_where=text("file_verdict IS NOT NULL")),
)

# The queue of changes since the last refresh. `kind` is report (new or edited), label, or features.
report_changes = Table(
    "report_changes",
    metadata,
    declare_required("report_id", BigInteger),
    declare_required("kind", Text),
    # Set by the refresh that processes it. A label that arrives during a refresh remains for the next one.
    declare_required("is_claimed", Boolean, server_default=text("false")),
)

# The search data, from the unmasked text. It is stored uncompressed, because a search scans all rows.
report_lexemes = Table(
    "report_lexemes",
    metadata,
    declare_key("report_id", BigInteger),
    declare_required("lexemes", TSVECTOR),
)

report_lower_texts = Table(
    "report_lower_texts",
    metadata,
    declare_key("report_id", BigInteger),
    declare_required("words", Text),
)

# User input. No load or refresh changes it, and a report's latest row applies.
report_labels = Table(
    "report_labels",
    metadata,
    declare_key("label_id", BigInteger, Identity(always=True), autoincrement=True),
    declare_required("report_id", BigInteger),
    declare_required("credible", Boolean),
    declare_required("labelled_at", TIMESTAMPTZ, server_default=NOW),
)

# User input: the terms that forced training removes from unreliable messages. The first four are the paper's.
report_forced_terms = Table(
    "report_forced_terms",
    metadata,
    declare_key("term", Text),
)

gazetteer = Table(
    "gazetteer",
    metadata,
    declare_key("name", Text),
    declare_key("longitude", Double),
    declare_key("latitude", Double),
    # The approximate extent of the place around its point.
    declare_required("radius_m", REAL),
)

report_texts = Table(
    "report_texts",
    metadata,
    declare_key("report_id", BigInteger),
    declare_required("text_hash", BigInteger),
    # The paper's message, and the same without place names if it has any. NULL where the paper discards it.
    Column("lemmas", Text),
    Column("placeless_lemmas", Text),
    Column("urgency", REAL),
    Column("urgency_reasons", Text),
    Index("report_texts_text_hash", "text_hash"),
)

report_groups = Table(
    "report_groups",
    metadata,
    declare_key("report_id", BigInteger),
    declare_required("similar_group", BigInteger),
)

# The names that the reports have been searched for. After a diff, only new names need a search.
report_sought_names = Table(
    "report_sought_names",
    metadata,
    declare_required("name", Text),
    declare_required("is_road", Boolean),
)

report_mentions = Table(
    "report_mentions",
    metadata,
    declare_key("report_id", BigInteger),
    declare_key("name", Text),
    # The order of precedence: names in the location field come first.
    declare_required("seq", Integer),
    declare_required("in_location", Boolean),
    # For a road: closed, flooded or open.
    Column("road_state", Text),
    Index("report_mentions_roads", "name", postgresql_where=text("road_state IS NOT NULL")),
)

report_features = Table(
    "report_features",
    metadata,
    declare_key("report_id", BigInteger),
    declare_required("has_callback", Boolean),
    declare_required("has_number", Boolean),
    declare_required("has_link", Boolean),
    Column("place_agrees", Boolean),
    declare_required("default_point", Boolean),
    Column("placed_by", Text),
    Column("duplicate_of", BigInteger),
    declare_required("similar_group", BigInteger),
    declare_required("fold", SmallInteger),
    Column("geom", declare_geometry("POINT")),
    declare_required("is_published", Boolean, server_default=text("false")),
    Index("report_features_geom", "geom", postgresql_using="gist"),
)

report_incidents = Table(
    "report_incidents",
    metadata,
    declare_key("report_id", BigInteger),
    # A hash of first_report_id, which may belong to an unpublished report.
    declare_required("incident_id", BigInteger),
    declare_required("first_report_id", BigInteger),
    # The report whose wording or sender it repeats, or itself if it is an independent source.
    declare_required("origin_id", BigInteger),
    Index("report_incidents_incident_id", "incident_id"),
)

# Listings and report_totals are computed from this table alone, so it repeats columns of the others.
report_scores = Table(
    "report_scores",
    metadata,
    declare_key("report_id", BigInteger),
    Column("probability", REAL),
    Column("ask_rank", Integer),
    Column("verdict", Boolean),
    declare_required("deployment", Text),
    declare_required("basis", Text),
    declare_required("reasons", Text),
    Column("urgency", REAL),
    Column("priority", REAL),
    Column("incident_id", BigInteger),
    Column("duplicate_of", BigInteger),
    # The deployment's model_version when the probability was computed.
    Column("model_version", Integer),
    Column("is_placed", Boolean),
    Column("starts_incident", Boolean),
    Index("report_scores_asked", "ask_rank", "report_id", postgresql_where=text("ask_rank IS NOT NULL")),
    Index("report_scores_priority", text("priority DESC NULLS LAST"), "report_id"),
    Index("report_scores_model_version", "deployment", "model_version", "report_id"),
)

# Counts of the rows of report_scores. They are updated with it, so that a refresh does not scan it.
report_totals = Table(
    "report_totals",
    metadata,
    declare_key("deployment", Text),
    declare_key("model_version", Integer),
    *(
        declare_required(f"{name}_count", BigInteger)
        for name in (
            "report", "incident", "urgent", "verdict", "classified", "credible", "duplicate", "unknown_language",
            "unplaced",
        )
    ),
)  # fmt: skip
