"""The tables of the first release: one file per topic, in the folder beside this one."""

from pathlib import Path

from alembic import op

revision = "first"
down_revision = None


def upgrade() -> None:
    for path in sorted(Path(__file__).with_suffix("").glob("*.sql")):
        op.get_bind().exec_driver_sql(path.read_text("utf-8"), execution_options={"no_parameters": True})
