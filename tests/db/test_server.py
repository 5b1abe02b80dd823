import socket
import subprocess
import sys
import threading
import time

import psutil
import psycopg
import pytest

from osmq import paths
from osmq.db import Database, binaries
from osmq.db.server import EmbeddedServer
from osmq.errors import OsmqError


@pytest.fixture(scope="module")
def isolated_server(tmp_path_factory):
    """A server that these tests may kill. Its first two commands start concurrently."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OSMQ_HOME", str(tmp_path_factory.mktemp("home") / "with space"))
        server = EmbeddedServer()
        command = [sys.executable, "-m", "osmq", "db", "url"]
        processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
        server.first_urls = [process.communicate()[0].strip() for process in processes]
        yield server
        server.stop()


def get_postmaster(server):
    return psutil.Process(int((server.home / "cluster/data/postmaster.pid").read_text().split()[0]))


def fetch_value(server, query):
    with Database(server.get_url("osmq")) as db:
        return next(iter(db.connection.execute(query).fetchone().values()))


def test_start_concurrently_creates_one_server(isolated_server):
    assert isolated_server.first_urls == [isolated_server.get_url("osmq")] * 2


def test_start_restricts_access(isolated_server):
    assert fetch_value(isolated_server, "SHOW listen_addresses") == "127.0.0.1"
    assert fetch_value(isolated_server, "SHOW unix_socket_directories") == ""
    assert (isolated_server.home / "password").stat().st_mode & 0o077 == 0
    assert get_postmaster(isolated_server).uids().real != 0
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(f"postgresql://osmq:guess@127.0.0.1:{isolated_server.get_port()}/osmq")


def test_start_after_kill_keeps_data_and_port(isolated_server):
    port = isolated_server.start()
    with Database(isolated_server.get_url("osmq")) as db:
        db.connection.execute("CREATE TABLE public.kept AS SELECT 7 AS n")
        killed = get_postmaster(isolated_server)
        killed.kill()
        psutil.wait_procs([killed], timeout=0.3)
        assert fetch_value(isolated_server, "TABLE public.kept") == 7
    assert isolated_server.get_port() == port


def test_start_waits_for_crash_recovery(isolated_server):
    with Database(isolated_server.get_url("osmq")) as db, Database(db.url) as suspended_db:
        postmaster = get_postmaster(isolated_server)
        # Recovery begins only when every backend has exited, so a suspended one prolongs the crash.
        suspended_backend = psutil.Process(suspended_db.connection.info.backend_pid)
        suspended_backend.suspend()
        psutil.Process(db.connection.info.backend_pid).kill()
        while psycopg.pq.PGconn.ping(db.url.encode()) == psycopg.pq.Ping.OK:
            time.sleep(0.01)
        threading.Timer(0.5, suspended_backend.resume).start()

        assert fetch_value(isolated_server, "SELECT 1") == 1
    assert get_postmaster(isolated_server) == postmaster


def test_get_port_ignores_stale_pid_file(isolated_server):
    isolated_server.start()
    pid_file = isolated_server.home / "cluster/data/postmaster.pid"
    _, *rest = pid_file.read_text().splitlines()
    isolated_server.stop()
    pid_file.write_text("\n".join([str(psutil.Process().pid), *rest]))
    assert isolated_server.get_port() is None
    assert fetch_value(isolated_server, "SELECT 1") == 1


def test_start_changes_port_if_in_use(isolated_server, capfd):
    port = isolated_server.start()
    assert isolated_server.stop()
    assert not isolated_server.stop()
    with socket.create_server(("127.0.0.1", port)):
        assert isolated_server.start() != port
    assert f"Port {port} is in use" in capfd.readouterr().err


@pytest.fixture
def empty_prefix(tmp_path, monkeypatch):
    monkeypatch.setenv("OSMQ_HOME", str(tmp_path))
    monkeypatch.setattr(paths, "SYSTEM_HOME_DIRECTORY", tmp_path)
    return tmp_path / "postgresql-18"


def test_get_binary_path_repeats_interrupted_install(empty_prefix):
    (empty_prefix / "bin").mkdir(parents=True)
    (empty_prefix / "bin/psql").write_text("half a file")
    assert "18." in subprocess.check_output([binaries.get_binary_path("psql"), "--version"], text=True)


def test_get_binary_path_offline_names_alternative(empty_prefix, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name in ("HTTPS_PROXY", "https_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}")
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        for name in ("RATTLER_CACHE_DIR", "XDG_CACHE_HOME"):
            monkeypatch.setenv(name, str(empty_prefix.parent / "cache"))
        with pytest.raises(OsmqError, match="--db URL"):
            binaries.get_binary_path("psql")


@pytest.mark.parametrize(("system", "machine"), [("Windows", "AMD64"), ("Linux", "aarch64")])
def test_get_binary_path_on_unsupported_platform(empty_prefix, monkeypatch, system, machine):
    monkeypatch.setattr("platform.system", lambda: system)
    monkeypatch.setattr("platform.machine", lambda: machine)
    with pytest.raises(OsmqError, match=f"no PostGIS for {system} on {machine}.*Docker Compose.*--db URL"):
        binaries.get_binary_path("psql")
