"""Backups: a zip file with each table in COPY's text format.

pg_dump would need binaries as new as the server, and its output does not restore into an older PostgreSQL.
"""

import json
import os
import shutil
import tempfile
import zipfile
import zlib
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any

import psycopg
from psycopg.sql import SQL, Identifier

from osmq import __version__
from osmq.db.composition import compose_column_list
from osmq.db.database import Database
from osmq.db.upgrade import MigrationSession, check_data_version, upgrade_schema
from osmq.errors import OsmqError
from osmq.progress import show_progress

_MANIFEST_NAME = "osmq-backup.json"
_CHUNK_BYTES = 1 << 20


def has_data(db: Database) -> bool:
    return bool(db.fetch_rows("osmq.revisions"))


def write_backup(db: Database, path: Path) -> None:
    """Write one snapshot of all tables to `path`, atomically and with mode 0600. Writers are not blocked."""
    if path.exists() and not _is_backup_or_empty(path):
        raise OsmqError(f"{path} exists and is not an osmq backup. Choose another name.")
    with tempfile.TemporaryDirectory(dir=path.absolute().parent) as directory, db.transaction():
        temporary_path = Path(directory, path.name)
        temporary_path.touch(0o600)
        table_rows = db.execute_script("admin/begin_backup")
        tables = {row["name"]: row["columns"] for row in table_rows}
        manifest = {"version": __version__, "migration": table_rows[0]["migration"], "tables": tables}
        with (
            show_progress("Writing the backup", len(tables)) as advance,
            zipfile.ZipFile(temporary_path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            archive.writestr(_MANIFEST_NAME, json.dumps(manifest))
            for table, columns in tables.items():
                _write_table(db, archive, table, columns)
                advance(1)
        with temporary_path.open("rb+") as file:
            os.fsync(file.fileno())
        temporary_path.replace(path)


def restore_backup(db: Database, path: Path) -> None:
    """Replace all data with the backup at `path` and migrate it, in one transaction."""
    try:
        with zipfile.ZipFile(path) as archive, db.acquire_write_lock():
            manifest = json.loads(archive.read(_MANIFEST_NAME))
            check_data_version(manifest["version"])
            upgrade_schema(db, "Restoring the backup", partial(_restore_tables, archive, manifest))
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, json.JSONDecodeError) as error:
        raise OsmqError(f"{path} is not a complete osmq backup ({error}). Nothing was changed.") from error


def _write_table(db: Database, archive: zipfile.ZipFile, table: str, columns: list[str]) -> None:
    with archive.open(table, "w", force_zip64=True) as member, _open_copy(db, table, columns, "TO STDOUT") as copy:
        buffer = bytearray()
        for line in copy:
            buffer += line
            if len(buffer) > _CHUNK_BYTES:
                member.write(buffer)
                buffer.clear()
        member.write(buffer)


def _restore_tables(archive: zipfile.ZipFile, manifest: dict[str, Any], session: MigrationSession) -> None:
    """Recreate the tables as the backup's release had them, and fill them from `archive`."""
    db = session.db
    db.execute_script("admin/drop_tables")
    session.migrate_to(manifest["migration"])
    db.execute_script("admin/begin_restore")
    for table, columns in manifest["tables"].items():
        # A migration may have inserted default rows.
        db.connection.execute(SQL("DELETE FROM {}").format(Identifier("osmq_data", table)))
        with archive.open(table) as member, _open_copy(db, table, columns, "FROM STDIN") as copy:
            shutil.copyfileobj(member, copy, _CHUNK_BYTES)
    db.execute_script("admin/finish_restore")


def _is_backup_or_empty(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return not path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return _MANIFEST_NAME in archive.namelist()


def _open_copy(db: Database, table: str, columns: list[str], direction: str) -> AbstractContextManager[psycopg.Copy]:
    statement = SQL("COPY {} ({}) {}")
    return db.connection.cursor().copy(
        statement.format(Identifier("osmq_data", table), compose_column_list(columns), SQL(direction))
    )
