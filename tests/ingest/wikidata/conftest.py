import pytest

from osmq.ingest.wikidata import sparql


@pytest.fixture
def sleep_durations(monkeypatch, tmp_path):
    """The seconds for which the SPARQL client would have slept. The client also gets an empty cache."""
    durations = []
    monkeypatch.setattr(sparql, "sleep", durations.append)
    monkeypatch.setattr(sparql, "get_cache_directory", lambda: tmp_path / "cache")
    return durations
