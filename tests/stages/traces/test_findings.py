"""Which traces produce findings and usage, and who can read them. Each case has its own street."""

import numpy as np
import pytest

from osmq import pipeline
from osmq.db.settings import change_setting
from osmq.ingest.traces import prepare_trace, store_traces
from osmq.ingest.traces.track import Track
from tests.maps import MapBuilder
from tests.rides import MONDAY_8AM, build_track_points, sample_fixes
from tests.trace_maps import use_analyst_role

ROAD = {"highway": "residential"}
# The tags of each street from 500 m to 800 m, and the trace count.
STREETS = {
    "pier": ({"man_made": "pier", "bicycle": "yes"}, 1),
    "railway": ({"railway": "light_rail"}, 1),
    "lift": ({"aerialway": "gondola"}, 1),
    "platform": ({"public_transport": "platform"}, 1),
    "ferry": ({"route": "ferry"}, 1),
    "level_crossing": (None, 1),
    "abandoned_railway": ({"railway": "abandoned"}, 1),
    "popular_gap": (None, 3),
    "exported_gap": (None, 1),
    "forward_denied": (ROAD | {"bicycle:forward": "no"}, 3),
    "forward_granted": (ROAD | {"oneway": "-1", "bicycle:forward": "yes"}, 3),
    "rare_oneway": (ROAD | {"oneway": "-1"}, 2),
    "home_oneway": (ROAD, 3),
    "rare": (ROAD, 2),
    "exported": (ROAD, 1),
    "once_timed": (ROAD, 3),
    "drift": ({"highway": "steps"}, 1),
}
NORTH = {name: 400 * index for index, name in enumerate(STREETS)}


def build_map():
    builder = MapBuilder()
    for name, (tags, _) in STREETS.items():
        y = NORTH[name]
        builder.add_way([(-200, y), (0, y)], ROAD)
        builder.add_way([(0, y), (140, y)], ROAD | ({"oneway": "-1"} if name == "home_oneway" else {}))
        builder.add_way([(140, y), (500, y)], ROAD)
        builder.add_way([(800, y), (1300, y), (1500, y)], ROAD)
        if tags:
            builder.add_way([(500, y), (800, y)], tags, name=name)
    for x in range(510, 800, 20):
        builder.add_way([(x, NORTH["level_crossing"] - 100), (x, NORTH["level_crossing"] + 100)], railway="rail")
    builder.add_way([(-200, -200), (-200, 6800)], ROAD)
    builder.add_way([(1500, -200), (1500, 6800)], ROAD)
    return builder


def iter_traces():
    for name, (_, trace_count) in STREETS.items():
        y = NORTH[name]
        positions = [(0, y), (500, y), (650, y + 70 * (name == "ferry")), (800, y), (1300, y)]
        if name == "drift":
            positions = [(0, y), (480, y), (500, y + 17.5), (800, y + 17.5), (820, y), (1300, y)]
        for index in range(trace_count):
            start = np.nan if name == "once_timed" and index else MONDAY_8AM + index * 90_000
            points = build_track_points(MapBuilder(), sample_fixes(positions, seed=index), start)
            exports = [points]
            if name.startswith("exported"):
                exports += [points[3::2].round(5), points[:-5] * [1, 1, np.nan]]
            for export in exports:
                yield prepare_trace(Track(export), name, "", "bike")


@pytest.fixture(scope="module")
def streets_db(database_factory, tmp_path_factory):
    with database_factory() as db:
        build_map().load(db, tmp_path_factory.mktemp("streets"))
        store_traces(db, iter_traces())
        [state] = pipeline.refresh_stages(db, ["traces"])
        assert state.status == "done", state.message
        yield db


def fetch_findings(db, street):
    query = "SELECT * FROM osmq.findings WHERE abs(st_y(geom) - %s) < 0.001"
    return db.connection.execute(query, [MapBuilder().to_degrees((0, NORTH[street]))[1]]).fetchall()


@pytest.mark.parametrize("street", ["railway", "lift", "ferry"])
def test_refresh_reports_no_missing_link_along_non_highway(streets_db, street):
    assert streets_db.fetch_row("osmq.trace_slices", trace=street)["cause"] == "non_highway"
    assert fetch_findings(streets_db, street) == []


@pytest.mark.parametrize("street", ["pier", "platform"])
def test_way_usage_counts_pier_and_platform(streets_db, street):
    assert streets_db.fetch_row("osmq.way_usage", name=street)["rides"] == 1
    assert fetch_findings(streets_db, street) == []


