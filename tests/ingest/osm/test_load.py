import json

import psycopg
import pytest
import shapely

from osmq.errors import OsmqError
from osmq.ingest.osm import file as osm_file
from osmq.ingest.osm.load import load_map
from tests.maps import HELSINKI, MapBuilder

TABLES = ("nodes", "points", "ways", "relations", "relation_members")


def dump_tables(db):
    return {table: sorted(map(repr, db.fetch_rows(f"osmq_data.{table}"))) for table in TABLES}


def build_village(lon=10.0, lat=50.0):
    builder = MapBuilder(lon, lat)
    builder.add_way([(0, 0), (100, 0), (2000, 0)], highway="primary", name="Hauptstraße")
    builder.add_way([(100, 0), (100, 200)], highway="residential")
    builder.add_way([(2000, 0), (2000, 300)], highway="service")
    builder.add_box((20, 20), (10, 10), building="house")
    builder.add_node((50, 50), amenity="cafe", name="Café")
    west, east = [(-50, 300), (-50, -50), (500, -50)], [(500, -50), (500, 300), (-50, 300)]
    builder.add_relation(
        [("w", builder.add_way(half), "outer") for half in (west, east)],
        type="boundary",
        boundary="administrative",
        name="Westby",
    )
    return builder


def test_load_map_gives_the_same_rows_for_every_format(db, tmp_path):
    build_village().load(db, tmp_path)
    expected = dump_tables(db)
    for name in ("a.osm", "a.osm.gz", "a.osm.bz2"):
        load_map(db, [build_village().write(tmp_path / name).rename(tmp_path / name.upper())])
        assert dump_tables(db) == expected
    assert db.fetch_row("osmq.roads", way_id=1)["length_m"] == pytest.approx(2000, rel=0.005)
    assert [(row["category"], row["name"]) for row in db.fetch_rows("osmq.pois")] == [("amenity=cafe", "Café")]
    assert [row["building"] for row in db.fetch_rows("osmq.buildings")] == ["house"]
    assert [row["name"] for row in db.fetch_rows("osmq.places")] == ["Westby"]
    assert sorted(row["ways_of_node"] for row in db.fetch_rows("osmq.ways_of_node", [2])) == [1, 2]


def test_load_map_marks_and_counts_geometry_issues(db, tmp_path):
    builder = MapBuilder()
    gap_id = builder.add_way([(0, 0), (100, 0), (200, 0), (300, 0), (400, 0)], highway="primary")
    stub_id = builder.add_way([(0, 0), (0, 900)], highway="primary")
    bow_tie_id = builder.add_way([(0, 10), (10, 20), (10, 10), (0, 20), (0, 10)], building="yes")
    point_id = builder.add_way([(0, 50), (0, 50.0001)], highway="primary")
    loop_id = builder.add_box((0, 100), (50, 50), highway="service", amenity="parking")
    square_id = builder.add_box((0, 200), (50, 50), highway="service", area="yes")
    builder.add_relation([("w", gap_id, "outer")], type="multipolygon", landuse="forest")
    inner = builder.add_box((10, 210), (10, 10))
    builder.add_relation([("w", square_id, "outer"), ("w", inner, "inner")], type="multipolygon", building="yes")
    missing_node_id = builder.add_node((0, 900))
    del builder.nodes[builder.add_node((200, 0))], builder.nodes[missing_node_id]

    summary = builder.load(db, tmp_path)[-1]
    ways = {row["way_id"]: row for row in db.fetch_rows("osmq_data.ways")}
    assert [ways[way]["flaw"] for way in (gap_id, stub_id, bow_tie_id, point_id)] == [
        "clipped",
        "clipped",
        "repaired",
        "no_length",
    ]
    assert len(ways[gap_id]["node_ids"]) == 5
    assert db.fetch_row("osmq.roads", way_id=gap_id)["length_m"] == pytest.approx(200, rel=0.005)
    assert {row["way_id"] for row in db.fetch_rows("osmq.roads")} == {gap_id, loop_id}
    assert shapely.from_wkb(ways[bow_tie_id]["area"]).is_valid
    assert len(shapely.from_wkb(db.fetch_row("osmq.buildings", osm_type="relation")["geom"]).geoms[0].interiors) == 1
    assert db.fetch_rows("osmq.ways_of_node", [missing_node_id]) == [{"ways_of_node": stub_id}]
    for expected_text in ("2 ways clipped", "1 invalid polygon", "1 way without length", "1 multipolygon incomplete"):
        assert expected_text in summary


def test_load_map_merges_files_by_highest_version(db, tmp_path):
    def write_file(name, version, highway, nodes):
        body = "".join(f'<node id="{node}" version="1" lat="1" lon="1.00{node}"/>' for node in nodes)
        body += f'<way id="5" version="{version}"><nd ref="1"/><nd ref="3"/><tag k="highway" v="{highway}"/></way>'
        (tmp_path / name).write_text(f'<osm version="0.6">{body}</osm>')
        return tmp_path / name

    load_map(db, [write_file("new.osm", 2, "primary", [2, 3]), write_file("old.osm", 1, "service", [1, 2])])
    assert [(row["highway"], row["clipped"]) for row in db.fetch_rows("osmq.roads")] == [("primary", False)]
    assert len(db.fetch_rows("osmq_data.nodes")) == 3


