"""The installation, the inputs' revisions, the stages' states, settings, models and runs."""

from sqlalchemy import (
    ARRAY,
    REAL,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    Identity,
    Integer,
    LargeBinary,
    Table,
    Text,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB

from osmq.db.tables import NOW, TIMESTAMPTZ, declare_key, declare_required, metadata

installation = Table(
    "installation",
    metadata,
    declare_key("only_row", Boolean, server_default=text("true")),
    declare_required("version", Text),
    declare_required("digest", Text),
    # The views and functions that this release put into the schema osmq.
    declare_required("public_names", ARRAY(Text)),
    CheckConstraint("only_row", name="installation_only_row_check"),
)

# An input without a row is absent.
revisions = Table(
    "revisions",
    metadata,
    declare_key("input", Text),
    declare_required("revision", Text),
)

stage_states = Table(
    "stage_states",
    metadata,
    declare_key("stage", Text),
    # The revisions behind the stage's results.
    Column("used", JSONB),
    # The revision of "edits" when the stage last processed the whole map.
    declare_required("last_full_refresh_edit_count", BigInteger),
    declare_required("outcome", Text),
    Column("message", Text),
    declare_required("finished_at", TIMESTAMPTZ),
    declare_required("seconds", REAL),
    # The last review that the results reflect, and the last one from which the models were trained.
    declare_required("applied_review_id", BigInteger, server_default=text("0")),
    declare_required("trained_review_id", BigInteger, server_default=text("0")),
    # The cached summary lines.
    Column("summary", ARRAY(Text)),
    CheckConstraint("outcome IN ('done', 'too_little_data', 'failed')", name="stage_states_outcome_check"),
)

settings = Table(
    "settings",
    metadata,
    declare_key("name", Text),
    Column("value", Double),
    Column("default_value", Double),
    declare_required("lowest", Double),
    declare_required("highest", Double),
    declare_required("description", Text),
    CheckConstraint("value BETWEEN lowest AND highest", name="value_between_lowest_and_highest"),
)

models = Table(
    "models",
    metadata,
    declare_key("stage", Text),
    declare_key("name", Text),
    declare_required("trained_at", TIMESTAMPTZ, server_default=NOW),
    declare_required("details", JSONB),
    declare_required("libraries", JSONB),
    declare_required("content", LargeBinary),
)

runs = Table(
    "runs",
    metadata,
    declare_key("run_id", BigInteger, Identity(always=True), autoincrement=True),
    declare_required("started_at", TIMESTAMPTZ),
    declare_required("seconds", REAL),
    declare_required("stage_seconds", JSONB),
    Column("data_date", TIMESTAMPTZ),
    declare_required("new_findings", Integer),
    declare_required("fixed_findings", Integer),
    declare_required("open_findings", Integer),
    Column("error", Text),
)
