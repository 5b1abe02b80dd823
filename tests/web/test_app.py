import socket
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from fastapi.testclient import TestClient

from osmq.web.app import create_listener


@pytest.fixture
def served_apps(monkeypatch):
    """The applications that `osmq serve` would have served."""
    apps = []
    monkeypatch.delenv("OSMQ_TOKEN", raising=False)
    monkeypatch.setattr("osmq.cli.serve.create_server", lambda app: SimpleNamespace(run=lambda _: apps.append(app)))
    return apps


def test_run_server_prints_address_that_unlocks_personal_data(cli, session_sample, served_apps):
    address = cli(session_sample.db, "serve", "--port", 0).out.strip()

    with TestClient(served_apps[0], f"http://{urlsplit(address).netloc}") as client:
        assert client.get("/api/findings").is_success
        assert client.get("/api/labels/traces").status_code == 401
        client.get(address)
        assert client.get("/api/labels/traces").is_success


def test_run_server_with_configured_token_needs_it_and_does_not_print_it(cli, session_sample, served_apps, monkeypatch):
    monkeypatch.setenv("OSMQ_TOKEN", "a-configured-token")

    result = cli(session_sample.db, "serve", "--port", 0)

    assert "a-configured-token" not in result.out + result.err
    assert TestClient(served_apps[0], "http://localhost").get("/api/findings").status_code == 401


def test_run_server_explains_port_in_use(cli, session_sample, stub_server):
    assert "Choose another --host or --port" in cli(session_sample.db, "serve", "--port", stub_server.server_port).err


def test_run_server_refuses_invalid_tile_url(cli, session_sample):
    assert cli(session_sample.db, "serve", "--tile-url", "javascript:{z}").status == 2


def test_run_server_refuses_short_token(cli, session_sample, monkeypatch):
    monkeypatch.setenv("OSMQ_TOKEN", "short")

    assert cli(session_sample.db, "serve").status == 2


def test_create_pool_replaces_terminated_connections(client, sample):
    with ThreadPoolExecutor(8) as executor:
        assert all(response.is_success for response in executor.map(client.get, ["/api/overview"] * 8))
    sample.db.connection.execute(
        """SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
        WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'"""
    )

    assert len(client.get("/api/findings").json()) == 4


def test_create_listener_disables_nagle_algorithm():
    listener = create_listener("127.0.0.1", 0)
    with listener, socket.create_connection(listener.getsockname()), listener.accept()[0] as connection:
        assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