def test_load_map_reload_in_small_batches_equals_a_first_load(db, monkeypatch):
    load_map(db, [HELSINKI])
    expected = dump_tables(db)
    db.connection.execute(
        """UPDATE osmq_data.map SET fingerprint = NULL; DELETE FROM osmq_data.nodes WHERE node_id % 7 = 0;
        UPDATE osmq_data.ways SET tags = '{}' WHERE way_id % 5 = 0;
        INSERT INTO osmq_data.points VALUES (1, '{}', 'POINT(0 0)')"""
    )
    monkeypatch.setattr(osm_file, "_CHUNK_BYTES", 200_000)
    load_map(db, [HELSINKI, HELSINKI.parent / ".." / "examples" / HELSINKI.name])
    assert dump_tables(db) == expected


@pytest.mark.parametrize("is_first", [True, False])
def test_load_map_changes_nothing_for_an_invalid_file(db, tmp_path, is_first):
    if not is_first:
        build_village().load(db, tmp_path)
    expected = (
        dump_tables(db),
        db.fetch_rows("osmq.coverage"),
        sorted(map(repr, db.fetch_rows("pg_catalog.pg_indexes", schemaname="osmq_data"))),
    )
    invalid_files = {
        "cut.osm.pbf": (HELSINKI.read_bytes()[:-5000], "truncated"),
        "empty.osm.pbf": (b"", "is empty"),
        "page.osm.pbf": (b"<html>404</html>", "not OSM data"),
        "page.osm": (b"<html>404</html>", "not OSM data"),
        "plain.osm.gz": (b"\x1f\x8b broken", "not OSM data"),
        "notes.txt": (b"hello", "not an OSM file"),
        "nothing.osm": (b'<osm version="0.6"/>', "no OSM objects"),
        "bare.osm": (b'<osm version="0.6"><way id="1"><nd ref="1"/></way></osm>', "not their nodes"),
        "diff.osm": (b'<osmChange version="0.6"><create/></osmChange>', "change file"),
    }
    for name, (content, cause) in invalid_files.items():
        (tmp_path / name).write_bytes(content)
        with pytest.raises(OsmqError, match=f"{name}.*{cause}"):
            load_map(db, [tmp_path / name])
    assert (
        dump_tables(db),
        db.fetch_rows("osmq.coverage"),
        sorted(map(repr, db.fetch_rows("pg_catalog.pg_indexes", schemaname="osmq_data"))),
    ) == expected


def test_load_map_requires_replace_for_another_region(db, tmp_path):
    build_village().load(db, tmp_path)
    expected = dump_tables(db)
    with pytest.raises(OsmqError, match=r"another region.*--db.*--replace"):
        build_village(lon=20).load(db, tmp_path)
    assert dump_tables(db) == expected
    build_village(lon=20).load(db, tmp_path, replace=True)
    assert shapely.from_wkb(db.fetch_row("osmq.pois")["geom"]).x > 20


def test_load_map_skips_an_unchanged_file(db, tmp_path):
    build_village().load(db, tmp_path)
    expected = db.fetch_rows("osmq.revisions")
    build_village().load(db, tmp_path)
    assert db.fetch_rows("osmq.revisions") == expected


def test_coverage_hides_file_names_from_analysts(db, tmp_path):
    build_village().load(db, tmp_path)
    db.copy_rows("osmq_data.watched", {"input": ["/home/ada/rides"]})
    assert db.fetch_row("osmq.coverage")["sources"] == ["map.osm.pbf"]

    db.call_function("pg_catalog.set_config", "role", db.call_function("osmq_internal.get_role_name", "analyst"), False)

    assert (db.fetch_row("osmq.coverage")["sources"], db.fetch_rows("osmq.watched")) == ([], [])


def test_load_map_is_not_blocked_by_a_reader(db, tmp_path):
    with psycopg.connect(db.url) as reader:
        reader.execute("TABLE osmq.roads")
        builder = build_village()
        builder.load(db, tmp_path)
        del builder.ways[2]
        builder.load(db, tmp_path)
        assert reader.execute("SELECT count(*) FROM osmq.roads").fetchone() == (2,)


def test_load_map_accepts_an_area_as_box_file_or_name(db, tmp_path):
    builder = build_village()
    (west, south), (east, north) = builder.to_degrees((-60, -60)), builder.to_degrees((510, 310))
    box = shapely.box(west, south, east, north)
    (tmp_path / "a.geojson").write_text(shapely.to_geojson(box))
    ring = "".join(f"  {x:E}   {y:E}\r\n" for x, y in box.exterior.coords)
    (tmp_path / "a.poly").write_text(f"title\r\n1\r\n{ring}END\r\nEND\r\n")
    [row] = db.connection.execute(
        "SELECT st_asgeojson(st_transform(st_setsrid(%s::geometry, 4326), 3857))", [box.wkb_hex]
    )
    (tmp_path / "mercator.geojson").write_text(json.dumps(json.loads(row["st_asgeojson"])))

    files = [str(tmp_path / name) for name in ("a.geojson", "a.poly", "mercator.geojson")]
    for area in (f"{west}, {south}, {east}, {north}", *files, "WESTBY", "relation/1"):
        builder.load(db, tmp_path, area=area)
        assert {row["way_id"]: row["clipped"] for row in db.fetch_rows("osmq.roads")} == {1: False, 2: False}
    builder.add_way([(2000, 0), (3000, 0)], highway="service")
    builder.load(db, tmp_path)
    assert len(db.fetch_rows("osmq.roads")) == 2
    assert not db.call_function("osmq.is_covered", "SRID=4326;POINT({} {})".format(*builder.to_degrees((1000, 0))))
    for area, cause in [("Eastby", "no boundary named"), ("1,2,3", "west,south"), ("1,1,2,2", "no OSM objects inside")]:
        with pytest.raises(OsmqError, match=cause):
            builder.load(db, tmp_path, area=area)
