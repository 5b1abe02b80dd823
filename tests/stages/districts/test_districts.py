import json

import numpy as np
import pytest
import shapely

from osmq import pipeline
from osmq.ingest import changes
from osmq.stages.districts import scoring
from osmq.stages.districts.connectivity import Vertices, find_dangling_ends, find_fragments
from tests.histories import HistoryBuilder
from tests.maps import MapBuilder, shrink_blocks

FULL_TAGS = {"surface": "asphalt", "maxspeed": "30", "lit": "yes", "sidewalk": "both"}


def build_map():
    """Westby is fully tagged, Eastby is untagged and has a detached road, and Northby has no boundary."""
    builder = MapBuilder()
    for west, name in ((0, "Westby"), (1000, "<Eastby>")):
        members = [("w", builder.add_box((west, 0), (1000, 1000)), "outer")]
        builder.add_relation(members, type="boundary", boundary="administrative", admin_level="8", name=name)
    builder.add_way([(200, 500), (500, 500), (1200, 500)], FULL_TAGS, id=10, highway="residential", cycleway="lane")
    builder.add_way([(1200, 500), (1800, 500)], id=11, highway="residential")
    builder.add_way([(1300, 700), (1700, 700)], id=12, highway="residential")
    builder.add_way([(500, 500), (500, 800)], FULL_TAGS, id=13, highway="cycleway")
    for west in (300, 400):
        builder.add_box((west, 300), (20, 20), building="house")
    builder.add_node((310, 310), {"addr:housenumber": "1"})
    builder.add_node((1000, 1400), place="village", name="Northby")
    for east in range(-300, 2400, 300):
        for north in (-300, 200, 700, 1200, 1700):
            builder.add_node((east + 1, north + 1), natural="tree")
    return builder


@pytest.fixture(scope="module")
def map_db(database_factory, tmp_path_factory):
    with database_factory() as db:
        build_map().load(db, tmp_path_factory.mktemp("map"))
        pipeline.ensure_stage_current(db, "districts")
        yield db


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Westby", {"road_km": 0.8, "bike_km": 1.1, "protected_cycle_km": 0.3, "painted_cycle_km": 0.8}),
        ("Westby", {"car_rating": "good", "car_completeness": 1, "address_share": 0.5, "car_dangling_ends": 1}),
        ("<Eastby>", {"road_km": 1.2, "surface_share": 0.17, "car_main_share": 0.67, "car_rating": "poor"}),
        ("Northby", {"source": "place", "car_rating": "unknown", "car_completeness": None, "car_main_share": None}),
        ("Westby", {"fresh_share": None, "saturation": None}),
    ],
)
def test_district_quality_has_figures(map_db, name, expected):
    row = map_db.fetch_row("osmq.district_quality", name=name)

    figures = {column: round(value, 2) if isinstance(value, float) else value for column, value in row.items()}
    assert {column: figures[column] for column in expected} == expected


def test_district_outlines_divides_boundaries_with_many_places(map_db):
    with map_db.connection.transaction(force_rollback=True):
        map_db.connection.execute(
            """INSERT INTO osmq_data.points
            SELECT 1000 + i, jsonb_build_object('place', 'town', 'name', 'Town ' || i),
                st_point(10 + i / 1e3, 50.005, 4326)
            FROM generate_series(1, 25) AS i"""
        )

        assert {row["source"] for row in map_db.fetch_rows("osmq_internal.district_outlines", is_primary=True)} == {
            "place"
        }


def test_grid_quality_sums_to_roads(map_db):
    road_m = sum(row["length_m"] for row in map_db.fetch_rows("osmq.roads"))

    assert sum(row["road_km"] for row in map_db.fetch_rows("osmq.grid_quality")) == pytest.approx(road_m / 1000, 1e-4)


def test_write_predictions_for_cells_equals_full_refresh(map_db):
    with map_db.connection.transaction(force_rollback=True):
        map_db.connection.execute(
            """UPDATE osmq_data.ways SET tags = tags || '{"surface": "sett"}' WHERE way_id = 11"""
        )
        scoring.write_predictions(map_db, [row["cell_id"] for row in map_db.fetch_rows("osmq.grid_quality")])
        incremental_row = map_db.fetch_row("osmq.district_quality", name="<Eastby>")
        pipeline.refresh_stages(map_db, ["districts"], full=True)

        assert incremental_row["surface_share"] == pytest.approx(2 / 3, 0.01)
        assert incremental_row == map_db.fetch_row("osmq.district_quality", name="<Eastby>")


