"""Usage, waits, detours and the distances that they leave out."""

import json
import re

import psycopg
import pytest
import shapely

from osmq import pipeline
from tests.trace_maps import (
    COMMUTE_IDS,
    MIDDLE,
    NORTH,
    fetch_causes,
    to_local_meters,
    use_analyst_role,
)


def fetch_usage_ranges(db, street):
    """Return the east coordinates of both ends of each counted edge of `street`."""
    lines = [to_local_meters(row["geom"]).round() for row in db.fetch_rows("osmq.way_usage")]
    return sorted(tuple(line[[0, -1], 0]) for line in lines if (line[[0, -1], 1] == NORTH[street]).all())


def test_way_usage_counts_rides_per_edge_and_direction(traces_db):
    [plain] = traces_db.fetch_rows("osmq.way_usage", way_id=MIDDLE["plain"])
    assert (plain["rides"], plain["forward"], plain["mode"]) == (3, True, "bike")
    assert plain["median_speed_kmh"] == pytest.approx(18, abs=0.5)


@pytest.mark.parametrize("street", ["one_way", "private", "gap", "park", "parallel", "noisy"])
def test_way_usage_omits_only_anomalous_edge_of_slice(traces_db, street):
    assert fetch_usage_ranges(traces_db, street) == [(300, 500), (700, 800), (800, 900)]


def test_way_usage_omits_edges_of_both_causes(traces_db):
    assert fetch_usage_ranges(traces_db, "two_faults") == [(300, 500), (700, 800)]


@pytest.mark.parametrize(
    ("options", "rides"),
    [
        (["--weekdays", "Tuesday-sun"], 2),
        (["--hours", "22-08"], 1),
        (["--hours", "11,12", "--zone", "Europe/Berlin"], 2),
        (["--since", "2024-06-04", "--until", "2024-06-04"], 1),
        ([], 3),
    ],
)
def test_traces_usage_filters_by_period(traces_db, cli, options, rides):
    rows = json.loads(cli(traces_db, "traces", "usage", "--format", "json", *options).out)
    assert [row["rides"] for row in rows if row["way_id"] == MIDDLE["plain"]] == [rides]


def test_traces_usage_counts_undated_traces(traces_db, cli):
    assert "1 of 22 traces have no date" in cli(traces_db, "traces", "usage", "--hours", "8").err


def test_traces_usage_rejects_period_without_dated_traces(mutable_db, cli):
    mutable_db.connection.execute("UPDATE osmq_data.traces SET started_at = NULL")
    result = cli(mutable_db, "traces", "usage", "--hours", "8")
    assert result.status != 0
    assert "no trace has them" in result.err


def test_public_views_omit_trace_ends(traces_db):
    assert fetch_causes(traces_db, "from_home-0") == ["missing_segment"]
    public = [row["geom"] for view in ("osmq.way_usage", "osmq.findings") for row in traces_db.fetch_rows(view)]
    for trace_end in [(1050, 2250), (20, NORTH["plain"]), (1180, NORTH["footway"]), (0, 2450)]:
        assert (
            min(
                shapely.MultiPoint(to_local_meters(geom)).convex_hull.distance(shapely.Point(trace_end))
                for geom in public
            )
            > 140
        )


@pytest.mark.parametrize(
    "name",
    ["trace_slices", "trace_matches", "trace_passes", "traces", "trace_trips", "trace_distances", "way_usage_during()"],
)
def test_analyst_role_cannot_read_single_traces(traces_db, name):
    with pytest.raises(psycopg.errors.InsufficientPrivilege), use_analyst_role(traces_db):
        traces_db.connection.execute(f"SELECT * FROM osmq.{name}")


def test_trace_distances_sum_to_length_of_slices(traces_db):
    total_km = sum(row["tl"] for row in traces_db.fetch_rows("osmq.trace_slices")) / 1000
    assert sum(row["km"] for row in traces_db.fetch_rows("osmq.trace_distances")) == pytest.approx(total_km)


