"""Writes rows to the map's tables, for a first load and for a reload. Both run in the caller's transaction."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Self

from sqlalchemy import Table

from osmq.db import Database
from osmq.db.tables import map as tables
from osmq.ingest.osm.history import HISTORY_TABLES
from osmq.ingest.osm.opl import NODE

type RowWriter = Callable[[Table, dict[str, Any]], None]

_NODE_TABLES = tables.nodes, tables.points, HISTORY_TABLES[NODE]
_OTHER_TABLE_NAMES = [
    table.name
    for table in (tables.points, tables.ways, tables.relations, tables.relation_members, *HISTORY_TABLES.values())
]
_MAX_PENDING_CALLS = 3


class _BackgroundQueue:
    """Runs the calls on one connection in order, in a thread, while the caller continues to parse."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._executor = ThreadPoolExecutor(1)
        self._pending: deque[Future[Any]] = deque()

    def __enter__(self) -> Self:
        return self

    def submit_call(self, method: Callable[..., Any], *arguments: Any, **keywords: Any) -> None:
        """Queue the Database `method`."""
        self._pending.append(self._executor.submit(method, self._db, *arguments, **keywords))
        if len(self._pending) > _MAX_PENDING_CALLS:
            self._pending.popleft().result()

    def __exit__(self, exception_type: object, *_: object) -> None:
        try:
            while self._pending and not exception_type:
                self._pending.popleft().result()
        finally:
            if self._pending:
                self._db.connection.cancel_safe()
            self._executor.shutdown(cancel_futures=True)


@contextmanager
def open_first_load_writer(db: Database) -> Iterator[RowWriter]:
    """Fill the empty tables, and create their indexes afterwards.

    The nodes use a second connection, which commits just before the first. No view shows them without their ways, and
    the next first load truncates the table, so a crash between the commits has no effect.
    """
    with (
        Database(db.url) as node_db,
        node_db.transaction(),
        _BackgroundQueue(node_db) as node_queue,
        _BackgroundQueue(db) as queue,
    ):
        can_freeze = {
            node_queue: node_db.call_function("osmq_internal.truncate_and_drop_indexes", [tables.nodes.name]),
            queue: db.call_function("osmq_internal.truncate_and_drop_indexes", _OTHER_TABLE_NAMES),
        }
        has_node_indexes = False

        def create_node_indexes() -> None:
            nonlocal has_node_indexes
            if not has_node_indexes:
                node_queue.submit_call(Database.call_function, "osmq_internal.recreate_indexes", [tables.nodes.name])
                has_node_indexes = True

        def write_rows(table: Table, columns: dict[str, Any]) -> None:
            if table not in _NODE_TABLES:
                create_node_indexes()
            table_queue = node_queue if table is tables.nodes else queue
            table_queue.submit_call(Database.copy_rows, table, columns, freeze=can_freeze[table_queue])

        yield write_rows
        create_node_indexes()
        queue.submit_call(Database.call_function, "osmq_internal.recreate_indexes", _OTHER_TABLE_NAMES)


@contextmanager
def open_reload_writer(db: Database) -> Iterator[RowWriter]:
    """Stage the rows, and change only those that differ. Readers see the previous map until the commit."""
    db.execute_script("ingest/osm_create_staging_tables")
    with _BackgroundQueue(db) as queue:
        yield lambda table, columns: queue.submit_call(stage_rows, table, columns)
    db.execute_script("ingest/edit_log_capture_reload")
    db.execute_script("ingest/osm_merge_staging_tables")


def stage_rows(db: Database, table: Table, columns: dict[str, Any]) -> None:
    db.copy_rows(table, columns, staging_table=f"pg_temp.new_{table.name}")
