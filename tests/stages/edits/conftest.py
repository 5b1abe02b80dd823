import pytest


@pytest.fixture
def rollback_db(edited_db):
    """The module's `edited_db`, in a transaction that is rolled back."""
    with edited_db.transaction() as transaction:
        transaction.force_rollback = True
        yield edited_db
