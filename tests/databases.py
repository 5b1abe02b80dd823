"""The tests' temporary server, and the template databases that the workers of one test run share."""

import os
import tempfile
from contextlib import contextmanager
from operator import itemgetter
from pathlib import Path

from psycopg.sql import SQL, Identifier

from osmq.db import Database, connect
from osmq.db.binaries import get_binary_path
from osmq.db.connection import drop_database, replace_url_parts
from osmq.db.server import EmbeddedServer
from osmq.ingest.inputs import get_reader, group_by_input_type
from osmq.ingest.osm.load import load_map
from osmq.pipeline import describe_failures, refresh_stages
from tests.maps import HELSINKI

# pytest-xdist's workers inherit it from the controller.
RUN_ID_VARIABLE = "OSMQ_TEST_RUN_ID"
_TEMPORARY_SERVER_PORT = 54331  # Leaves the default port to the developer's own server.
_TEMPORARY_SERVER_SETTINGS = ("fsync", "full_page_writes", "synchronous_commit", "autovacuum")  # All set to off.


def connect_to_test_server():
    return Database(os.environ.get("OSMQ_TEST_URL") or EmbeddedServer().get_url("postgres"))


@contextmanager
def run_temporary_server():
    """Point OSMQ_HOME at a new embedded server without durability, and delete that when the block ends."""
    binary_prefix = get_binary_path("postgres").parents[1]
    with tempfile.TemporaryDirectory() as directory:
        home = Path(directory)
        home.chmod(0o755)
        (home / binary_prefix.name).symlink_to(binary_prefix)
        (home / "port").write_text(str(_TEMPORARY_SERVER_PORT))
        os.environ["OSMQ_HOME"] = directory
        server = EmbeddedServer()
        try:
            with Database(server.get_url("postgres")) as maintenance_db:
                for name in _TEMPORARY_SERVER_SETTINGS:
                    maintenance_db.connection.execute(f"ALTER SYSTEM SET {name} = off")
                maintenance_db.call_function("pg_catalog.pg_reload_conf")
            yield
        finally:
            server.stop()


def copy_database(server, name, template_name):
    # FILE_COPY takes half the CPU time of WAL_LOG, but forces checkpoints, which are slow with fsync.
    strategy = "FILE_COPY" if server.call_function("pg_catalog.current_setting", "fsync") == "off" else "WAL_LOG"
    statement = SQL("CREATE DATABASE {} TEMPLATE {} STRATEGY {}")
    server.connection.execute(statement.format(Identifier(name), Identifier(template_name), SQL(strategy)))


def ensure_template(server, key, initialize=None):
    """Return the name of this run's template `key`. The first caller creates it, and calls `initialize(db)` on it."""
    name = f"{_get_template_prefix()}{key}"
    parent_name = ensure_template(server, "empty") if initialize else "template0"
    server.connection.execute("SELECT pg_advisory_lock(hashtext(%s))", [name])
    try:
        if not server.fetch_row("pg_catalog.pg_database", datname=name):
            copy_database(server, name, parent_name)
            with connect(replace_url_parts(server.url, name)) as db:
                if initialize:
                    initialize(db)
    except BaseException:
        drop_database(server, name)
        raise
    finally:
        server.connection.execute("SELECT pg_advisory_unlock(hashtext(%s))", [name])
    return name


def drop_templates():
    if os.environ.get("OSMQ_TEST_URL") or EmbeddedServer().get_port():
        with connect_to_test_server() as server:
            # A copy has grants to its template's roles, so the newest database is dropped first.
            for row in sorted(server.fetch_rows("pg_catalog.pg_database"), key=itemgetter("oid"), reverse=True):
                if row["datname"].startswith(_get_template_prefix()):
                    drop_database(server, row["datname"])


def load_examples(db):
    for input_type, paths in group_by_input_type([HELSINKI.parent]).items():
        (load_map if input_type == "osm" else get_reader(input_type).load_files)(db, paths)
    assert not describe_failures(refresh_stages(db))


def _get_template_prefix():
    return f"osmq_test_{os.environ[RUN_ID_VARIABLE]}_"
