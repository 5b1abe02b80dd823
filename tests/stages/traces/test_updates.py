"""Incremental refreshes do little work, and give the results of a full one."""

import pytest

from osmq.ingest import changes, traces
from osmq.stages.traces import matching
from tests.trace_maps import (
    COMMUTE_IDS,
    COPIES,
    MIDDLE,
    build_map,
    fetch_causes,
    fetch_findings,
    refresh_traces,
    write_rides,
)


def fetch_results(db):
    views = ("trace_slices", "way_usage", "trace_trips", "junction_waits")
    return {view: sorted(map(str, db.fetch_rows(f"osmq.{view}"))) for view in views}


def fetch_row_versions(db, table):
    return {
        row["version"] for row in db.connection.execute(f"SELECT (xmin, ctid)::text AS version FROM osmq_data.{table}")
    }


def apply_way_edit(db, directory, way_id, tags):
    nodes = "".join(f'<nd ref="{node}"/>' for node in build_map().ways[way_id][0])
    elements = "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())
    (directory / "day.osc").write_text(
        f'<osmChange version="0.6"><modify><way id="{way_id}" version="9" timestamp="2025-01-01T00:00:00Z">'
        f"{nodes}{elements}</way></modify></osmChange>"
    )
    changes.load_files(db, [directory / "day.osc"])
    refresh_traces(db)


def test_refresh_after_removing_and_adding_traces_equals_full_refresh(traces_db, mutable_db, tmp_path):
    names = ["plain-0", "commute-1", "noisy-0"]
    traces.remove_traces(mutable_db, names)
    assert refresh_traces(mutable_db).fetch_row("osmq.way_usage", way_id=MIDDLE["plain"])["rides"] == 2
    traces.load_files(mutable_db, [write_rides(tmp_path) / f"{name}.gpx" for name in names])
    assert fetch_results(refresh_traces(mutable_db)) == fetch_results(traces_db)


def test_apply_edits_rewrites_only_results_near_edit(mutable_db, tmp_path, monkeypatch):
    tables = ("trace_matches", "trace_predictions", "way_usage")
    versions = {table: fetch_row_versions(mutable_db, table) for table in tables}
    monkeypatch.setattr(matching, "POINT_BATCH_SIZE", 400)
    apply_way_edit(mutable_db, tmp_path, MIDDLE["one_way"], {"highway": "residential"})
    assert fetch_causes(mutable_db, "one_way-0") == ["ok"]
    assert fetch_findings(mutable_db, osm_id=MIDDLE["one_way"])[0]["status"] == "fixed"
    new_counts = [len(fetch_row_versions(mutable_db, table) - versions[table]) for table in tables]
    assert new_counts == [COPIES["one_way"], COPIES["one_way"], 1]


def test_apply_edits_ignores_new_name(mutable_db, tmp_path):
    versions = fetch_row_versions(mutable_db, "trace_matches")
    apply_way_edit(mutable_db, tmp_path, MIDDLE["plain"], {"highway": "residential", "name": "New Street"})
    assert fetch_row_versions(mutable_db, "trace_matches") == versions
    assert mutable_db.fetch_row("osmq.way_usage", way_id=MIDDLE["plain"])["name"] == "New Street"


def test_apply_edits_updates_detour_if_shortest_route_is_closed(mutable_db, tmp_path):
    apply_way_edit(mutable_db, tmp_path, COMMUTE_IDS["main_road"], {"highway": "primary", "bicycle": "no"})
    row = mutable_db.fetch_row("osmq.way_usage", way_id=COMMUTE_IDS["cycleway"])
    assert row["median_detour_ratio"] == pytest.approx(1, abs=0.01)
