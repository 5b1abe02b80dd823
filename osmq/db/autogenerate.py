"""Compares osmq.db.tables with the migrated schema, in a scratch database on the embedded server.

`python -m osmq.db.autogenerate` installs the schema and runs `alembic check`.
With a revision id and a message, it generates a migration.
"""

import sys

from alembic import command

from osmq.db.connection import connect, connect_to_embedded_server, create_blank_database
from osmq.db.upgrade import open_migration_session


def migrate_tables(url: str) -> None:
    """Apply the migrations to a blank database. sql/ is not installed, as it may read a table that has none yet."""
    with open_migration_session(url) as session:
        session.db.connection.execute("CREATE EXTENSION postgis")
        session.db.execute_script("admin/stub_definitions")
        session.migrate_to("head")


def compare_tables(url: str, revision: str | None = None, message: str | None = None) -> None:
    """Generate the migration `revision` for the differences in the database at `url`; without it, raise on any."""
    with open_migration_session(url) as session:
        session.config.attributes["compares_tables"] = True
        if revision:
            session.config.set_main_option("file_template", "%%(rev)s")
            command.revision(session.config, message, autogenerate=True, rev_id=revision)
        else:
            command.check(session.config)


if __name__ == "__main__":
    with connect_to_embedded_server() as maintenance_db, create_blank_database(maintenance_db) as scratch_url:
        if sys.argv[1:]:
            migrate_tables(scratch_url)
        else:
            connect(scratch_url).connection.close()
        compare_tables(scratch_url, *sys.argv[1:])