def test_write_predictions_in_tiles_equals_whole_map(map_db, monkeypatch):
    expected = map_db.fetch_rows("osmq.district_quality", name="<Eastby>")
    monkeypatch.setattr(scoring, "MAX_TILE_WAYS", 1)
    with map_db.connection.transaction(force_rollback=True):
        shrink_blocks(map_db, 0.015)
        pipeline.refresh_stages(map_db, ["districts"], full=True)

        assert map_db.fetch_rows("osmq.district_quality", name="<Eastby>") == expected


def test_apply_edits_of_road_keeps_building_measures(map_db, tmp_path):
    (tmp_path / "day.osc").write_text(
        '<osmChange version="0.6"><delete><way id="13" version="2"/></delete></osmChange>'
    )
    with map_db.connection.transaction(force_rollback=True):
        changes.load_files(map_db, [tmp_path / "day.osc"])
        scoring.apply_edits(map_db, 0)

        row = map_db.fetch_row("osmq.district_quality", name="Westby")
    assert (row["protected_cycle_km"], row["address_share"]) == (0, 0.5)


def test_refresh_keeps_earlier_figures(map_db):
    with map_db.connection.transaction(force_rollback=True):
        map_db.connection.execute("UPDATE osmq_data.map SET data_date = '2001-01-01'")
        pipeline.refresh_stages(map_db, ["districts"], full=True)

        assert len(map_db.fetch_rows("osmq.district_history", name="Westby")) == 2


def test_list_districts_prints_best_first(cli, map_db):
    lines = cli(map_db, "districts", "--mode", "car").out.splitlines()

    assert [line.split()[:2] for line in lines[1:3]] == [["Westby", "good"], ["<Eastby>", "poor"]]


def test_list_districts_uses_own_polygons(cli, map_db, tmp_path):
    box = shapely.box(*MapBuilder().to_degrees((0, 0)), *MapBuilder().to_degrees((700, 1000)))
    path = tmp_path / "zones.geojson"
    path.write_text(json.dumps({"type": "Feature", "properties": {"zone": "A"}, "geometry": box.__geo_interface__}))

    [row] = json.loads(cli(map_db, "districts", "--polygons", path, "--json").out)

    assert (row["name"], round(row["road_km"], 2)) == ("A", 0.5)
    assert "Westby" in cli(map_db, "districts", "--remove-polygons").out


def test_write_html_report_embeds_images_and_escapes_names(cli, map_db, tmp_path):
    assert cli(map_db, "export", tmp_path / "report.html").status == 0

    html = (tmp_path / "report.html").read_text("utf-8")
    assert html.count('src="') == html.count('src="data:image/png') == 3
    assert "&lt;Eastby&gt;" in html


def test_districts_tile_has_names(map_db):
    assert b"Westby" in map_db.call_function("osmq.districts_tile", 10, 540, 347)


def test_saturation_counts_roads_by_first_version(db, tmp_path):
    history = HistoryBuilder()
    history.begin_upload(0, 1)
    for node_id in (1, 2, 3):
        history.add_node(node_id, north_m=node_id * 100)
    history.add_way(1, [1, 2], highway="residential")
    history.begin_upload(1500, 1)
    history.add_way(2, [2, 3], highway="residential")
    history.load(db, tmp_path)

    pipeline.ensure_stage_current(db, "districts")

    row = db.fetch_row("osmq_internal.region_quality")
    assert [row["saturation"], row["growth_share"], row["fresh_share"]] == pytest.approx([0.5, 0.5, 0.5], 0.01)


def test_find_fragments_follows_passable_ways():
    vertices = Vertices.from_node_lists([[1, 2], [2, 3], [3, 4], [4, 5], [5, 6]])

    indices, _ = find_fragments(vertices, np.array([2, 1, 2, 0, 2]), np.full(5, 100.0), np.zeros(5, bool))

    assert indices.tolist() == [4]


def test_find_dangling_ends_ignores_loop():
    vertices = Vertices.from_node_lists([[1, 2, 3], [3, 4, 5, 3]])

    assert find_dangling_ends(vertices, np.array([2, 2]), np.ones(2, bool)).tolist() == [1]
