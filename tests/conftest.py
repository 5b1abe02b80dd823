"""Every test that needs a database gets its own, on the embedded server or on the one that OSMQ_TEST_URL names."""

import os
import pickle
import secrets
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import pytest
from hypothesis import settings

from osmq.cli import main
from osmq.db import connect, executors
from osmq.db.connection import drop_database, replace_url_parts
from tests.databases import (
    RUN_ID_VARIABLE,
    connect_to_test_server,
    copy_database,
    drop_templates,
    ensure_template,
    run_temporary_server,
)
from tests.stub_findings import StubFindings
from tests.stub_server import run_stub_server

settings.register_profile("osmq", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("osmq")


def pytest_addoption(parser):
    parser.addoption("--temporary-server", action="store_true", help="use a new, faster server without durability")


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    if not hasattr(session.config, "workerinput"):
        os.environ[RUN_ID_VARIABLE] = secrets.token_hex(4)
        cleanups = ExitStack()
        session.config.add_cleanup(cleanups.close)
        if session.config.getoption("--temporary-server") and not os.environ.get("OSMQ_TEST_URL"):
            cleanups.enter_context(run_temporary_server())
        cleanups.callback(drop_templates)


@pytest.fixture(scope="session", autouse=True)
def in_process_executor():
    """Run each worker task in this process, as starting a pool costs seconds. Yield the function that this replaces.

    As on a worker, the task and its result are pickled, and the task has its own connection.
    """

    def run_in_process(tasks):
        for task in tasks:
            yield pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(task))()))

    run_on_processes = executors.run_on_processes
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(executors, "run_on_processes", run_in_process)
        yield run_on_processes


@pytest.fixture
def process_pool(in_process_executor, monkeypatch):
    """Run worker tasks on the real process pool."""
    monkeypatch.setattr(executors, "run_on_processes", in_process_executor)


@pytest.fixture(scope="session")
def server():
    """A superuser's connection to the server's maintenance database."""
    with connect_to_test_server() as maintenance_db:
        maintenance_db.connection.execute("SET lock_timeout = 0")  # Another worker may be building a template.
        yield maintenance_db


@pytest.fixture(scope="session")
def blank_database_factory(server):
    """`with blank_database_factory() as url`: a database without osmq, or a copy of `template_name`."""

    @contextmanager
    def create_database(template_name="template0"):
        name = f"osmq_test_{secrets.token_hex(6)}"
        copy_database(server, name, template_name)
        try:
            yield replace_url_parts(server.url, name)
        finally:
            drop_database(server, name)

    return create_database


@pytest.fixture(scope="session")
def database_factory(server, blank_database_factory):
    """`with database_factory() as db`: an empty osmq database, for fixtures that outlive one test.

    With `initialize`, it is a copy of a database on which that function has run, once for all workers.
    """

    @contextmanager
    def create_database(initialize=None):
        template_name = ensure_template(server, initialize.__name__ if initialize else "empty", initialize)
        with blank_database_factory(template_name) as url, connect(url) as db:
            db.connection.execute("CALL osmq_internal.grant_to_analysts()")
            yield db

    return create_database


@pytest.fixture
def db(database_factory):
    with database_factory() as db:
        yield db


@pytest.fixture(scope="session")
def sql(database_factory):
    """`sql("SELECT osmq.lanes(%s)", tags)`: the first value, from a shared empty database with no search path."""
    with database_factory() as db:
        db.connection.execute("SET search_path = ''")
        yield lambda query, *values: next(iter(db.connection.execute(query, values or None).fetchone().values()))


@dataclass
class CliResult:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capfd, monkeypatch):
    """`cli(db, "findings", "--json")`: the command line, in this process. `db` may be a name or a URL."""
    monkeypatch.delenv("OSMQ_DB", raising=False)
    # It would outlast the command, since all tests share this process.
    monkeypatch.setattr("osmq.cli.block_imports", lambda _: None)

    def run_cli(db, *arguments):
        monkeypatch.setattr(sys, "argv", ["osmq", "--db", getattr(db, "url", db), *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as raised:
            main()
        return CliResult(raised.value.code or 0, *capfd.readouterr())

    return run_cli


@pytest.fixture
def stub_server(monkeypatch):
    """A web server on loopback. Its clients retry without a delay."""
    monkeypatch.setattr("osmq.ingest.download.RETRY.backoff_factor", 0)
    with run_stub_server() as server:
        yield server


@pytest.fixture
def stub(db, tmp_path):
    return StubFindings(db, tmp_path)
