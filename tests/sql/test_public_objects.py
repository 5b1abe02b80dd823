"""osmq.objects, osmq.paths and the analysts' schema."""

import pytest

from osmq.db import Database, admin
from osmq.db.upgrade import upgrade_schema
from tests.maps import MapBuilder


@pytest.fixture(scope="module")
def map_db(database_factory, tmp_path_factory):
    builder = MapBuilder()
    builder.add_node((0, 0), amenity="cafe")
    builder.add_way([(0, 0), (100, 0)], id=1, highway="residential")
    builder.add_way([(100, 0), (100, 50)], id=2, highway="cycleway", oneway="yes")
    builder.add_way([(0, 200), (100, 200)], id=3)
    builder.add_box((20, 20), (10, 10), building="yes")
    builder.add_relation([("w", 2, "")], type="route", route="bicycle")
    with database_factory() as db:
        builder.load(db, tmp_path_factory.mktemp("map"))
        yield db


def test_objects_lists_each_tagged_object_once(map_db):
    rows = map_db.connection.execute("SELECT osm_type, osm_id, st_dimension(geom) FROM osmq.objects ORDER BY 1, 2")

    assert [tuple(row.values()) for row in rows] == [
        ("node", 1, 0), ("relation", 1, None), ("way", 1, 1), ("way", 2, 1), ("way", 4, 2)
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("condition", "index_names"),
    [
        ("tags ? 'amenity'", {"points_tags", "ways_tags", "relations_tags"}),
        ("geom && st_point(10, 50, 4326)", {"points_geom", "ways_line", "ways_area", "relations_area"}),
    ],
)
def test_objects_uses_indexes(map_db, condition, index_names):
    with map_db.transaction():
        map_db.connection.execute("SET LOCAL enable_seqscan = off")
        plan = str(map_db.connection.execute(f"EXPLAIN SELECT osm_id FROM osmq.objects WHERE {condition}").fetchall())

    assert {name for name in index_names if name in plan} == index_names


def test_paths_has_cycleway_with_columns_of_roads(map_db):
    [path] = map_db.fetch_rows("osmq.paths")

    assert (path["way_id"], path["oneway"], round(path["length_m"])) == (2, 1, 50)
    assert list(path) == list(map_db.fetch_row("osmq.roads"))


def test_upgrade_schema_keeps_analysts_view(map_db):
    with Database(admin.get_role_url(map_db, "analyst")) as analyst_db:
        analyst_db.connection.execute(
            "CREATE VIEW osmq_analysis.cafes AS SELECT * FROM osmq.objects WHERE tags ? 'amenity'"
        )

        upgrade_schema(map_db)

        assert analyst_db.fetch_row("osmq_analysis.cafes")["tags"] == {"amenity": "cafe"}
