"""Runs tasks in parallel: on local processes or, inside `use_executor` with an address, on Dask workers."""

import atexit
import os
import pickle
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from typing import Any

import psutil
lazy import dask
lazy import distributed
lazy import loky

from osmq import paths
from osmq.db.definitions import compute_digest
from osmq.errors import OsmqError
from osmq.imports import block_imports, list_blocked_imports
from osmq.progress import log_message

# Each process needs about 400 MB and a connection.
_MAX_PROCESS_COUNT = 8
_SINGLE_THREAD_ENVIRONMENT = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"), "1")
_CONNECT_TIMEOUT_SECONDS = 10

_dask_client: ContextVar[Any] = ContextVar("dask_client", default=None)
# Concurrent stages share one process pool.
_pool_lock = threading.Lock()


def get_worker_count() -> int:
    """Return the number of CPUs that this process may use, which is 1 in a local worker."""
    return min(loky.cpu_count(), _MAX_PROCESS_COUNT)


def get_dask_client() -> Any:
    """Return the client of the enclosing `use_executor` block, or None if it has no scheduler."""
    return _dask_client.get()


def serialize_task[Result](task: Callable[[], Result]) -> Callable[[], Result]:
    """Wrap `task` for a Dask worker, which then logs none of its arguments and must have this release of osmq."""
    return _SerializedTask(_compute_code_digest(), pickle.dumps(task))


@contextmanager
def use_executor(scheduler_address: str | None) -> Iterator[None]:
    """Run the block's tasks on the Dask scheduler at `scheduler_address` or, if None, on one local process pool."""
    if not scheduler_address:
        try:
            yield
        finally:
            shut_down_process_pool()
        return
    if not find_spec("distributed"):
        raise OsmqError("--scheduler needs Dask. Install osmq with its extra: pip install '.[dask]'")
    # Importing distributed adds its defaults, which leaving the dask.config.set block would remove again.
    client_class = distributed.Client
    # A chunk of a Wikidata dump is one large task by design.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}):
        try:
            client = client_class(scheduler_address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise OsmqError(f"no Dask scheduler responds at {scheduler_address} ({error}).") from error
        token = _dask_client.set(client)
        try:
            yield
        finally:
            _dask_client.reset(token)
            client.close()


def run_on_processes[Result](tasks: Iterable[Callable[[], Result]]) -> Iterator[Result]:
    """Run `tasks` on the local process pool, and yield their results in order."""
    pool = _get_process_pool()
    try:
        yield from _iter_ordered_results(pool.submit, tasks, get_worker_count)
    except BrokenExecutor as error:
        # Another stage may already have replaced the broken pool.
        if pool is _get_process_pool():
            shut_down_process_pool()
        raise OsmqError("a worker process was killed, possibly because it ran out of memory.") from error
    except KeyboardInterrupt:
        shut_down_process_pool()
        raise


def run_on_workers[Result](tasks: Iterable[Callable[[], Result]]) -> Generator[Result]:
    """Run `tasks` on the cluster, which retries the task of a killed worker, or else on the local process pool."""
    if not (client := _dask_client.get()):
        yield from run_on_processes(tasks)
        return

    def submit_task(task: Callable[[], Result]) -> Any:
        return client.submit(serialize_task(task), key=f"osmq-{os.urandom(8).hex()}")

    try:
        if not client.nthreads():
            log_message("Waiting for a worker to join the scheduler ...")
        yield from _iter_ordered_results(submit_task, tasks, lambda: sum(client.nthreads().values()))
    except distributed.KilledWorker as error:
        raise OsmqError("one batch has killed several workers, possibly because they ran out of memory.") from error
    except (CancelledError, ConnectionError) as error:
        raise OsmqError("the connection to the Dask scheduler was lost.") from error


def _get_process_pool() -> Any:
    with _pool_lock:
        return _create_process_pool()


@cache
def _create_process_pool() -> Any:
    # loky replaces a worker whose memory has grown between two tasks. That is intended, as it bounds the memory.
    warnings.filterwarnings("ignore", "A worker (was restarted|stopped)", UserWarning, "loky")
    # PYTHONSAFEPATH prevents imports from the working directory.
    environment = _SINGLE_THREAD_ENVIRONMENT | {"PYTHONSAFEPATH": "1"}
    return loky.ProcessPoolExecutor(
        get_worker_count(),
        env=environment,
        initializer=_initialize_worker,
        initargs=(os.getpid(), list_blocked_imports()),
    )


@atexit.register
def shut_down_process_pool() -> None:
    with _pool_lock:
        if _create_process_pool.cache_info().currsize:
            _create_process_pool().shutdown(kill_workers=True)
            _create_process_pool.cache_clear()


def _initialize_worker(parent_pid: int, blocked_imports: list[str]) -> None:
    block_imports(blocked_imports)
    _start_parent_monitor(parent_pid)


def _start_parent_monitor(parent_pid: int) -> None:
    """Exit when the parent does; otherwise the worker would block forever while it sends a result."""

    def wait_for_parent_exit() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_pid)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=wait_for_parent_exit, daemon=True).start()


def _iter_ordered_results[Result](
    submit_task: Callable[[Any], Any], tasks: Iterable[Callable[[], Result]], count_workers: Callable[[], int]
) -> Iterator[Result]:
    """Keep at most two tasks per worker pending, so that `tasks` need not fit in memory."""
    futures: deque[Any] = deque()
    try:
        for task in tasks:
            futures.append(submit_task(task))
            while len(futures) > 2 * count_workers():
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()
    finally:
        for future in futures:
            future.cancel()


@dataclass(frozen=True)
class _SerializedTask:
    """A pickled task. Dask logs a task's arguments, and these include the database password."""

    code_digest: str
    content: bytes = field(repr=False)

    def __call__(self) -> Any:
        if self.code_digest != _compute_code_digest():
            raise OsmqError("a Dask worker has another release of osmq. Install the same one everywhere.")
        return pickle.loads(self.content)()


@cache
def _compute_code_digest() -> str:
    python_files = {*paths.PACKAGE_DIRECTORY.rglob("*.py"), *paths.MIGRATIONS_DIRECTORY.rglob("*.py")}
    return compute_digest([*python_files, *paths.SQL_DIRECTORY.rglob("*.sql")])
