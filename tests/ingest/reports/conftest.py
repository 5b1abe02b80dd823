import pytest


@pytest.fixture(scope="module")
def module_db(database_factory):
    with database_factory() as db:
        yield db


@pytest.fixture
def db(module_db):
    """A database that is shared by the module. Each test's changes are rolled back."""
    with module_db.transaction() as transaction:
        transaction.force_rollback = True
        yield module_db
