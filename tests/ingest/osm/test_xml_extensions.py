"""Coordinates on ways, Overpass output and editors' files."""

import osmium
import pytest

from osmq.errors import OsmqError
from osmq.ingest.osm.load import load_map

BENCH = '<node id="99" lat="47.0005" lon="8.001"><tag k="amenity" v="bench"/></node>'
LOCATED_WAYS = """<node id="2" lat="47" lon="8.002"><tag k="barrier" v="gate"/></node>
    <way id="10"><bounds minlat="47" minlon="8" maxlat="47" maxlon="8.002"/>
        <nd ref="1" lat="47" lon="8"/><nd ref="2" lat="47" lon="8.002"/><tag k="highway" v="residential"/></way>
    <way id="11"><nd ref="2" lat="47" lon="8.002"/><nd ref="3" lat="47.002" lon="8.002"/><nd ref="4"/>
        <tag k="highway" v="residential"/></way>"""
EXTRACT = """<node id="1" version="1" lat="1" lon="1"/><node id="2" version="1" lat="1" lon="1.001"/>
    <node id="3" version="1" lat="1.001" lon="1"><tag k="amenity" v="bench"/></node>
    <way id="1" version="2"><nd ref="1"/><nd ref="2"/><tag k="highway" v="residential"/></way>
    <way id="2" version="1"><nd ref="1"/><nd ref="3"/><tag k="highway" v="residential"/></way>"""
JOSM_EDITS = """<node id="-1" action="modify" lat="1.002" lon="1"/>
    <node id="3" action="modify" version="1" lat="1.001" lon="1"/>
    <way id="-1" action="modify"><nd ref="-1"/><nd ref="1"/><tag k="highway" v="service"/></way>
    <way id="1" action="modify" version="2"><nd ref="1"/><nd ref="2"/><tag k="highway" v="road"/></way>
    <way id="2" action="delete" version="1"/>"""


def write_xml(path, body, generator="Overpass API"):
    path.write_text(f'<?xml version="1.0"?><osm version="0.6" generator="{generator}">{body}</osm>')
    return path


def get_road_values(db, column):
    return {row["way_id"]: row[column] for row in db.fetch_rows("osmq.roads")}


def test_load_map_reads_coordinates_on_ways(db, tmp_path):
    xml_path = write_xml(tmp_path / "geom.osm", BENCH + LOCATED_WAYS)
    pbf_path = tmp_path / "locations.osm.pbf"
    with osmium.SimpleWriter(osmium.io.File(str(pbf_path), "pbf,locations_on_ways=true")) as writer:
        osmium.apply(str(xml_path), writer)

    for path, area in ((xml_path, None), (pbf_path, None), (xml_path, "7,46,9,48")):
        load_map(db, [path], area)

        assert get_road_values(db, "length_m") == pytest.approx({10: 152, 11: 222}, abs=1)
        assert get_road_values(db, "clipped") == {10: False, 11: True}
        assert db.read_columns("osmq_data.points")["node_id"].tolist() == [2, 99]


def test_load_map_reads_overpass_geometry_without_node_ids(db, tmp_path):
    body = """<way id="10"><nd lat="47" lon="8"/><nd lat="47" lon="8.002"/><tag k="highway" v="service"/></way>
        <relation id="5">
            <member type="way" ref="10" role="outer"><nd lat="47" lon="8"/><nd lat="47" lon="8.002"/></member>
            <member type="way" ref="11" role="outer">
                <nd lat="47" lon="8.002"/><nd lat="47.001" lon="8"/><nd lat="47" lon="8"/></member>
            <tag k="type" v="multipolygon"/><tag k="building" v="yes"/></relation>"""

    load_map(db, [write_xml(tmp_path / "geom.osm", body)])

    assert get_road_values(db, "length_m") == pytest.approx({10: 152}, abs=1)
    assert [row["osm_id"] for row in db.fetch_rows("osmq.buildings")] == [5]


def test_load_map_refuses_overpass_output_without_geometry(db, tmp_path):
    causes = {
        '<way id="1"><center lat="47" lon="8"/><nd ref="1"/><nd ref="2"/></way>': "`out center`",
        '<way id="1"><nd ref="1"/><nd ref="2"/></way>': "ways but not their nodes",
        "<remark>timed out</remark>": "incomplete",
    }
    for body, cause in causes.items():
        with pytest.raises(OsmqError, match=cause):
            load_map(db, [write_xml(tmp_path / "query.osm", BENCH + body)])


def test_load_map_sorts_and_deduplicates_overpass_output(db, tmp_path):
    body = """<node id="2" lat="1" lon="1.001"><tag k="barrier" v="gate"/></node>
        <way id="9"><nd ref="2"/><nd ref="1"/><tag k="highway" v="track"/></way>
        <node id="2" lat="1" lon="1.001"/><node id="1" lat="1" lon="1"/><node id="3" lat="95" lon="1"/>"""

    summary = load_map(db, [write_xml(tmp_path / "query.osm", body)])

    assert get_road_values(db, "clipped") == {9: False}
    assert [row["tags"] for row in db.fetch_rows("osmq_data.points")] == [{"barrier": "gate"}]
    assert "1 node without a valid position" in summary[-1]


def test_load_map_omits_objects_that_an_editor_deleted(db, tmp_path):
    body = """<node id="-1" lat="1" lon="1"/><node id="-2" lat="1" lon="1.001"/><node id="1" lat="1.001" lon="1"/>
        <way id="-1" action="modify"><nd ref="-1"/><nd ref="-2"/><nd ref="1"/><tag k="highway" v="road"/></way>
        <way id="1" action="delete"><nd ref="-1"/><nd ref="1"/><tag k="highway" v="road"/></way>"""

    load_map(db, [write_xml(tmp_path / "edits.osm", body, "Vespucci/21")])

    assert get_road_values(db, "clipped") == {-1: False}


def test_load_map_applies_all_edits_of_a_josm_file_to_an_extract(db, tmp_path):
    paths = [
        write_xml(tmp_path / "extract.osm", EXTRACT, "osmium"),
        write_xml(tmp_path / "edits.osm", JOSM_EDITS, "JOSM"),
    ]

    for ordered_paths in (paths, paths[::-1]):
        load_map(db, ordered_paths)

        assert get_road_values(db, "highway") == {-1: "service", 1: "road"}
        assert db.fetch_rows("osmq.pois") == []


def test_load_map_refuses_conflicting_josm_edits(db, tmp_path):
    edits = write_xml(tmp_path / "edits.osm", JOSM_EDITS, "JOSM")
    newer_extract = write_xml(tmp_path / "extract.osm", EXTRACT.replace('version="2"', 'version="3"'), "osmium")
    other_edits = write_xml(tmp_path / "other.osm", '<node id="-1" action="modify" lat="2" lon="2"/>', "JOSM")

    with pytest.raises(OsmqError, match=r"edits version 2 of way 1, but extract\.osm has version 3"):
        load_map(db, [newer_extract, edits])
    with pytest.raises(OsmqError, match="both edit node -1"):
        load_map(db, [edits, other_edits])