def test_trace_distances_separate_statuses(traces_db):
    km = {row["status"]: row["km"] for row in traces_db.fetch_rows("osmq.trace_distances")}
    # The middle 200 m of seven rides and 100 m of another street; three gaps and a driveway; the way out of the map.
    assert km["anomalous"] == pytest.approx(7 * 0.2 + 0.1, abs=0.3)
    assert km["off_network"] == pytest.approx(3 * 0.2 + 0.15, abs=0.1)
    assert km["outside_map"] == pytest.approx(1.1, abs=0.05)
    assert min(km["counted"], km["counted_privately"], km["near_end"]) > 3


def test_summary_accounts_for_every_kilometer(traces_db):
    total_km, *part_km = map(float, re.findall(r"\d+\.\d", pipeline.get_stage_summary(traces_db, "traces")[0]))
    assert len(part_km) == 6
    assert sum(part_km) == pytest.approx(total_km, abs=0.25)


def test_traces_infrastructure_sums_ride_kilometers(traces_db, cli):
    rows = {row["infrastructure"]: row for row in json.loads(cli(traces_db, "traces", "infrastructure", "--json").out)}
    assert (rows["cycleway"]["ride_km"], rows["cycleway"]["directed_km"], rows["cycleway"]["mean_rides"]) == (3, 1, 3)
    assert rows["cycleway"]["speed_kmh"] == pytest.approx(18, abs=0.5)
    assert {"cycle_lane", "footway", "minor_road", "main_road"} < rows.keys()


def test_infrastructure_usage_omits_private_edges_for_analyst(traces_db):
    with use_analyst_role(traces_db):
        rows = traces_db.fetch_rows("osmq.infrastructure_usage")
    assert "footway" not in {row["infrastructure"] for row in rows}
    assert [row["mean_rides"] for row in rows] == pytest.approx([3] * len(rows))


def test_traces_junctions_assigns_wait_to_street_junction(traces_db, cli):
    first, second, *_ = json.loads(cli(traces_db, "traces", "junctions", "--json").out)
    assert (first["streets"], first["has_signals"], first["passes"], first["stops"]) == (
        "High Street / Lane 400",
        True,
        3,
        2,
    )
    assert first["mean_wait_s"] == pytest.approx(20, abs=1)
    assert second["total_wait_s"] == 0


def test_junction_waits_need_three_timed_recordings_for_analyst(traces_db):
    assert min(row["passes"] for row in traces_db.fetch_rows("osmq.junction_waits")) == 1
    with use_analyst_role(traces_db):
        assert {row["passes"] for row in traces_db.fetch_rows("osmq.junction_waits")} == {3}


def test_traces_detours_compares_trip_with_shortest_route(traces_db, cli):
    trip, *_ = json.loads(cli(traces_db, "traces", "detours", "--trips", "--json").out)
    assert trip["trace"].startswith("commute")
    assert (trip["length_m"], trip["shortest_m"]) == pytest.approx((1800, 1200), abs=10)


def test_trace_trips_have_ratio_of_one_without_shorter_permitted_route(traces_db):
    trip = traces_db.fetch_row("osmq.trace_trips", trace="one_way-0")
    assert (trip["detour_ratio"], trip["geom"]) == (1, None)


def test_way_usage_has_wait_and_detour_for_analyst(traces_db):
    with use_analyst_role(traces_db):
        row = traces_db.fetch_row("osmq.way_usage", way_id=COMMUTE_IDS["cycleway"])
    assert (row["infrastructure"], row["mean_wait_s"]) == ("cycleway", 0)
    assert row["median_detour_ratio"] == pytest.approx(1.5, abs=0.01)


def test_detour_totals_omit_classes_of_few_traces_for_analyst(traces_db, cli):
    assert [row["distance_class"] for row in json.loads(cli(traces_db, "traces", "detours", "--json").out)] == [
        "0-2 km",
        "2-5 km",
    ]
    with use_analyst_role(traces_db):
        assert [row["distance_class"] for row in traces_db.fetch_rows("osmq.detour_totals")] == ["0-2 km"]
