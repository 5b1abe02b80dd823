import gzip
from datetime import UTC, datetime

import pytest

TERTIARY_DIFF = """<osmChange version="0.6"><modify><way id="10" version="2"><nd ref="6"/><nd ref="7"/><nd ref="8"/>
<tag k="highway" v="tertiary"/></way></modify></osmChange>"""


def publish_diff(server, sequence, content='<osmChange version="0.6"/>'):
    state = f"sequenceNumber={sequence}\ntimestamp=202{sequence}-01-01T00\\:00\\:00Z\n".encode()
    prefix = f"/000/000/00{sequence}"
    server.files |= {
        f"{prefix}.state.txt": state,
        f"{prefix}.osc.gz": gzip.compress(content.encode()),
        "/state.txt": state,
    }


@pytest.fixture
def remote_options(cluster, stub_server, monkeypatch):
    """The options of a region whose extract, of mid-2021, and diffs are on `stub_server`."""
    monkeypatch.setenv("OSMQ_HOME", str(cluster.directory))
    monkeypatch.setattr("osmq.ingest.osm.load._compute_data_date", lambda *_: datetime(2021, 6, 1, tzinfo=UTC))
    stub_server.files["/west.osm.pbf"] = cluster.stubs["west"].map.write(cluster.directory / "x.osm.pbf").read_bytes()
    for sequence in range(3):
        publish_diff(stub_server, sequence)
    return {"map_inputs": (f"{stub_server.url}/west.osm.pbf",), "replication_url": stub_server.url}


def test_run_regions_returns_region_to_its_server(cluster):
    cluster.run_regions("west", "east")

    cluster.run_regions("east", "west")

    assert sorted(cluster.attempts) == [("east", "b")] * 2 + [("west", "a")] * 2


def test_run_regions_rebuilds_region_of_lost_worker_with_its_reviews_and_findings(cluster):
    cluster.stubs["west"].add_street(20, [(0, 300), (100, 300)], name="Low Street")
    cluster.stubs["west"].add_street(30, [(0, 400), (100, 400)], name="Back Street")
    cluster.run_regions("west")
    cluster.add_review(10, "dismissed")
    cluster.stubs["west"].map.ways[20][1].update(highway="footway")
    del cluster.stubs["west"].map.ways[30][1]["score"]
    cluster.failing_addresses.add("a")

    assert cluster.run_regions("west", retry_count=1) == {}

    expected = {10: "dismissed", 20: "fixed", 30: "withdrawn"}
    assert cluster.fetch_statuses() == cluster.fetch_statuses(cluster.worker_dbs["b"]) == expected
    assert cluster.db.fetch_row("osmq.regions")["host"] == "b"


def test_run_regions_resends_result_that_was_not_collected(cluster, monkeypatch):
    cluster.run_regions("west")
    cluster.stubs["west"].map.ways[10][1].update(highway="footway")
    with monkeypatch.context() as patch:
        patch.setattr(
            "osmq.pipeline.regions.collection.receive_rows", lambda db, _: db.connection.execute("SELECT 1/0")
        )
        assert "division by zero" in cluster.run_regions("west")["west"]
    assert cluster.fetch_statuses() == {10: "open"}

    assert cluster.run_regions("west", writes_map=False) == {}

    assert cluster.fetch_statuses() == {10: "fixed"}


def test_run_regions_retries_failed_region_on_other_server(cluster):
    errors = cluster.run_regions("west", retry_count=1, writes_map=False)

    assert cluster.attempts == [("west", "a"), ("west", "b")]
    assert errors["west"].endswith("west.osm.pbf does not exist.")
    assert cluster.db.fetch_row("osmq.regions")["error"] == errors["west"]


def test_run_regions_fails_without_workers(cluster):
    cluster.addresses.clear()

    assert cluster.run_regions("west") == {"west": "the cluster had no usable worker for 0 s."}


def test_run_regions_updates_remote_extract_by_diffs(cluster, stub_server, remote_options):
    cluster.run_regions("west", **remote_options)
    publish_diff(stub_server, 3, TERTIARY_DIFF)
    del stub_server.files["/west.osm.pbf"]

    assert cluster.run_regions("west", **remote_options) == {}

    assert cluster.fetch_statuses() == {10: "fixed"}


def test_run_regions_reloads_remote_extract_after_diffs_expire(cluster, stub_server, remote_options, monkeypatch):
    cluster.run_regions("west", **remote_options)
    for sequence in (4, 5):
        publish_diff(stub_server, sequence)
    cluster.stubs["west"].map.ways[10][1].update(highway="footway")
    stub_server.files["/west.osm.pbf"] = cluster.stubs["west"].map.write(cluster.directory / "x.osm.pbf").read_bytes()
    monkeypatch.setattr("osmq.ingest.osm.load._compute_data_date", lambda *_: datetime(2025, 6, 1, tzinfo=UTC))

    assert cluster.run_regions("west", **remote_options) == {}

    assert cluster.fetch_statuses() == {10: "fixed"}


def test_run_regions_rejects_rebuilt_region_that_lacks_diffs(cluster, stub_server, remote_options):
    cluster.run_regions("west", **remote_options)
    publish_diff(stub_server, 3, TERTIARY_DIFF)
    cluster.run_regions("west", **remote_options)
    cluster.addresses.remove("a")
    stub_server.faults["/000/000/003.osc.gz"] = 403

    assert "403" in cluster.run_regions("west", **remote_options)["west"]

    assert cluster.fetch_statuses() == {10: "fixed"}
