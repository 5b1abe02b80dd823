import json
from pathlib import Path

import pytest

from osmq.errors import OsmqError
from osmq.ingest.drafts import MAX_OBJECT_COUNT, read_drafts
from osmq.stages.tags.recommend import Recommender

EXAMPLE_PATH = Path(__file__).parents[3] / "docs" / "examples" / "drawn.osm"


def write_josm_file(path, tag_map, nodes, other_elements=""):
    def format_node(node_id, position, children=""):
        lon, lat = tag_map.to_degrees(position)
        return f"<node id='{node_id}' action='modify' lat='{lat:.9f}' lon='{lon:.9f}'>{children}</node>"

    body = "".join(format_node(*node) for node in nodes)
    path.write_text(
        f"<?xml version='1.0' encoding='UTF-8'?><osm version='0.6' generator='JOSM'>{body}{other_elements}</osm>",
        "utf-8",
    )
    return path


def format_way(way_id, node_ids, children="", action="modify"):
    refs = "".join(f"<nd ref='{node_id}'/>" for node_id in node_ids)
    return f"<way id='{way_id}' action='{action}'>{refs}{children}</way>"


def build_feature(geometry, coordinates, **properties):
    return {"type": "Feature", "properties": properties, "geometry": {"type": geometry, "coordinates": coordinates}}


def get_top_tags(rows):
    return {row["id"]: row["suggestions"][0]["tag"] if row["suggestions"] else None for row in rows}


def list_square_vertices(x, y):
    return [(x, y), (x + 10, y), (x + 10, y + 10), (x, y + 10)]


def test_recommend_tags_reads_josm_file(trained_db, tag_map, tmp_path, cli):
    street = tag_map.ways[1][0]
    nodes = [
        (-1, (130, 1_142), "<tag k='name' v='老药房'/>"),
        (-2, (50, 0), "<tag k='fixme' v='what?'/>"),
        *(
            (-10 - index, position)
            for index, position in enumerate(list_square_vertices(605, 3_315) + list_square_vertices(605, 2_215))
        ),
    ]
    ways = [
        format_way(-1, [-10, -11, -12, -13, -10]),
        format_way(-2, [-14, -15, -16, -17, -14], "<tag k='building' v='yes'/>"),
        format_way(-3, [-10, 999_999]),
        format_way(-4, [-10, -11], action="delete"),
        format_way(1, [*street[:3], -2, *street[3:]], "<tag k='highway' v='residential'/>"),
    ]
    result = cli(
        trained_db, "recommend", write_josm_file(tmp_path / "drawn.osm", tag_map, nodes, "".join(ways)), "--json"
    )
    assert get_top_tags(json.loads(result.out)) == {
        "node/-1": "amenity=pharmacy",
        "node/-2": "highway=crossing",
        "way/-1": "building=house",
        "way/-2": "building=apartments",
        "way/-3": None,
    }
    assert "Skipping way/-3" in result.err


def test_read_drafts_resolves_map_nodes_and_assembles_rings(trained_db, tag_map, tmp_path):
    nodes = [(-1, (0, -30)), *((-10 - index, position) for index, position in enumerate(list_square_vertices(0, 500)))]
    members = "".join(f"<member type='way' ref='{ref}' role='outer'/>" for ref in (-2, -3))
    other_elements = format_way(-1, [1, -1]) + format_way(-2, [-10, -11, -12]) + format_way(-3, [-12, -13, -10])
    other_elements += f"<relation id='-1'>{members}<tag k='type' v='multipolygon'/></relation>"
    line, area = read_drafts(trained_db, write_josm_file(tmp_path / "drawn.osm", tag_map, nodes, other_elements))
    assert line.geometry.geoms[0].coords[0] == pytest.approx(tag_map.to_degrees((0, 0)))
    assert (area.id, area.geometry.geom_type) == ("relation/-1", "Polygon")


def test_for_geojson_matches_for_file(trained_db, tag_map, tmp_path):
    street = tag_map.ways[1][0]
    other_elements = format_way(-1, [street[5], -2]) + format_way(1, [*street[:3], -1, *street[3:]])
    path = write_josm_file(
        tmp_path / "drawn.osm", tag_map, [(-1, (50, 0), "<tag k='fixme' v='?'/>"), (-2, (100, -30))], other_elements
    )
    features = [
        build_feature("Point", tag_map.to_degrees((50, 0))),
        build_feature("LineString", [tag_map.to_degrees((100, 0)), tag_map.to_degrees((100, -30))]),
    ]
    recommender = Recommender(trained_db)
    for file_row, geojson_row in zip(recommender.for_file(path), recommender.for_geojson(features), strict=True):
        assert file_row["suggestions"][0] == pytest.approx(geojson_row["suggestions"][0], abs=0.02)


def test_for_geojson_skips_invalid_features(trained_db, tag_map):
    features = [
        build_feature("Point", tag_map.to_degrees((130, 40)), NAME="Z Bakery", note=None, odd="a\0b"),
        build_feature("Point", [500_000, 5_000_000]),
        build_feature("LineString", [[10, 50]]),
        build_feature("Polygon", []),
        build_feature("MultiPoint", [[10, 50], [11, 50]]),
        {"type": "Feature", "geometry": None},
        7,
        build_feature("Point", [-170, -89.9]),
    ]
    rows = Recommender(trained_db).for_geojson({"type": "FeatureCollection", "features": features}, count=2)
    assert get_top_tags(rows)["feature/1"] == "shop=bakery"
    assert [len(row["suggestions"]) for row in rows] == [2, 0, 0, 0, 0, 0, 0, 2]
    assert all(bool(row["problem"]) != bool(row["suggestions"]) for row in rows)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.geojson", "{", "not valid JSON"),
        ("a.geojson", '{"type": "FeatureCollection", "features": []}', "no feature"),
        ("a.json", json.dumps([{"type": "Feature"}] * (MAX_OBJECT_COUNT + 1)), "limit"),
        ("a.json", '{"type": "Point", "coordinates": [1, 2], "crs": {"properties": {"name": "x"}}}', "system"),
        ("a.osm", "<osm version='0.6'><node id='1' lat='1' lon='1'/></osm>", "no new object"),
        ("a.txt", "x", "neither"),
    ],
    ids=range(6),
)
def test_read_drafts_rejects_invalid_files(trained_db, tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(OsmqError, match=message):
        read_drafts(trained_db, tmp_path / name)


def test_read_drafts_reads_documented_example(trained_db):
    assert [draft.problem for draft in read_drafts(trained_db, EXAMPLE_PATH)] == [None] * 4


def test_read_drafts_warns_outside_coverage(trained_db, tag_map, tmp_path, capfd):
    read_drafts(trained_db, write_josm_file(tmp_path / "here.osm", tag_map, [(-1, (130, 40))]))
    assert not capfd.readouterr().err
    read_drafts(trained_db, EXAMPLE_PATH)
    assert "without surroundings: 4 objects" in capfd.readouterr().err
