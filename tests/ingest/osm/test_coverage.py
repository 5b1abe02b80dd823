import osmium
import pytest
import shapely

from osmq.ingest import changes
from osmq.ingest.osm.load import load_map
from tests.maps import MapBuilder

SQUARE = shapely.box(0, 0, 3000, 3000)
NOTCHED_SQUARE = SQUARE - shapely.box(1250, 2000, 1750, 3000)


def build_town(outline, lon=10.0, lat=50.0, spacing=100):
    """Return a map with a building every `spacing` metres inside `outline`."""
    town = MapBuilder(lon, lat)
    for x in range(10, 3000, spacing):
        for y in range(10, 3000, spacing):
            if outline.contains(shapely.Point(x, y)):
                town.add_box((x, y), (10, 10), building="yes")
    return town


def load_with_header_box(db, town, directory):
    header = osmium.io.Header()
    header.add_box(osmium.osm.Box(*town.to_degrees((0, 0)), *town.to_degrees((3000, 3000))))
    with osmium.SimpleWriter(str(directory / "box.osm.pbf"), header=header) as writer:
        osmium.apply(str(town.write(directory / "plain.osm.pbf")), writer)
    load_map(db, [directory / "box.osm.pbf"])


def are_near_edge(db, town, *positions):
    points = [shapely.set_srid(shapely.Point(town.to_degrees(position)), 4326) for position in positions]
    return [db.call_function("osmq.is_near_edge", point) for point in points]


def get_area_km2(db):
    return db.fetch_row("osmq.coverage")["area_km2"]


@pytest.mark.parametrize("lon", [10, 179.98])
def test_coverage_excludes_ways_that_leave_the_extract(db, tmp_path, lon):
    town = build_town(SQUARE, lon, -17)
    for x in range(500, 1500, 200):
        town.add_way([(x, 2850), (x, 3400), (x, 3500)], highway="residential")
    town.add_way([(1000, 1050), (1000, 1950), (1000, 50_000)], highway="motorway")
    town.nodes = {key: (((x + 180) % 360 - 180, y), tags) for key, ((x, y), tags) in town.nodes.items()}
    town.load(db, tmp_path)

    assert get_area_km2(db) == pytest.approx(8.5, abs=0.4)
    assert are_near_edge(db, town, (500, 500), (500, 30), (900, 2900), (1000, 9000)) == [False, True, True, True]


def test_coverage_follows_the_boundary_of_a_polygon_extract(db, tmp_path):
    town = build_town(NOTCHED_SQUARE)
    ring = town.add_way(list(NOTCHED_SQUARE.exterior.coords))
    town.add_relation([("w", ring, "outer")], type="boundary", boundary="administrative", name="Westby")
    town.load(db, tmp_path)

    assert get_area_km2(db) == pytest.approx(8.5, rel=0.01)
    assert are_near_edge(db, town, (1500, 1950), (1500, 1850)) == [True, False]


@pytest.mark.parametrize("has_cut_road", [True, False])
def test_coverage_excludes_a_concavity_only_if_a_road_is_cut_there(db, tmp_path, has_cut_road):
    town = build_town(NOTCHED_SQUARE)
    if has_cut_road:
        town.add_way([(1100, 2500), (1500, 2500)], highway="primary")
    town.load(db, tmp_path)

    assert are_near_edge(db, town, (1200, 2500), (500, 2500)) == [has_cut_road, False]


@pytest.mark.parametrize("has_cut_road", [True, False])
def test_coverage_excludes_a_corner_of_the_header_box_only_if_a_road_is_cut_there(db, tmp_path, has_cut_road):
    town = build_town(SQUARE - shapely.box(2000, 2000, 3000, 3000))
    if has_cut_road:
        town.add_way([(1900, 2500), (2500, 2500)], highway="primary")
    load_with_header_box(db, town, tmp_path)

    assert are_near_edge(db, town, (2600, 2600), (150, 150), (50, 1500)) == [has_cut_road, False, True]


def test_is_near_edge_detects_a_notch_narrower_than_its_box(db, tmp_path):
    town = build_town(SQUARE)
    outline = SQUARE - shapely.box(1490, 1000, 1510, 3000)
    area_file = tmp_path / "area.geojson"
    area_file.write_text(shapely.to_geojson(shapely.Polygon(map(town.to_degrees, outline.exterior.coords))))
    town.load(db, tmp_path, area=str(area_file))

    assert are_near_edge(db, town, (1480, 2000), (1300, 2000)) == [True, False]


@pytest.mark.parametrize("spacing", [200, 1000])
def test_coverage_ignores_a_node_that_a_diff_moves_to_null_island(db, tmp_path, spacing):
    town = build_town(SQUARE, spacing=spacing)
    town.add_way([(100, 100), (150, 100), (200, 100)], highway="residential")
    town.load(db, tmp_path)
    expected_area = get_area_km2(db)
    node = f'<node id="{town.add_node((150, 100))}" version="2" lat="0" lon="0"/>'
    (tmp_path / "moved.osc").write_text(f'<osmChange version="0.6"><modify>{node}</modify></osmChange>')
    changes.load_files(db, [tmp_path / "moved.osc"])

    db.execute_script("core/measure_coverage")

    assert get_area_km2(db) == pytest.approx(expected_area, rel=0.02)
    town.load(db, tmp_path)
