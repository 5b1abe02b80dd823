"""A session that also reads and writes whole columns, and holds the write lock."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus
from psycopg.sql import SQL, Composable, Identifier
lazy import numpy as np

from osmq.db.composition import Relation, compose_column_list, compose_literal, compose_relation
from osmq.db.session import Session
from osmq.progress import log_message
lazy from osmq.db import copy_format
lazy from osmq.db.tables import get_column_types

type Columns = dict[str, np.ndarray]
# Values of a relation's first column. None selects all rows.
type Keys = np.ndarray | Sequence[Any] | None

_WRITE_LOCK_ID = int.from_bytes(b"osmq")


class Database(Session):
    _write_lock_depth = 0

    @contextmanager
    def acquire_write_lock(self) -> Iterator[None]:
        """Hold the advisory lock that all writers share. It is reentrant, and blocks no reader or reviewer."""
        if not self._write_lock_depth and not self.call_function("pg_catalog.pg_try_advisory_lock", _WRITE_LOCK_ID):
            for holder in self.execute_script("admin/describe_lock_holder", lock_id=_WRITE_LOCK_ID):
                log_message(f"Waiting for another writer: {holder['description']}")
            with self.transaction():
                self.execute_script("admin/wait_for_lock", lock_id=_WRITE_LOCK_ID)
        self._write_lock_depth += 1
        try:
            yield
        finally:
            self._write_lock_depth -= 1
            is_usable = self.connection.info.transaction_status in (TransactionStatus.IDLE, TransactionStatus.INTRANS)
            if is_usable and not self._write_lock_depth:
                self.execute_script("admin/drop_staging_tables")
                self.call_function("pg_catalog.pg_advisory_unlock", _WRITE_LOCK_ID)

    def open_writer(self) -> Database:
        """Return another connection that writes under the lock that this one holds."""
        writer = Database(self.url)
        writer._write_lock_depth = 1
        return writer

    def read_columns(
        self, source: Relation, keys: Keys = None, columns: Sequence[str] = (), arguments: Sequence[Any] | None = None
    ) -> Columns:
        """Read `columns` (default: all) of a relation or function as NumPy arrays, sorted by its first column.

        NULL numbers are NaN. A column of numeric arrays is an array of arrays, and a geometry is hexadecimal WKB.
        """
        source_types = self._get_column_types(source, arguments)
        column_types = {name: source_types[name] for name in columns or source_types}
        key_column = next(iter(source_types))
        query = SQL("COPY (SELECT {} FROM {} WHERE {} ORDER BY {}) TO STDOUT (FORMAT csv)").format(
            compose_column_list(column_types),
            compose_relation(source, arguments),
            _compose_key_filter(key_column, keys),
            Identifier(key_column),
        )
        csv = bytearray()
        with self.connection.cursor().copy(query) as copy:
            for line in copy:
                csv += line
        return copy_format.decode_csv(csv, column_types)

    def copy_rows(
        self, table: Relation, columns: Mapping[str, Any], freeze: bool = False, staging_table: str | None = None
    ) -> None:
        """Insert `columns` (lists, NumPy or Arrow arrays by name) by binary COPY, into `staging_table` if given.

        A geometry is a Shapely geometry or WKB, and a jsonb value is any serializable object.
        """
        column_types = self._get_column_types(staging_table or table if isinstance(table, str) else table)
        rows = copy_format.encode_binary(list(columns.values()), [column_types[name] for name in columns])
        statement = SQL("COPY {} ({}) FROM STDIN (FORMAT binary, FREEZE {})").format(
            compose_relation(staging_table or table), compose_column_list(columns), freeze
        )
        with self.connection.cursor().copy(statement) as copy:
            for chunk in (copy_format.HEADER, rows, copy_format.TRAILER):
                copy.write(chunk)

    def replace_rows(self, table: Relation, columns: Mapping[str, Any], keys: Keys = None) -> None:
        """Atomically replace the rows of `table` that have these `keys` with `columns`."""
        with self.transaction():
            self.delete_rows(table, keys)
            self.copy_rows(table, columns)
            self.analyze_table(table, keys)

    def materialize_view(self, table: Relation, view: str, keys: Keys = None) -> None:
        """Atomically replace the rows of `table` that have these `keys` with those of `view`."""
        with self.transaction():
            # CREATE TABLE AS can use parallel workers, and INSERT cannot.
            query = SQL("CREATE TEMPORARY TABLE materialized_rows AS SELECT * FROM {} WHERE {}")
            key_filter = _compose_key_filter(next(iter(self._get_column_types(view))), keys)
            self.connection.execute(query.format(compose_relation(view), key_filter))
            self.delete_rows(table, keys)
            self.insert_from(table, "pg_temp.materialized_rows")
            self.connection.execute("DROP TABLE pg_temp.materialized_rows")
            self.analyze_table(table, keys)

    def insert_from(self, table: Relation, source: str, arguments: Sequence[Any] | None = None) -> None:
        """Insert the rows of the view or function `source`, whose columns are columns of `table`."""
        columns = compose_column_list(self._get_column_types(source, arguments))
        statement = SQL("INSERT INTO {} ({}) SELECT * FROM {}")
        self.connection.execute(statement.format(compose_relation(table), columns, compose_relation(source, arguments)))

    def delete_rows(self, table: Relation, keys: Keys = None) -> None:
        key_filter = _compose_key_filter(next(iter(self._get_column_types(table))), keys)
        self.connection.execute(SQL("DELETE FROM {} WHERE {}").format(compose_relation(table), key_filter))

    def analyze_table(self, table: Relation, keys: Keys = None) -> None:
        """Update the planner's statistics, unless only some `keys` were written."""
        if keys is None:
            self.connection.execute(SQL("ANALYZE {}").format(compose_relation(table)))

    def _get_column_types(self, relation: Relation, arguments: Sequence[Any] | None = None) -> dict[str, str]:
        """Return each column's pg_type name: from the declaration for a table, else from the server."""
        if not isinstance(relation, str):
            return get_column_types(relation)
        query = SQL("SELECT * FROM {} LIMIT 0").format(compose_relation(relation, arguments))
        column_types = {}
        for column in self.connection.execute(query).description or ():
            builtin_type = psycopg.postgres.types.get(column.type_code)
            is_array = builtin_type and column.type_code == builtin_type.array_oid
            column_types[column.name] = ("_" if is_array else "") + (builtin_type.name if builtin_type else "geometry")
        return column_types


def rows_to_columns(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> dict[str, list[Any]]:
    """Transpose `rows` into the mapping that `Database.copy_rows` takes."""
    transposed = zip(*rows, strict=True) if rows else [()] * len(names)
    return {name: list(values) for name, values in zip(names, transposed, strict=True)}


def _compose_key_filter(key_column: str, keys: Keys) -> Composable:
    if keys is None:
        return SQL("TRUE")
    return SQL("{} = ANY({})").format(Identifier(key_column), compose_literal(keys))
