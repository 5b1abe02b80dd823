"""Resolves the value of --db to a connection, and creates and drops databases."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

import psycopg
from psycopg.sql import SQL, Identifier

from osmq.db.database import Database
from osmq.db.upgrade import ensure_schema_current
from osmq.errors import OsmqError, UsageError
lazy from osmq.db.server import EmbeddedServer

ROLE_PURPOSES = ("analyst", "reviewer", "tiles")
_DATABASE_NAME = re.compile(r"(?!(postgres|template[01])$)[A-Za-z0-9_][A-Za-z0-9_.-]{0,49}")


def is_url(target: str) -> bool:
    return target.startswith(("postgresql://", "postgres://"))


def validate_database_name(name: str) -> str:
    if not _DATABASE_NAME.fullmatch(name):
        raise UsageError(
            "--db takes a postgresql:// URL, or a name of up to 50 letters, digits, dots, hyphens and underscores "
            "other than postgres, template0 and template1."
        )
    return name


def connect(target: str) -> Database:
    """Connect to `target`, a database name or URL. The server, database and schema are set up if necessary."""
    db = connect_without_upgrade(target)
    try:
        ensure_schema_current(db)
    except BaseException:
        db.connection.close()
        raise
    return db


def connect_without_upgrade(target: str) -> Database:
    url = target if is_url(target) else _ensure_embedded_database(validate_database_name(target))
    try:
        return Database(url)
    except (psycopg.OperationalError, psycopg.ProgrammingError) as error:
        cause = str(error).strip().replace(target, "the URL")
        raise OsmqError(f"cannot connect to the database: {cause}") from error


def connect_to_embedded_server() -> Database:
    """Connect to the embedded server's maintenance database."""
    return Database(EmbeddedServer().get_url("postgres"))


def _ensure_embedded_database(name: str) -> str:
    with connect_to_embedded_server() as maintenance_db:
        return ensure_database(maintenance_db, name)


def ensure_database(maintenance_db: Database, name: str) -> str:
    """Create the database `name` on the server of `maintenance_db` unless it exists, and return its URL."""
    if not maintenance_db.fetch_row("pg_catalog.pg_database", datname=name):
        # Another process may create it concurrently.
        with suppress(psycopg.errors.DuplicateDatabase, psycopg.errors.UniqueViolation):
            create_database(maintenance_db, name)
    return replace_url_parts(maintenance_db.url, name)


def create_database(maintenance_db: Database, name: str) -> None:
    maintenance_db.connection.execute(SQL("CREATE DATABASE {}").format(Identifier(name)))


def drop_database(maintenance_db: Database, name: str) -> None:
    maintenance_db.connection.execute(SQL("DROP DATABASE IF EXISTS {} WITH (FORCE)").format(Identifier(name)))
    for purpose in ROLE_PURPOSES:
        with suppress(psycopg.errors.InsufficientPrivilege, psycopg.errors.DependentObjectsStillExist):
            maintenance_db.connection.execute(SQL("DROP ROLE IF EXISTS {}").format(Identifier(f"{name}_{purpose}")))


def replace_url_parts(url: str, database: str | None = None, login: tuple[str, str] | None = None) -> str:
    """Return `url` with another `database`, or with another `login`, which is a user and a password."""
    parts = urlsplit(url)
    overridden = ({"dbname"} if database else set()) | ({"user", "password"} if login else set())
    query = urlencode([pair for pair in parse_qsl(parts.query) if pair[0] not in overridden], quote_via=quote)
    address = parts.netloc
    if login:
        address = f"{quote(login[0], safe='')}:{quote(login[1], safe='')}@{address.rpartition('@')[2]}"
    path = f"/{quote(database)}" if database else parts.path
    return f"{parts.scheme}://{address}{path}{'?' if query else ''}{query}"


@contextmanager
def create_scratch_database(db: Database) -> Iterator[Database]:
    """Create an empty osmq database on the server of `db`, and drop it when the block ends."""
    with create_blank_database(db) as url, connect(url) as scratch_db:
        yield scratch_db


@contextmanager
def create_blank_database(db: Database) -> Iterator[str]:
    """Yield the URL of a new database without osmq on the server of `db`, and drop it when the block ends."""
    name = f"osmq_scratch_{secrets.token_hex(6)}"
    try:
        create_database(db, name)
    except psycopg.errors.InsufficientPrivilege as error:
        raise OsmqError("this needs a scratch database. Ask for CREATEDB, or use the embedded server.") from error
    try:
        yield replace_url_parts(db.url, name)
    finally:
        drop_database(db, name)
