import json

import pytest

from osmq.errors import OsmqError
from osmq.ingest.inputs import list_input_files, resolve_input_path

EXTRACT_PATH = "/europe/isle-of-man-latest.osm.pbf"


@pytest.fixture
def geofabrik_server(stub_server, tmp_path, monkeypatch):
    monkeypatch.setenv("OSMQ_HOME", str(tmp_path))
    monkeypatch.setenv("OSMQ_GEOFABRIK_INDEX", f"{stub_server.url}/index.json")
    regions = [
        {"id": "isle-of-man", "name": "Isle of Man", "urls": {"pbf": stub_server.url + EXTRACT_PATH}},
        {"id": "georgia", "name": "Georgia", "urls": {"pbf": f"{stub_server.url}/europe/georgia-latest.osm.pbf"}},
        {"id": "us/georgia", "name": "Georgia", "urls": {"pbf": f"{stub_server.url}/us/georgia-latest.osm.pbf"}},
        {"id": "without-files"},
    ]
    stub_server.files["/index.json"] = json.dumps({"features": [{"properties": region} for region in regions]}).encode()
    stub_server.files[EXTRACT_PATH] = b"extract"
    return stub_server


@pytest.mark.parametrize("region", ["Isle of Man", "isle-of-man", "europe/isle-of-man"])
def test_resolve_input_path_downloads_region(geofabrik_server, region):
    assert resolve_input_path(region, may_be_region=True).read_bytes() == b"extract"


def test_resolve_input_path_downloads_url(geofabrik_server):
    assert resolve_input_path(geofabrik_server.url + EXTRACT_PATH).read_bytes() == b"extract"


@pytest.mark.parametrize(
    ("argument", "message"),
    [("georgia", "europe/georgia, us/georgia"), ("isle-of-mann", "Similar: isle-of-man"), ("x.osm.pbf", "not exist")],
)
def test_resolve_input_path_rejects_ambiguous_or_unknown_name(geofabrik_server, argument, message):
    with pytest.raises(OsmqError, match=message):
        resolve_input_path(argument, may_be_region=True)


def test_list_input_files_skips_hidden_files(tmp_path):
    for name in ("a.osc", "._a.osc", ".trash/b.osc", "day/c.osc"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text('<osmChange version="0.6"></osmChange>')

    assert [file.name for file in list_input_files(tmp_path, "changes")] == ["a.osc", "c.osc"]
