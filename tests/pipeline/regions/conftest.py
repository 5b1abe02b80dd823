"""A collecting database and two servers of one database each. The only stage reports the roads with a `score` tag."""

import pickle
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import replace
from unittest.mock import Mock

import pytest

from osmq.pipeline import registry
from osmq.pipeline.regions import scheduler
from osmq.pipeline.regions.region_list import Region
from osmq.pipeline.regions.worker import run_region
from osmq.pipeline.regions.workers import Server
from osmq.stages import MAP_INPUT, Stage, StageModules
from tests.stub_findings import StubFindings


class StubCluster:
    """A worker pool. The region "west" starts on the worker "a" if both are idle, and the next region on "b"."""

    def __init__(self, collection_db, worker_dbs, directory):
        self.db, self.worker_dbs, self.directory = collection_db, worker_dbs, directory
        self.addresses = set(worker_dbs)
        self.stubs = {
            name: StubFindings(db, directory) for name, db in zip(("west", "east"), worker_dbs.values(), strict=True)
        }
        # Each request's region and worker, and the addresses that vanish on their next request.
        self.attempts, self.failing_addresses = [], set()

    def list_workers(self):
        return {address: Server(address, address) for address in self.addresses}

    def submit_request(self, address, request):
        self.attempts.append((request.region.name, address))
        future = Future()
        if address in self.failing_addresses:
            self.addresses.remove(address)
            return future
        try:
            self.last_result = run_region(self.worker_dbs[address], pickle.loads(pickle.dumps(request)))
            future.set_result(self.last_result)
        except Exception as error:
            future.set_exception(error)
        return future

    def run_regions(self, *names, retry_count=0, writes_map=True, **options):
        """Return the errors. `options` are fields of Region."""
        regions = []
        for name in names:
            path = self.directory / f"{name}.osm.pbf"
            if writes_map:
                self.stubs[name].map.write(path)
            regions.append(replace(Region(name, (str(path),), None, (), {}, None, True), **options))
        return scheduler.RegionScheduler(self.db, self, retry_count, 0, lambda *_: None).run_regions(regions)

    def fetch_statuses(self, db=None):
        return {row["osm_id"]: row["status"] for row in (db or self.db).fetch_rows("osmq.findings")}

    def add_review(self, way_id, verdict):
        finding_id = self.db.fetch_row("osmq.findings", osm_id=way_id)["finding_id"]
        self.db.call_function("osmq.review", [finding_id], verdict)


@pytest.fixture(scope="session")
def region_dbs(database_factory):
    with database_factory() as collection_db, database_factory() as first_db, database_factory() as second_db:
        yield collection_db, first_db, second_db


@pytest.fixture
def cluster(region_dbs, tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "STAGES", [Stage("stub", MAP_INPUT, lambda: StageModules(Mock(), Mock(), Mock()))])
    monkeypatch.setattr(scheduler, "RETRY_DELAY_SECONDS", 0)
    monkeypatch.setattr(scheduler, "_POLL_INTERVAL_SECONDS", 0)
    with ExitStack() as transactions:
        for db in region_dbs:
            transactions.enter_context(db.connection.transaction(force_rollback=True))
        yield StubCluster(region_dbs[0], dict(zip("ab", region_dbs[1:], strict=True)), tmp_path)
