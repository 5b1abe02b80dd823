"""`osmq regions` on the example map, whose database is copied so that no stage has to run."""

import json
import os
from contextlib import ExitStack

import pytest
from sqlalchemy import insert

from osmq.db.tables.regions import regions
from osmq.pipeline.regions.workers import DaskWorkerPool
from tests.cluster import run_scheduler
from tests.databases import load_examples
from tests.maps import HELSINKI


def fetch_proposals(db):
    return {row["finding_id"]: (row["reason"], row["members"]) for row in db.fetch_rows("osmq.findings")}


@pytest.fixture(scope="module")
def region_db(database_factory):
    with database_factory(load_examples) as db:
        yield db


@pytest.fixture
def list_path(db, region_db, tmp_path):
    db.execute(insert(regions).values(name="helsinki", database_name=region_db.connection.info.dbname))
    (tmp_path / "regions.toml").write_text(f"[helsinki]\nmap = {json.dumps(str(HELSINKI))}\n")
    return tmp_path / "regions.toml"


@pytest.mark.skipif("OSMQ_TEST_URL" in os.environ, reason="a worker uses the embedded server")
def test_run_regions_on_cluster_survives_killed_worker(db, region_db, list_path, cli, tmp_path, monkeypatch):
    submit_request = DaskWorkerPool.submit_request

    def submit_and_replace_worker(*arguments):
        future = submit_request(*arguments)
        if first_worker.poll() is None:
            first_worker.kill()
            processes.enter_context(start_worker())
        return future

    monkeypatch.setattr(DaskWorkerPool, "submit_request", submit_and_replace_worker)
    monkeypatch.setattr("osmq.pipeline.regions.scheduler.RETRY_DELAY_SECONDS", 0)
    with run_scheduler(tmp_path) as (address, start_worker), start_worker() as first_worker, ExitStack() as processes:
        result = cli(db, "regions", "run", list_path, "--scheduler", address)

    assert (result.status, "is gone. Retrying" in result.err) == (0, True)
    assert fetch_proposals(db) == fetch_proposals(region_db) != {}


def test_export_of_collection_equals_export_of_region(db, region_db, list_path, cli, tmp_path):
    assert cli(db, "regions", "run", list_path).status == 0
    for name, source_db in {"actual": db, "expected": region_db}.items():
        source_db.call_function("osmq.review", list(fetch_proposals(source_db)), "confirmed")
        cli(source_db, "export", tmp_path / f"{name}.osm")

    assert 'action="modify"' in (content := (tmp_path / "actual.osm").read_text())
    assert content == (tmp_path / "expected.osm").read_text()
