"""A reader either returns a valid result for a damaged file or raises OsmqError."""

import gzip
import json
from contextlib import suppress
from pathlib import Path

import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from osmq.errors import OsmqError
from osmq.ingest.area import read_area
from osmq.ingest.drafts import parse_geojson_drafts, read_drafts
from osmq.ingest.labels import read_labels
from osmq.ingest.osm.file import OsmFile
from osmq.ingest.osm.source import read_change_file

RING = [[10.1, 50.1], [10.2, 50.1], [10.2, 50.2], [10.1, 50.1]]
FEATURE = {"type": "Feature", "properties": {"name": "Ö"}, "geometry": {"type": "Polygon", "coordinates": [RING]}}
GEOJSON = json.dumps({"type": "FeatureCollection", "features": [FEATURE]}).encode()
POLY = b"title\n1\n10.1 50.1\n10.4 50.1\n10.4 50.4\n10.1 50.4\nEND\n!2\n10.2 50.2\n10.3 50.2\n10.3 50.3\nEND\nEND\n"
LABELS = b'id;label;text\r\n1;ok;"a;b"\r\n2;gps;\r\n'
DIFF = (
    b'<osmChange version="0.6"><modify><node id="1" version="2" timestamp="2020-01-01T00:00:00Z" lat="1" lon="2"/>'
    b'<way id="1" version="2"><nd ref="1"/><tag k="a" v="b"/></way></modify></osmChange>'
)
DRAFTS = (Path(__file__).parents[2] / "docs" / "examples" / "drawn.osm").read_bytes()
WORLD = shapely.box(-180, -90, 180, 90)
NOISE = st.binary(max_size=4) | st.sampled_from([b"9", b"-", b"e99", b"nan", b"\n", b'"', b"null", b"[]"])


def is_valid_area(db, path):
    outline = read_area(db, str(path))
    return outline.is_valid and outline.area > 0 and WORLD.covers(outline)


def is_valid_draft_file(db, path):
    return all(bool(draft.problem) != bool(draft.geometry) for draft in read_drafts(db, path))


def is_valid_label_file(_, path):
    return all(read_labels(path).values())


def is_valid_change_file(_, path):
    return all(len(batch.ids) == len(batch.objects) for batch in read_change_file(OsmFile(path)))


@pytest.fixture(scope="module")
def empty_db(database_factory):
    with database_factory() as db:
        yield db


@pytest.mark.filterwarnings("ignore::RuntimeWarning:pyogrio")
@pytest.mark.parametrize(
    ("name", "content", "is_valid"),
    [
        ("area.poly", POLY, is_valid_area),
        ("area.geojson", GEOJSON, is_valid_area),
        ("drawn.geojson", GEOJSON, is_valid_draft_file),
        ("drawn.osm", DRAFTS, is_valid_draft_file),
        ("labels.csv", LABELS, is_valid_label_file),
        ("labels.csv.gz", gzip.compress(LABELS, mtime=0), is_valid_label_file),
        ("diff.osc", DIFF, is_valid_change_file),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_reader_raises_only_osmq_error_for_damaged_file(empty_db, tmp_path, name, content, is_valid):
    path = tmp_path / name
    path.write_bytes(content)
    assert is_valid(empty_db, path)

    @given(st.sampled_from(range(len(content))), st.sampled_from([0, 1, 2, 6, len(content)]), NOISE)
    def check_damaged_file(offset, deleted_count, noise):
        path.write_bytes(content[:offset] + noise + content[offset + deleted_count :])
        with suppress(OsmqError):
            assert is_valid(empty_db, path)

    check_damaged_file()


def test_parse_geojson_drafts_converts_gis_values_to_tag_values(empty_db):
    properties = {"building:levels": 4.0, "height": 10.5, "lit": True, "covered": False, "ref": "4.0"}
    [draft] = parse_geojson_drafts(empty_db, FEATURE | {"properties": properties})
    assert draft.tags == {"building:levels": "4", "height": "10.5", "lit": "yes", "covered": "no", "ref": "4.0"}
