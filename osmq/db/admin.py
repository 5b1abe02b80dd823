"""Lists and drops databases, and provides URLs and psql sessions for users and their tools."""

import os
import shutil
import signal
import subprocess
from collections.abc import Sequence
from urllib.parse import urlsplit

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.sql import SQL, Identifier

from osmq.db.binaries import get_binary_path
from osmq.db.connection import (
    connect_to_embedded_server,
    connect_without_upgrade,
    drop_database,
    is_url,
    replace_url_parts,
    validate_database_name,
)
from osmq.db.database import Database
from osmq.db.session import Row
from osmq.errors import OsmqError


def describe_target(target: str) -> str:
    """Describe a database name or URL for a prompt, without its password."""
    if not is_url(target):
        return f"the database {validate_database_name(target)}"
    parts = conninfo_to_dict(target)
    return f"osmq's data in {parts.get('dbname', 'the database')} at {parts.get('host', 'localhost')}"


def list_databases(target: str) -> list[Row]:
    with connect_without_upgrade(target) if is_url(target) else connect_to_embedded_server() as db:
        return db.execute_script("admin/list_databases")


def drop_target(target: str) -> None:
    """Drop a database of the embedded server or, if `target` is a URL, only osmq's schemas."""
    if is_url(target):
        with connect_without_upgrade(target) as db, db.acquire_write_lock(), db.transaction():
            for script in ("stub_definitions", "drop_stubs", "drop_tables", "drop_schemas"):
                db.execute_script(f"admin/{script}")
        return
    with connect_to_embedded_server() as maintenance_db:
        if not maintenance_db.fetch_row("pg_catalog.pg_database", datname=validate_database_name(target)):
            raise OsmqError(f"there is no database {target}. `osmq db list` lists them.")
        drop_database(maintenance_db, target)


def get_owner_url(db: Database) -> str:
    """Return the URL of `db` with its password, also if that came from the environment or a password file."""
    info = db.connection.info
    return replace_url_parts(db.url, login=(info.user, info.password)) if info.password else db.url


def get_role_url(db: Database, purpose: str) -> str:
    """Enable login for the role whose `purpose` is analyst, reviewer or tiles, and return its URL."""
    role = db.call_function("osmq_internal.get_role_name", purpose)
    password = db.execute_script("admin/get_role_password", purpose=purpose)[0]["password"]
    verifier = db.connection.pgconn.encrypt_password(password.encode(), role.encode(), b"scram-sha-256").decode()
    try:
        db.call_procedure("osmq_internal.set_up_role", purpose)
        db.connection.execute(SQL("ALTER ROLE {} LOGIN PASSWORD {}").format(Identifier(role), verifier))
    except (psycopg.errors.InsufficientPrivilege, psycopg.errors.UndefinedObject) as error:
        name = Identifier(role).as_string()
        raise OsmqError(
            f"this role may not manage roles. Ask the administrator to run in this database: CREATE ROLE {name} LOGIN "
            "PASSWORD '...'; CALL osmq_internal.grant_to_analysts();"
        ) from error
    return replace_url_parts(db.url, db.connection.info.dbname, (role, password))


def convert_to_external_url(url: str) -> str:
    """Replace the address in `url` with OSMQ_OUTSIDE_ADDRESS, by which a container's host reaches the server."""
    if not (address := os.environ.get("OSMQ_OUTSIDE_ADDRESS")):
        return url
    parts = urlsplit(url)
    return parts._replace(netloc=f"{parts.netloc.rpartition('@')[0]}@{address}").geturl()


def run_psql(db: Database, url: str, arguments: Sequence[str]) -> int:
    """Run psql on `url` with `arguments`, and return its exit status."""
    parts = conninfo_to_dict(url)
    # Other users can read a command line, but not an environment.
    password = parts.pop("password", None)
    search_path = f"osmq,{db.call_function('pg_catalog.current_setting', 'search_path')}"
    environment = {**os.environ, "PGOPTIONS": f"-c search_path={search_path} {os.environ.get('PGOPTIONS', '')}"}
    if password:
        environment["PGPASSWORD"] = str(password)
    is_embedded = db.call_function("pg_catalog.current_setting", "cluster_name").startswith("osmq-")
    command = (not is_embedded and shutil.which("psql")) or get_binary_path("psql")
    with subprocess.Popen([command, f"--dbname={make_conninfo('', **parts)}", *arguments], env=environment) as process:
        # psql handles Ctrl-C by cancelling its query.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        return process.wait()
