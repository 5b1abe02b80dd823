"""The matcher's view of the shared network."""

import pytest

from osmq.ingest import traces
from osmq.stages.traces.hmm.graph import LocalProjection
from osmq.stages.traces.hmm.matcher import Matcher
from osmq.stages.traces.network import read_edges
from osmq.stages.traces.pgmapmatch import create_osm2po_tables
from tests.maps import MapBuilder
from tests.rides import build_track_points, format_gpx, sample_fixes
from tests.trace_maps import (
    fetch_findings,
    refresh_traces,
)

# Each obstacle lies on the nearer of two parallel roads.
OBSTACLES = {"none": 0, "bollard": 500, "restriction": 1000}


@pytest.fixture(scope="module")
def obstacles_db(database_factory, tmp_path_factory):
    builder = MapBuilder()
    for obstacle, y in OBSTACLES.items():
        approach = builder.add_way([(0, y), (200, y)], highway="residential")
        near_road = builder.add_way([(200, y), (250, y), (300, y)], {"highway": "residential"}, 100 + y)
        builder.add_way([(200, y), (210, y + 5), (290, y + 5), (300, y)], {"highway": "residential"}, 101 + y)
        builder.add_way([(300, y), (500, y)], highway="residential")
        if obstacle == "bollard":
            builder.add_node((250, y), barrier="bollard")
        elif obstacle == "restriction":
            members = [("w", approach, "from"), ("n", builder.add_node((200, y)), "via"), ("w", near_road, "to")]
            builder.add_relation(members, {"type": "restriction", "restriction": "no_straight_on", "except": "bicycle"})
    builder.add_way([(0, 2000), (250, 2000), (500, 2000)], {"highway": "residential"}, 5000)
    builder.add_node((250, 2000), barrier="bollard")
    builder.add_way([(0, 3000), (5000, 3000), (9000, 3000)], {"highway": "primary"}, 6000)
    builder.add_way([(5000, 3000), (5000, 3100)], highway="residential")
    with database_factory() as db:
        builder.load(db, tmp_path_factory.mktemp("obstacles"))
        yield db


def match_way_ids(db, mode, north):
    matcher = Matcher(read_edges(db, mode, None), LocalProjection(*MapBuilder().origin), mode)
    points = build_track_points(MapBuilder(), sample_fixes([(0, north), (500, north)], noise_m=0))
    route = matcher.match_fixes(matcher.projection.project_points(points), points[:, 2].copy()).route
    assert (route.legs["arc"] >= 0).all()
    return set(matcher.edges.way_id[route.legs["arc"] >> 1].tolist())


@pytest.mark.parametrize("mode", ["car", "bike"])
@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_match_fixes_avoids_obstacle_to_its_mode_on_parallel_road(obstacles_db, obstacle, mode):
    north = OBSTACLES[obstacle]
    expected_id = 100 + north + (mode == "car" and obstacle != "none")
    assert match_way_ids(obstacles_db, mode, north) & {100 + north, 101 + north} == {expected_id}


def test_match_fixes_passes_barrier_without_alternative(obstacles_db):
    assert match_way_ids(obstacles_db, "car", 2000) == {5000}


def test_read_edges_splits_way_at_junction_far_from_traces(obstacles_db, tmp_path):
    (tmp_path / "ride.gpx").write_text(
        format_gpx(build_track_points(MapBuilder(), sample_fixes([(0, 3000), (500, 3000)])), "cycling")
    )
    traces.load_files(obstacles_db, [tmp_path / "ride.gpx"])
    edges = read_edges(obstacles_db, "bike", [obstacles_db.fetch_row("osmq.traces")["trace_id"]])
    assert edges.seq[edges.way_id == 6000].tolist() == [1, 2]


def test_compute_edge_ids_hashes_way_position_and_nodes(sql):
    assert sql(
        "SELECT osmq_internal.compute_edge_ids('{7}', '{2}', '{30}', '{40}') = ARRAY[osmq.stable_id('7 2 30 40')]"
    )


def test_refresh_handles_antimeridian_clipped_way_and_distant_trace(db, tmp_path):
    fiji = MapBuilder(180, -17)
    west = fiji.add_way([(-700, 0), (-300, 0), (0, 0)], highway="primary")
    east = fiji.add_way([(0, 0), (700, 0), (800, 0), (900, 0), (1000, 0)], highway="primary")
    del fiji.nodes[fiji.add_node((800, 0))]
    fiji.nodes = {key: ((lon - 360 * (lon > 180), lat), tags) for key, ((lon, lat), tags) in fiji.nodes.items()}
    fiji.load(db, tmp_path)
    (tmp_path / "fiji.gpx").write_text(
        format_gpx(build_track_points(fiji, sample_fixes([(-600, 0), (600, 0)])), "cycling")
    )
    (tmp_path / "elsewhere.gpx").write_text(
        format_gpx(build_track_points(MapBuilder(), sample_fixes([(0, 0), (900, 0)])), "walking")
    )
    traces.load_files(db, sorted(tmp_path.glob("*.gpx")))

    across, elsewhere = (
        refresh_traces(db).fetch_row("osmq.trace_slices", trace=name) for name in ("fiji", "elsewhere")
    )
    assert (across["cause"], across["ml"]) == ("ok", pytest.approx(1200, abs=10))
    assert across["ad"] < 2
    assert db.fetch_row("osmq.trace_matches", slice_id=across["slice_id"])["way_ids"] == [west, east]
    assert [round(row["length_m"], -1) for row in db.fetch_rows("osmq_data.trace_edges", way_id=east)] == [700]
    assert (elsewhere["cause"], elsewhere["ml"]) == ("outside_map", None)
    assert not fetch_findings(db)


def test_create_osm2po_tables_has_reverse_cost(rollback_db):
    matcher = Matcher(read_edges(rollback_db, "bike", None), LocalProjection(*MapBuilder().origin), "bike")
    create_osm2po_tables(rollback_db, matcher, [], 32632)
    streets = rollback_db.fetch_rows("pg_temp.osm2po_streets")
    assert {(row["cost"] < 1e6, row["reverse_cost"] < 1e6) for row in streets} == {(True, True), (False, True)}
