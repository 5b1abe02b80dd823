"""Role passwords and stored evaluations."""

from sqlalchemy import ARRAY, JSON, Column, LargeBinary, Table, Text, text

from osmq.db.tables import NOW, TIMESTAMPTZ, declare_key, declare_required, metadata

# Each role has its own password, so that an analyst cannot work out the reviewers'.
role_passwords = Table(
    "role_passwords",
    metadata,
    declare_key("purpose", Text),
    declare_required("password", Text, server_default=text("replace((gen_random_uuid())::text, '-'::text, ''::text)")),
)

# The last evaluation of each stage, for the overview. json keeps the order of the columns, and jsonb would not.
evaluations = Table(
    "evaluations",
    metadata,
    declare_key("stage", Text),
    Column("results_revision", Text),
    declare_required("evaluated_at", TIMESTAMPTZ, server_default=NOW),
    declare_required("report", JSON),
    declare_required("plot_names", ARRAY(Text)),
    declare_required("plots", ARRAY(LargeBinary)),
)
