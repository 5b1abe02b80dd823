import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from osmq.errors import OsmqError
from osmq.ingest.geojson import Feature, parse_features, parse_json, read_features

POINT = {"type": "Point", "coordinates": [10, 50]}
FEATURE = {"type": "Feature", "id": 7, "properties": {"name": "Café"}, "geometry": POINT}
COLLECTION = {"type": "FeatureCollection", "features": [FEATURE]}


@pytest.mark.parametrize(
    "data",
    [
        json.dumps(COLLECTION).encode(),
        json.dumps(FEATURE, ensure_ascii=False).encode("utf-8-sig"),
        json.dumps([FEATURE], ensure_ascii=False).encode("utf-16"),
        gzip.compress(json.dumps([COLLECTION]).encode()),
        f"\x1e{json.dumps(FEATURE)}\n".encode(),
    ],
    ids=["collection", "feature", "list", "gzip", "sequence"],
)
def test_read_features_accepts_every_container(data):
    assert read_features(data, "a.geojson") == [Feature(7, {"name": "Café"}, POINT)]


def test_parse_features_wraps_bare_geometry():
    assert parse_features(POINT, "a") == [Feature(None, {}, POINT)]


def test_parse_features_keeps_malformed_members_without_geometry():
    features = parse_features({"features": [3, {"geometry": None, "properties": []}]}, "a")

    assert [(feature.properties, feature.to_shapely()) for feature in features] == [({}, None)] * 2


@pytest.mark.parametrize(
    ("crs_name", "expected_crs"),
    [("urn:ogc:def:crs:OGC:1.3:CRS84", None), ("EPSG:4326", None), ("EPSG:25832", "EPSG:25832")],
)
def test_parse_features_reports_crs_other_than_wgs84(crs_name, expected_crs):
    [feature] = parse_features(COLLECTION | {"crs": {"type": "name", "properties": {"name": crs_name}}}, "a")

    assert feature.crs == expected_crs


@pytest.mark.parametrize("document", [3, [], {"a": 1}])
def test_parse_features_rejects_other_json(document):
    with pytest.raises(OsmqError, match=r"a\.json is not GeoJSON"):
        parse_features(document, "a.json")


def test_to_shapely_drops_elevations_and_times():
    [feature] = parse_features({"type": "LineString", "coordinates": [[1, 2], [3, 4, 5], [6, 7, 8, 9]]}, "a")

    assert feature.to_shapely().wkt == "LINESTRING (1 2, 3 4, 6 7)"


def test_parse_json_reads_one_document_per_line():
    assert parse_json('{"a": 1}\n\n{"a": 2}\n', "a") == [{"a": 1}, {"a": 2}]


def test_parse_json_names_line_of_syntax_error():
    with pytest.raises(OsmqError, match=r"a\.json is not valid JSON.*line 2"):
        parse_json('{"a":\n]', "a.json")


@given(st.lists(st.sampled_from(["\ud83d", "\ude00", "😀", "\\", "ud83d", "a"])).map("".join))
def test_parse_json_replaces_only_lone_surrogates(text):
    expected_text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    assert parse_json(json.dumps(text), "a") == expected_text