def test_findings_omit_link_of_one_trace_beside_connected_way(streets_db):
    assert streets_db.fetch_rows("osmq_data.trace_anomaly_segments", is_along_way=True)
    assert fetch_findings(streets_db, "drift") == []


def test_way_usage_counts_way_that_off_network_segment_runs_along(streets_db):
    assert streets_db.fetch_row("osmq.way_usage", name="drift")["rides"] == 1


@pytest.mark.parametrize("street", ["level_crossing", "abandoned_railway"])
def test_refresh_reports_missing_link_across_or_on_former_railway(streets_db, street):
    assert [row["kind"] for row in fetch_findings(streets_db, street)] == ["missing_link"]


def test_findings_propose_directional_access_key(streets_db):
    [finding] = fetch_findings(streets_db, "forward_denied")
    assert (finding["tag_key"], finding["current_value"], finding["suggested_value"]) == (
        "bicycle:forward",
        "no",
        "yes",
    )


def test_findings_omit_oneway_lifted_by_directional_access(streets_db):
    assert fetch_findings(streets_db, "forward_granted") == []


@pytest.mark.parametrize(
    ("street", "analyst_count"),
    [("popular_gap", 1), ("forward_denied", 1), ("rare_oneway", 0), ("home_oneway", 0), ("exported_gap", 0)],
)
def test_findings_need_three_recordings_for_analyst(streets_db, street, analyst_count):
    assert len(fetch_findings(streets_db, street)) == 1
    with use_analyst_role(streets_db):
        assert len(fetch_findings(streets_db, street)) == analyst_count


def test_way_usage_counts_exports_of_one_recording_once(streets_db):
    assert len(streets_db.fetch_rows("osmq.traces", trace="exported")) == 3
    assert streets_db.fetch_row("osmq.way_usage", name="exported")["rides"] == 1


def test_detour_totals_count_exports_of_one_recording_once(streets_db):
    trips = streets_db.fetch_rows("osmq.trace_trips")
    export_count = sum(trip["trace"].startswith("exported") for trip in trips)
    recording_count = len({trip["trace"] for trip in trips if trip["trace"].startswith("exported")})
    assert export_count > recording_count
    assert streets_db.fetch_row("osmq.detour_totals")["trips"] == len(trips) - export_count + recording_count


def test_way_usage_needs_three_recordings_for_analyst(streets_db):
    assert streets_db.fetch_row("osmq.way_usage", name="rare")["rides"] == 2
    with use_analyst_role(streets_db):
        assert {row["rides"] for row in streets_db.fetch_rows("osmq.way_usage")} == {3}


def test_way_usage_hides_speed_of_one_timed_trace_from_analyst(streets_db):
    assert streets_db.fetch_row("osmq.way_usage", name="once_timed")["median_speed_kmh"] == pytest.approx(18, abs=1)
    with use_analyst_role(streets_db):
        assert streets_db.fetch_row("osmq.way_usage", name="once_timed")["median_speed_kmh"] is None


def test_usage_tile_omits_private_rows_if_hidden(streets_db):
    lon, lat = MapBuilder().to_degrees((650, NORTH["rare"]))
    tile = 18, int((lon + 180) / 360 * 2**18), int((1 - np.arcsinh(np.tan(np.radians(lat))) / np.pi) * 2**17)
    assert streets_db.call_function("osmq.usage_tile", *tile)
    with streets_db.transaction():
        streets_db.call_function("pg_catalog.set_config", "osmq.hide_private_data", "on", True)
        assert not streets_db.call_function("osmq.usage_tile", *tile)


def test_trace_totals_omit_causes_of_few_traces_for_analyst(streets_db):
    with streets_db.transaction() as transaction:
        transaction.force_rollback = True
        change_setting(streets_db, "traces.min_public_traces", 6)
        with use_analyst_role(streets_db):
            causes = {row["cause"] for row in streets_db.fetch_rows("osmq.trace_totals")}
    assert "ok" in causes
    assert "non_highway" not in causes


def test_min_public_traces_of_one_publishes_single_traces(streets_db):
    with streets_db.transaction() as transaction:
        transaction.force_rollback = True
        change_setting(streets_db, "traces.min_public_traces", 1)
        pipeline.refresh_stages(streets_db, ["traces"])
        with use_analyst_role(streets_db):
            assert streets_db.fetch_row("osmq.way_usage", name="exported")
            assert fetch_findings(streets_db, "exported_gap")
