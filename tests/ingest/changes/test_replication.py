import json

import osmium
import pytest

from osmq.errors import OsmqError
from osmq.ingest.changes.replication import apply_replication_diffs
from osmq.ingest.osm.load import load_map
from osmq.pipeline import registry
from tests.histories import get_time
from tests.stub_server import StubRequestHandler


@pytest.fixture
def replication_server(db, stub_server, tmp_path, monkeypatch, random_history):
    """A server with the diff 1000 + N for day N, and a map of day 1."""
    monkeypatch.setattr(registry, "STAGES", registry.select_stages(["trust"]))
    for day in range(7):
        state = f"#comment\nsequenceNumber={1000 + day}\ntimestamp={get_time(day):%Y-%m-%dT%H\\:%M\\:%SZ}\n".encode()
        diff = random_history.write_diff(tmp_path / "diff.osc.gz", day - 1, day).read_bytes()
        prefix = f"/000/001/00{day}"
        stub_server.files |= {f"{prefix}.state.txt": state, f"{prefix}.osc.gz": diff, "/state.txt": state}
    random_history.load(db, tmp_path, at=get_time(1))
    return stub_server


def get_sequence(db):
    return db.fetch_row("osmq_data.map")["replication_sequence"]


def test_update_finds_the_sequence_by_date_and_stores_it(
    db, cli, replication_server, random_history, dump_map, tmp_path
):
    assert "--server" in cli(db, "update").err
    assert cli(db, "update", "--server", replication_server.url).status == 0
    replication_server.served.clear()

    assert "Changes: none" in cli(db, "update").out
    assert replication_server.served == ["/state.txt"]
    assert db.fetch_rows("osmq.runs")[-1]["data_date"] == get_time(6)
    actual = dump_map()
    random_history.load(db, tmp_path)
    assert actual == dump_map()


def test_apply_replication_diffs_uses_the_header(db, replication_server, random_history, tmp_path):
    header = osmium.io.Header()
    header.set("osmosis_replication_base_url", replication_server.url)
    header.set("osmosis_replication_sequence_number", "1005")
    with osmium.SimpleWriter(str(tmp_path / "extract.osm.pbf"), header=header) as writer:
        osmium.apply(str(random_history.write_file(tmp_path / "plain.osm.pbf")), writer)
    load_map(db, [tmp_path / "extract.osm.pbf"])

    assert "1 diff," in apply_replication_diffs(db)[0]


def test_apply_replication_diffs_resumes_after_each_failure(db, replication_server, random_history, dump_map, tmp_path):
    path = "/000/001/004.osc.gz"
    content = replication_server.files[path]
    replication_server.files[path] = content[:-9]
    causes = {429: "429", 500: "500", "cut": "interrupted", "html": "web page", None: "truncated", 404: "new extract"}
    for fault, cause in causes.items():
        replication_server.faults[path] = fault
        with pytest.raises(OsmqError, match=cause):
            apply_replication_diffs(db, replication_server.url)
        assert get_sequence(db) == 1003
    replication_server.files[path], replication_server.faults[path] = content, None

    apply_replication_diffs(db)

    actual = dump_map()
    random_history.load(db, tmp_path)
    assert actual == dump_map()


def test_apply_replication_diffs_leaves_no_gap_if_states_are_unavailable(db, replication_server):
    replication_server.faults = {f"/000/001/00{day}.state.txt": 404 for day in range(3)}
    with pytest.raises(OsmqError, match="no longer has diffs from 2010-01-02"):
        apply_replication_diffs(db, replication_server.url)
    replication_server.faults = dict.fromkeys(replication_server.faults, 500)
    with pytest.raises(OsmqError, match="500"):
        apply_replication_diffs(db, replication_server.url)
    replication_server.files["/state.txt"] = b"sequenceNumber=\xff"
    with pytest.raises(OsmqError, match="no valid state"):
        apply_replication_diffs(db, replication_server.url)

    assert get_sequence(db) is None


def test_apply_replication_diffs_sends_the_geofabrik_cookie(db, replication_server, monkeypatch):
    cookies, handle_request = set(), StubRequestHandler.do_GET
    monkeypatch.setattr(
        StubRequestHandler, "do_GET", lambda handler: cookies.add(handler.headers["Cookie"]) or handle_request(handler)
    )
    monkeypatch.setattr("osmq.ingest.download.GEOFABRIK_INTERNAL_URL", f"{replication_server.url}/")
    monkeypatch.delenv("OSMQ_GEOFABRIK_COOKIE", raising=False)
    with pytest.raises(OsmqError, match="OSMQ_GEOFABRIK_COOKIE is not set"):
        apply_replication_diffs(db, replication_server.url)
    monkeypatch.setenv("OSMQ_GEOFABRIK_COOKIE", "gf_download_oauth=made-up")

    apply_replication_diffs(db, replication_server.url)

    assert (get_sequence(db), cookies) == (1006, {"gf_download_oauth=made-up"})


def test_status_reports_a_failed_update_until_the_next_succeeds(db, cli, replication_server):
    replication_server.faults["/000/001/004.osc.gz"] = 500
    result = cli(db, "update", "--server", replication_server.url)
    assert (result.status, "500" in result.err) == (1, True)
    result = cli(db, "status", "--json")
    assert (result.status, json.loads(result.out)["healthy"]) == (1, False)
    replication_server.faults.clear()

    commands = ["update"], ["status"], ["status", "--max-age", "2d"]
    assert [cli(db, *command).status for command in commands] == [0, 0, 1]


def test_update_with_every_continues_after_a_failure(db, cli, replication_server, monkeypatch):
    replication_server.faults["/state.txt"] = 500
    sleep_durations = []

    def record_sleep(seconds):
        if sleep_durations:
            raise KeyboardInterrupt
        sleep_durations.append(seconds)
        replication_server.faults.clear()

    monkeypatch.setattr("osmq.cli.update.sleep", record_sleep)
    cli(db, "update", "--server", replication_server.url, "--every", "1h")

    assert 3500 < sleep_durations[0] <= 3600
    assert [row["error"] is None for row in db.fetch_rows("osmq.runs")] == [False, True]


def test_update_reloads_watched_inputs(db, cli, tmp_path):
    assert cli(db, "update", "--watch", tmp_path).status == 0
    (tmp_path / "reports.csv").write_text("id,description\n1,The bridge on Mill Lane is closed by the flood\n")

    assert cli(db, "update").status == 0
    assert len(db.fetch_rows("osmq.report_credibility")) == 1
    cli(db, "update", "--unwatch", tmp_path)
    assert db.fetch_rows("osmq.watched") == []
