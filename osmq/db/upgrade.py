"""Upgrades a database to this release's tables, views and functions, in one transaction."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import psycopg
from psycopg.sql import SQL, Identifier
lazy import alembic.command
lazy import alembic.config
lazy import alembic.util
lazy import sqlalchemy

from osmq import __version__, paths
from osmq.db.database import Database
from osmq.db.definitions import compute_schema_digest, list_definition_files, list_public_names
from osmq.db.session import Row
from osmq.errors import OsmqError
from osmq.progress import log_message, show_progress
lazy from osmq.db.qgis_styles import install_layer_styles

_MIN_POSTGRESQL_VERSION = 15
_MIN_POSTGIS_VERSION = (3, 3)
MAX_LOCK_ATTEMPTS = 5


class MigrationSession:
    """An open transaction, as a `Database` whose rows are tuples and as the Alembic configuration that uses it."""

    def __init__(self, db: Database, config: alembic.config.Config) -> None:
        self.db = db
        self.config = config

    def migrate_to(self, revision: str) -> None:
        try:
            alembic.command.upgrade(self.config, revision)
        except alembic.util.CommandError as error:
            raise OsmqError(f"this data is from a newer osmq ({error}). Upgrade osmq.") from error


@contextmanager
def open_migration_session(url: str) -> Iterator[MigrationSession]:
    # Alembic needs a SQLAlchemy connection; all other code uses the psycopg connection that it wraps.
    with Database(url) as db:
        db.connection.row_factory = psycopg.rows.tuple_row  # type: ignore[assignment]
        db.connection.autocommit = False
        engine = sqlalchemy.create_engine("postgresql+psycopg://", creator=lambda: db.connection)
        try:
            with engine.begin() as connection:
                config = alembic.config.Config(stdout=sys.stdout, attributes={"connection": connection})
                config.set_main_option("script_location", str(paths.MIGRATIONS_DIRECTORY).replace("%", "%%"))
                yield MigrationSession(db, config)
        except sqlalchemy.exc.DBAPIError as error:
            raise error.orig or error from None


def ensure_schema_current(db: Database) -> None:
    if _is_schema_current(db):
        return
    with db.acquire_write_lock():
        if not _is_schema_current(db):
            verb = "Upgrading" if _get_installation(db) else "Setting up"
            upgrade_schema(db, f"{verb} the database {db.connection.info.dbname}")


def check_data_version(version: str) -> None:
    """Raise OsmqError if `version`, the release that wrote some data, is newer than this one."""
    if _parse_version(version) > _parse_version(__version__):
        raise OsmqError(f"this data is from osmq {version}, which is newer than this {__version__}. Upgrade osmq.")


def upgrade_schema(
    db: Database,
    title: str = "Upgrading the database",
    before_migration: Callable[[MigrationSession], None] | None = None,
) -> None:
    """Migrate the tables and recreate all definitions. `before_migration` runs while nothing depends on a table."""
    with show_progress(title):
        _prepare_server(db)
        for _ in range(MAX_LOCK_ATTEMPTS):
            try:
                _attempt_upgrade(db.url, before_migration)
                return
            except psycopg.errors.LockNotAvailable:
                descriptions = [row["description"] for row in db.execute_script("admin/list_blockers")]
                blockers = "; ".join(descriptions) or "another session"
                log_message(f"Waiting for {blockers}")
                # Readers queue behind a pending lock request; the delay lets them proceed.
                time.sleep(0.5)
    raise OsmqError(f"the upgrade is blocked by an open transaction: {blockers}. End it and try again.")


def _prepare_server(db: Database) -> None:
    """Check the server's versions and privileges, and create the PostGIS extension where that is permitted."""
    [server] = db.execute_script("admin/describe_server")
    if server["major_version"] < _MIN_POSTGRESQL_VERSION:
        raise OsmqError(f"osmq needs PostgreSQL {_MIN_POSTGRESQL_VERSION} or later; this is {server['major_version']}.")
    if server["encoding"] != "UTF8":
        raise OsmqError(f"osmq needs a database created with ENCODING 'UTF8'; this one has {server['encoding']}.")
    if not server["postgis"] or _parse_version(server["postgis"]) < _MIN_POSTGIS_VERSION:
        raise OsmqError(f"osmq needs PostGIS 3.3 or later; the server has {server['postgis'] or 'none'}.")
    try:
        db.connection.execute("CREATE EXTENSION IF NOT EXISTS postgis")
    except psycopg.errors.InsufficientPrivilege as error:
        raise OsmqError(
            f"PostGIS is not enabled in {server['name']}. Ask the administrator to run there: CREATE EXTENSION postgis;"
        ) from error
    if not server["can_create"]:
        grant = SQL("GRANT CREATE ON DATABASE {} TO {};").format(Identifier(server["name"]), Identifier(server["role"]))
        raise OsmqError(f"this role may not set up or upgrade osmq. Ask the administrator to run: {grant.as_string()}")
    db.execute_script("admin/configure_session")


def _get_installation(db: Database) -> Row | None:
    is_installed = db.call_function("pg_catalog.to_regclass", "osmq.installation")
    return db.fetch_row("osmq.installation") if is_installed else None


def _is_schema_current(db: Database) -> bool:
    installation = _get_installation(db)
    if installation:
        check_data_version(installation["version"])
    return installation is not None and installation["digest"] == compute_schema_digest()


def _parse_version(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".") if part.isdigit())


def _attempt_upgrade(url: str, before_migration: Callable[[MigrationSession], None] | None) -> None:
    with open_migration_session(url) as session:
        session.db.execute_script("admin/stub_definitions")
        if before_migration:
            before_migration(session)
        session.migrate_to("head")
        for path in list_definition_files():
            session.db.connection.execute(path.read_bytes())
        session.db.execute_script("admin/drop_stubs")
        session.db.execute_script(
            "admin/finish_upgrade", version=__version__, digest=compute_schema_digest(), names=list_public_names()
        )
        install_layer_styles(session.db)
