"""Starts and stops the embedded PostgreSQL: one cluster per OSMQ_HOME, which listens on loopback."""

import hashlib
import os
import secrets
import socket
import time
from contextlib import suppress

import psutil
from psycopg.pq import PGconn, Ping
lazy from filelock import FileLock

from osmq import paths
from osmq.errors import OsmqError
from osmq.progress import log_message, show_progress
lazy from osmq.db.cluster_directory import initialize_cluster, run_binary
lazy from osmq.db.server_settings import compute_server_settings

_OWNER = "osmq"
_HOST = "127.0.0.1"
_DEFAULT_PORT = 54329
_TIMEOUT_SECONDS = 3600
_POLL_INTERVAL_SECONDS = 0.1


class EmbeddedServer:
    def __init__(self) -> None:
        self.home = paths.get_home_directory()
        self._cluster_directory = self.home / "cluster"
        self._data_directory = self._cluster_directory / "data"
        self._pid_file = self._data_directory / "postmaster.pid"
        self._password_file = self.home / "password"
        self._port_file = self.home / "port"
        self._cluster_name = f"osmq-{hashlib.sha256(os.fsencode(self._data_directory.resolve())).hexdigest()[:12]}"

    def get_url(self, database: str) -> str:
        """Return the owner's URL for `database`, after starting the server if necessary."""
        port = self.start()
        return f"postgresql://{_OWNER}:{self._password_file.read_text()}@{_HOST}:{port}/{database}"

    def get_port(self) -> int | None:
        """Return the port of the running server, which may still be recovering; None if it is not running."""
        try:
            pid, _, _, port, *_ = self._pid_file.read_text().splitlines()
            # After a kill or a reboot the file is stale, and its process id may have been reused.
            return int(port) if self._is_cluster_process(psutil.Process(int(pid))) else None
        except FileNotFoundError, ValueError, psutil.Error:
            return None

    def start(self) -> int:
        """Start the server unless it is running, and return its port once it accepts connections."""
        if (port := self.get_port()) and self._is_ready(port):
            return port
        with self._acquire_server_lock():
            if port := self._wait_until_ready():
                return port
            if not self._data_directory.exists():
                self._password_file.touch(0o600)
                self._password_file.write_text(secrets.token_hex(20))
                initialize_cluster(self._cluster_directory, _OWNER, self._password_file.read_text())
            self._kill_orphan_processes()
            port = self._choose_port()
            settings = {"cluster_name": self._cluster_name, "listen_addresses": _HOST, "port": port}
            options = " ".join(f"-c {name}={value}" for name, value in (settings | compute_server_settings()).items())
            with show_progress("Starting PostgreSQL"):
                self._run_pg_ctl("start", "--log=server.log", f"--options={options}")
            return port

    def stop(self) -> bool:
        """Stop the server, and return whether it was running."""
        if not self._data_directory.exists():
            return False
        with self._acquire_server_lock():
            was_running = self.get_port() is not None
            if was_running:
                self._run_pg_ctl("stop", "--mode=fast")
            self._kill_orphan_processes()
            return was_running

    def _is_ready(self, port: int) -> bool:
        # postmaster.pid still says "ready" while the server recovers from a crashed backend.
        return PGconn.ping(f"host={_HOST} port={port} user={_OWNER} dbname=postgres".encode()) == Ping.OK

    def _wait_until_ready(self) -> int | None:
        """Wait while the server starts, recovers or stops. Return its port, or None if it is not running."""
        deadline, is_logged = time.monotonic() + _TIMEOUT_SECONDS, False
        while (port := self.get_port()) and not self._is_ready(port):
            if time.monotonic() > deadline:
                log_file = self._cluster_directory / "server.log"
                raise OsmqError(f"PostgreSQL accepted no connection for {_TIMEOUT_SECONDS} s. Its log is {log_file}.")
            if not is_logged:
                log_message("Waiting for PostgreSQL to finish its startup or crash recovery ...")
                is_logged = True
            time.sleep(_POLL_INTERVAL_SECONDS)
        return port

    def _run_pg_ctl(self, *arguments: str) -> None:
        run_binary(self._cluster_directory, "pg_ctl", *arguments, "--wait", f"--timeout={_TIMEOUT_SECONDS}")

    def _acquire_server_lock(self) -> FileLock:
        self.home.mkdir(parents=True, exist_ok=True)
        return FileLock(self.home / "server.lock")

    def _is_cluster_process(self, process: psutil.Process) -> bool:
        """Return whether `process` has this cluster's name in its title."""
        try:
            return process.name() == "postgres" and self._cluster_name in " ".join(process.cmdline())
        except psutil.Error:
            return False

    def _kill_orphan_processes(self) -> None:
        """Kill the backends of a killed server, whose shared memory would prevent a restart."""
        orphans = [process for process in psutil.process_iter() if self._is_cluster_process(process)]
        for process in orphans:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(orphans, timeout=5)
        self._pid_file.unlink(missing_ok=True)

    def _choose_port(self) -> int:
        """Return the previous port, so that saved connections keep working, or a free one if it is in use."""
        previous_port = int(self._port_file.read_text() or _DEFAULT_PORT) if self._port_file.exists() else None
        with socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind((_HOST, previous_port or _DEFAULT_PORT))
            except OSError:
                probe.bind((_HOST, 0))
            port = probe.getsockname()[1]
        if previous_port and port != previous_port:
            log_message(
                f"Port {previous_port} is in use, so the server moves to port {port}. "
                "`osmq db url` prints the new address."
            )
        self._port_file.write_text(str(port))
        return port
