"""Runs the web application for tests."""

import threading
from contextlib import contextmanager

from fastapi.testclient import TestClient

from osmq.cli.serve import OSM_TILE_URL
from osmq.web.app import create_app, create_listener, create_server

TOKEN = "a-token-of-some-length"
IMAGERY_URL = "https://imagery.example.invalid/{z}/{y}/{x}"
AUTHORIZATION = {"Authorization": f"Bearer {TOKEN}"}


def create_client(db, allow_anonymous=True):
    """Return an in-process client that addresses the application as localhost, and sends no token."""
    return TestClient(create_app(db.url, "tester", OSM_TILE_URL, TOKEN, allow_anonymous), "http://localhost:8000")


@contextmanager
def run_server(db, reviewer="tester", allow_anonymous=True):
    """Serve on a free loopback port, and yield the base URL."""
    with create_listener("127.0.0.1", 0) as listener:
        server = create_server(create_app(db.url, reviewer, OSM_TILE_URL, TOKEN, allow_anonymous, IMAGERY_URL))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()
