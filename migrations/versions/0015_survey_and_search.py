"""Add the verdict needs_survey, and the normalized name by which findings are searched."""

import sqlalchemy as sa
from alembic import op

revision = "0015_survey_and_search"
down_revision = "0014_edit_log"


def upgrade() -> None:
    search_name = (
        r"regexp_replace(translate(regexp_replace(normalize(lower(name), NFD), '[\u0300-\u036f]', '', 'g'), "
        "'ħłøđı', 'hlodi'), '[- ''\u2019.]+', ' ', 'g')"
    )
    column = sa.Column("search_name", sa.Text, sa.Computed(search_name, persisted=True))
    op.add_column("findings", column, schema="osmq_data")
    op.drop_constraint("reviews_verdict_check", "reviews", schema="osmq_data")
    condition = "verdict IN ('confirmed', 'dismissed', 'open', 'needs_survey')"
    op.create_check_constraint("reviews_verdict_check", "reviews", condition, schema="osmq_data")
