import pytest

from tests.publishing_fixtures import examples_db, sample, session_sample  # noqa: F401
from tests.web.server import create_client


@pytest.fixture(scope="session")
def session_client(session_sample):  # noqa: F811
    with create_client(session_sample.db) as client:
        yield client


@pytest.fixture
def client(session_client, sample):  # noqa: F811
    """An anonymous client of the sample database."""
    return session_client


@pytest.fixture(scope="session")
def examples_client(examples_db):  # noqa: F811
    with create_client(examples_db) as client:
        yield client
