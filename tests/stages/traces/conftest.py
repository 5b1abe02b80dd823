import pytest

from tests.trace_maps import load_sample_rides


@pytest.fixture(scope="session")
def traces_db(database_factory):
    with database_factory(load_sample_rides) as db:
        yield db


@pytest.fixture
def mutable_db(database_factory):
    """A copy of `traces_db` that the test may change."""
    with database_factory(load_sample_rides) as db:
        yield db


@pytest.fixture
def rollback_db(traces_db):
    """`traces_db` in a transaction that is rolled back, which is cheaper than a copy."""
    with traces_db.transaction() as transaction:
        transaction.force_rollback = True
        yield traces_db
