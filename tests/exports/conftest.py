from tests.publishing_fixtures import examples_db, sample, session_sample  # noqa: F401
