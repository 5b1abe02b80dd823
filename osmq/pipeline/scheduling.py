"""Runs independent stages at the same time, each in a thread with its own connection."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from contextvars import copy_context
from graphlib import TopologicalSorter

from psycopg.pq import TransactionStatus

from osmq.db import Database
from osmq.db.executors import get_worker_count, shut_down_process_pool
from osmq.stages import Stage

# Each running stage holds its own arrays in memory.
_MAX_CONCURRENT_STAGES = 3


def run_stages(db: Database, stages: Sequence[Stage], refresh_stage: Callable[[Database, Stage], None]) -> None:
    """Call `refresh_stage` for each of `stages`, after those whose results it reads. `db` holds the write lock."""
    # Other connections would not see the rows of an open transaction.
    is_in_transaction = db.connection.info.transaction_status != TransactionStatus.IDLE
    if is_in_transaction or len(stages) < 2 or get_worker_count() < 2:
        for stage in stages:
            refresh_stage(db, stage)
        return
    thread_count = min(len(stages), get_worker_count(), _MAX_CONCURRENT_STAGES)
    # Concurrent imports of one package can deadlock. A failed import is repeated in its stage, and fails only that.
    for stage in stages:
        with suppress(Exception):
            stage.load_modules()
    with ExitStack() as stack:
        connections = [stack.enter_context(db.open_writer()) for _ in range(thread_count)]
        executor = stack.enter_context(ThreadPoolExecutor(thread_count))
        running: dict[Future[None], tuple[str, Database]] = {}
        sorter, ready_names = _sort_by_dependencies(stages), set[str]()
        try:
            while sorter.is_active():
                ready_names.update(sorter.get_ready())
                for stage in [stage for stage in stages if stage.name in ready_names][: len(connections)]:
                    ready_names.remove(stage.name)
                    connection = connections.pop(0)
                    future = executor.submit(copy_context().run, refresh_stage, connection, stage)
                    running[future] = stage.name, connection
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    name, connection = running.pop(future)
                    future.result()
                    connections.append(connection)
                    sorter.done(name)
        except BaseException:
            _abort_stages([connection for _, connection in running.values()])
            raise


def _sort_by_dependencies(stages: Sequence[Stage]) -> TopologicalSorter[str]:
    names = {stage.name for stage in stages}
    sorter = TopologicalSorter({stage.name: names & stage.list_dependencies() for stage in stages})
    sorter.prepare()
    return sorter


def _abort_stages(connections: Sequence[Database]) -> None:
    """Disconnect the running stages, which rolls their transactions back and fails their next statement."""
    for connection in connections:
        connection.disconnect()
    shut_down_process_pool()
