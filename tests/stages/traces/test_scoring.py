"""The causes, routes and findings that a refresh stores."""

import sys

import numpy as np
import pytest
import shapely

from osmq.errors import OsmqError
from osmq.stages.traces import engines
from tests.trace_maps import (
    MIDDLE,
    NORTH,
    STREETS,
    fetch_causes,
    fetch_findings,
    to_local_meters,
)


@pytest.mark.parametrize("name", [name for name in STREETS if name != "two_faults"])
def test_refresh_assigns_cause(traces_db, name):
    [row] = traces_db.fetch_rows("osmq.trace_slices", trace=f"{name}-0")
    assert (row["cause"], row["second_cause"], row["anomalous"]) == (STREETS[name][1], None, STREETS[name][1] != "ok")


def test_refresh_assigns_second_cause(traces_db):
    [row] = traces_db.fetch_rows("osmq.trace_slices", trace="two_faults-0")
    assert {row["cause"], row["second_cause"]} == {"one_way", "no_access"}


def test_refresh_stores_route_and_measures(traces_db):
    def fetch_match(trace):
        row = traces_db.fetch_row("osmq.trace_slices", trace=trace)
        return row, traces_db.fetch_row("osmq.trace_matches", slice_id=row["slice_id"])

    row, route = fetch_match("one_way-0")
    assert MIDDLE["one_way"] in route["way_ids"]
    assert row["li"] == pytest.approx(1, abs=0.01)
    assert row["ad"] < 2
    row, route = fetch_match("gap-0")
    assert len(shapely.from_wkb(route["geom"]).geoms) == 2
    assert row["ml"] == pytest.approx(960, abs=20)
    assert fetch_match("noisy-0")[0]["error_indicator"] > fetch_match("plain-0")[0]["error_indicator"]


def test_refresh_matches_across_slice_boundary(traces_db):
    rows = traces_db.fetch_rows("osmq.trace_slices", trace="untimed-0")
    assert [row["cause"] for row in rows] == ["ok", "ok"]
    assert [row["ml"] for row in rows] == pytest.approx([1200, 1200], abs=8)


def test_refresh_reports_nothing_outside_map(traces_db):
    assert fetch_causes(traces_db, "leaving-0")[-1] == "outside_map"
    assert all(to_local_meters(row["geom"])[0, 1] < 3050 for row in fetch_findings(traces_db))


def test_findings_group_traces_and_rank_by_count(traces_db):
    one_way, link, *others = fetch_findings(traces_db)
    assert (one_way["kind"], one_way["osm_id"], one_way["tag_key"]) == (
        "oneway_both_ways",
        MIDDLE["one_way"],
        "oneway:bicycle",
    )
    assert one_way["reason"] == "Tagged one-way, but 3 rides went against it."
    assert (link["kind"], link["evidence"]["traces"]) == ("missing_link", 2)
    line = to_local_meters(shapely.geometry.shape(link["evidence"]["proposed_line"]).wkb)
    assert line[[0, -1]] == pytest.approx(np.array([(500, NORTH["gap"]), (700, NORTH["gap"])]), abs=20)
    assert sorted(row["kind"] for row in others) == ["closed_way_in_use", "closed_way_in_use", "oneway_both_ways"]
    assert "access=private" in fetch_findings(traces_db, osm_id=MIDDLE["private"])[0]["reason"]


def test_set_engine_explains_missing_pgmapmatch(traces_db, monkeypatch):
    monkeypatch.setitem(sys.modules, "pgMapMatch", None)
    with pytest.raises(OsmqError, match=r"Clone https://github\.com/amillb/pgMapMatch"):
        engines.set_engine(traces_db, "pgmapmatch")
    assert engines.get_engine(traces_db) == "osmq"
