from contextlib import closing, suppress

import orjson
import osmium
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from osmq.errors import OsmqError
from osmq.ingest.osm.file import RetryReadError
from osmq.ingest.osm.geometry import NodePositions
from osmq.ingest.osm.load import load_map
from osmq.ingest.osm.rows import MapRowBuilder
from osmq.ingest.osm.source import Source
from tests.maps import MapBuilder


@pytest.mark.parametrize("suffix", ["osm.pbf", "osm", "osm.gz", "osm.bz2"])
@settings(max_examples=12)
@given(
    relative_offset=st.floats(0, 1),
    patch=st.none() | st.binary(min_size=1, max_size=3) | st.sampled_from([b"9", b"-", b"e9"]),
)
def test_source_reads_or_rejects_a_corrupted_file(tmp_path_factory, suffix, relative_offset, patch):
    builder = MapBuilder()
    builder.add_relation(
        [("w", builder.add_box((0, 0), (9, 9), building="yes", name="Ö"), "outer")], type="multipolygon"
    )
    path = builder.write(tmp_path_factory.getbasetemp() / f"mangled.{suffix}")
    content = path.read_bytes()
    offset = int(relative_offset * len(content))
    path.write_bytes(content[:offset] + (patch + content[offset + len(patch) :] if patch else b""))
    with suppress(OsmqError, RetryReadError), closing(NodePositions()) as positions:
        row_builder = MapRowBuilder(positions)
        for batch in Source([path]).iter_current_objects():
            for _, columns in row_builder.build_rows(batch):
                assert all(isinstance(orjson.loads(tags.as_py()), dict) for tags in columns.get("tags", ()))


@pytest.mark.parametrize("invalid_bytes", [b"\xff\xfe", b"\xc3x", b"a\xe4"])
def test_load_map_drops_only_the_tags_of_an_object_with_invalid_utf8(db, tmp_path, invalid_bytes):
    builder = MapBuilder()
    builder.add_way([(0, 0), (100, 0)], highway="primary", name="Ö\x7f\x01")
    builder.add_node((0, 0), name="QZ")
    path = tmp_path / "invalid.osm.pbf"
    with osmium.SimpleWriter(osmium.io.File(str(path), "pbf,pbf_compression=none")) as writer:
        osmium.apply(str(builder.write(tmp_path / "content.osm.pbf")), writer)
    path.write_bytes(path.read_bytes().replace(b"QZ", invalid_bytes))
    assert "1 object with invalid UTF-8" in load_map(db, [path])[-1]
    assert [(row["name"], row["clipped"]) for row in db.fetch_rows("osmq.roads")] == [("Ö\x7f\x01", False)]
