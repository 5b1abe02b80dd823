"""Runs regions in this process, or on the workers of a Dask cluster."""

import pickle
import secrets
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from filelock import FileLock

from osmq import paths
from osmq.db import Database, connect
from osmq.db.connection import ensure_database
from osmq.db.executors import serialize_task
from osmq.errors import OsmqError
from osmq.pipeline.regions.transfer import RegionRequest, RegionResult
from osmq.progress import log_message
lazy from osmq.pipeline.regions.worker import run_region


class Server(NamedTuple):
    """A PostgreSQL server. The workers that have one OSMQ_HOME share theirs, also after a restart."""

    server_id: str
    host: str


class WorkerPool(Protocol):
    def list_workers(self) -> dict[str, Server]:
        """Return the server of each available worker, by the worker's address."""

    def submit_request(self, address: str, request: RegionRequest) -> Future[RegionResult]: ...


class LocalWorkerPool:
    """Runs each region in this process, on all cores, and on the server of the collecting database `db`."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def list_workers(self) -> dict[str, Server]:
        return {"local": Server("local", socket.gethostname())}

    def submit_request(self, address: str, request: RegionRequest) -> Future[RegionResult]:
        future: Future[RegionResult] = Future()
        try:
            with connect(ensure_database(self._db, request.database_name)) as region_db:
                future.set_result(run_region(region_db, request))
        except Exception as error:
            future.set_exception(error)
        return future


class DaskWorkerPool:
    def __init__(self, client: Any) -> None:
        self._client = client
        # None for a worker that cannot run regions.
        self._servers: dict[str, Server | None] = {}

    def list_workers(self) -> dict[str, Server]:
        try:
            addresses = sorted(self._client.nthreads())
        except Exception as error:  # Dask has no common exception class.
            raise OsmqError("the connection to the Dask scheduler was lost.") from error
        self._servers = {
            address: self._servers[address] if address in self._servers else self._identify_server(address)
            for address in addresses
        }
        return {address: server for address, server in self._servers.items() if server}

    def submit_request(self, address: str, request: RegionRequest) -> Future[RegionResult]:
        key = f"osmq-{request.region.name}-{secrets.token_hex(8)}"
        return self._client.submit(serialize_task(partial(_run_in_subprocess, request)), key=key, workers=[address])

    def _identify_server(self, address: str) -> Server | None:
        try:
            return self._client.run(serialize_task(_identify_embedded_server), workers=[address])[address]
        except Exception as error:
            log_message(f"Ignoring the worker {address}: {error}")
            return None


def _identify_embedded_server() -> Server:
    home = paths.get_home_directory()
    home.mkdir(parents=True, exist_ok=True)
    id_path = home / "server-id"
    with FileLock(home / "server-id.lock"):
        if not id_path.exists():
            id_path.write_text(secrets.token_hex(16))
        return Server(id_path.read_text(), socket.gethostname())


def _run_in_subprocess(request: RegionRequest) -> RegionResult:
    """A Dask worker is a daemon that cannot start a process pool, and it must stay responsive and release memory."""
    with tempfile.TemporaryDirectory() as directory:
        result_path = Path(directory, "result")
        command = [sys.executable, "-P", "-m", f"{__package__}.worker", str(result_path)]
        with suppress(BrokenPipeError), subprocess.Popen(command, stdin=subprocess.PIPE) as process:
            assert process.stdin
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            process.wait()
        if process.returncode:
            raise OsmqError(f"its process ended with status {process.returncode}, possibly for lack of memory.")
        outcome = pickle.loads(result_path.read_bytes())
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
