"""Runs a large job in batches, which workers read from the database and write back to it.

A batch function `process_batch(db, writer, batch)` is defined at the top level of a module, or is a `partial` of such
a function. The batches depend on the data alone, never on the worker count, so results are reproducible.

A worker has its own connection, so it reads only committed rows. `writer` inserts into staging tables, which the
caller's transaction merges when all batches are complete. A batch commits together with its index, so a batch that
is retried is stored once.
"""

import secrets
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import Any

import psycopg

from osmq.db import executors
from osmq.db.composition import Relation, get_qualified_name
from osmq.db.database import Database
from osmq.db.key_batches import compute_batch_bounds
from osmq.errors import OsmqError, format_error
from osmq.progress import show_progress


@dataclass(frozen=True)
class StagingWriter:
    """Inserts one batch's rows into the staging table of a target table."""

    _db: Database
    _prefix: str

    def copy_rows(self, table: Relation, columns: Mapping[str, Any]) -> None:
        self._db.copy_rows(table, columns, staging_table=self._get_staging_table(table))

    def insert_from(self, table: Relation, source: str, arguments: Sequence[Any] | None = None) -> None:
        self._db.insert_from(self._get_staging_table(table), source, arguments)

    def _get_staging_table(self, table: Relation) -> str:
        return f"{self._prefix}_{get_qualified_name(table).partition('.')[2]}"


type BatchFunction[Batch, Result] = Callable[[Database, StagingWriter, Batch], Result]


@contextmanager
def run_staged_batches[Batch, Result](
    db: Database,
    title: str,
    process_batch: BatchFunction[Batch, Result],
    batches: Iterable[Batch],
    tables: Sequence[Relation] = (),
    in_process: bool = False,
) -> Iterator[list[Result]]:
    """Run `process_batch` on each of `batches`, and yield its results inside a transaction.

    In the block, the rows for SCHEMA.NAME in `tables` (a table or composite type) are in pg_temp.new_NAME, with the
    batch index in a last column `batch`. With `in_process`, or for a single batch without a cluster, the batches run
    on `db` itself and read its uncommitted rows.
    """
    batch_count, remaining_batches = len(batches) if isinstance(batches, Sized) else None, iter(batches)
    first_batches = list(islice(remaining_batches, 2))
    uses_workers = not in_process and len(first_batches) >= (1 if executors.get_dask_client() else 2)
    iter_results = _iter_worker_results if uses_workers else _iter_in_process_results
    table_names = list(map(get_qualified_name, tables))
    results = []
    with db.acquire_write_lock(), db.transaction():
        with (
            show_progress(title, batch_count) if len(first_batches) > 1 else nullcontext(lambda _: None) as advance,
            closing(iter_results(db, process_batch, chain(first_batches, remaining_batches), table_names)) as iterator,
        ):
            for result in iterator:
                results.append(result)
                advance(1)
        yield results
        db.call_function("osmq_internal.clear_staging_views", table_names)


def run_batches[Batch, Result](
    db: Database,
    title: str,
    process_batch: BatchFunction[Batch, Result],
    batches: Iterable[Batch],
    tables: Sequence[Relation] = (),
    in_process: bool = False,
) -> list[Result]:
    """Run the batches as `run_staged_batches` does, and insert the staged rows into `tables`."""
    with run_staged_batches(db, title, process_batch, batches, tables, in_process) as results:
        for table in tables:
            db.call_function("osmq_internal.merge_staged_rows", get_qualified_name(table))
    return results


def materialize_function(db: Database, title: str, table: Relation, function: str, arguments: Iterable[Any]) -> None:
    """Atomically replace the rows of `table` with those of `function`, called once per element of `arguments`."""
    with db.transaction():
        db.delete_rows(table)
        run_batches(db, title, create_sql_batch_function(function, table), arguments, [table])
        db.analyze_table(table)


def create_sql_batch_function(function: str, table: Relation) -> BatchFunction[Any, None]:
    """Return a batch function that calls the SQL `function`, which has columns of `table`, with each batch.

    A batch is a list of arguments, or an array that is the only argument.
    """
    return partial(_stage_function_rows, function, get_qualified_name(table))


def split_keys(keys: Any, max_batch_size: int) -> list[Any]:
    """Split `keys` into slices of nearly equal length. If there are several, their count is even, for two cores."""
    return [keys[start:stop] for start, stop in compute_batch_bounds(len(keys), max_batch_size)]


def _stage_function_rows(function: str, table: str, _: Database, writer: StagingWriter, batch: Any) -> None:
    writer.insert_from(table, function, batch if isinstance(batch, Sequence) else [batch])


def _iter_in_process_results[Batch, Result](
    db: Database, process_batch: BatchFunction[Batch, Result], batches: Iterable[Batch], tables: list[str]
) -> Generator[Result]:
    db.call_function("osmq_internal.create_staging_tables", None, tables)
    for index, batch in enumerate(batches):
        db.call_function("pg_catalog.set_config", "osmq.batch", str(index), True)
        yield process_batch(db, StagingWriter(db, "pg_temp.new"), batch)
    db.call_function("osmq_internal.create_staging_views", None, tables, None)


def _iter_worker_results[Batch, Result](
    db: Database, process_batch: BatchFunction[Batch, Result], batches: Iterable[Batch], tables: list[str]
) -> Generator[Result]:
    job, completed_count = f"batches_{secrets.token_hex(6)}", 0
    # A second connection commits the staging tables, so that the workers can write to them.
    with Database(db.url) as second_db:
        second_db.call_function("osmq_internal.create_staging_tables", job, tables)
    tasks = (_BatchTask(db.url, job, process_batch, index, batch) for index, batch in enumerate(batches))
    with closing(executors.run_on_workers(tasks)) as results:
        for result in results:
            completed_count += 1
            yield result
    db.call_function("osmq_internal.create_staging_views", job, tables, completed_count)


@dataclass(frozen=True)
class _BatchTask:
    url: str = field(repr=False)
    job: str
    process_batch: BatchFunction[Any, Any]
    index: int
    batch: Any

    def __call__(self) -> Any:
        try:
            db = Database(self.url)
        except psycopg.OperationalError as error:
            raise OsmqError(
                f"a worker cannot connect to the database: {str(error).strip()}\n"
                "Workers on other machines need --db with a URL that they can reach."
            ) from None
        try:
            with db, db.transaction() as transaction:
                [claim] = db.execute_script("admin/claim_batch", job=self.job, batch=self.index)
                # An earlier worker may have been killed between its commit and its response.
                transaction.force_rollback = not claim["is_first"]
                result = self.process_batch(db, StagingWriter(db, f"osmq_internal.{self.job}"), self.batch)
        except psycopg.Error as error:
            # Pickling would drop the error's diagnostics.
            raise OsmqError(format_error(error)) from error
        return result
