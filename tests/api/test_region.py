import subprocess
import sys
from pathlib import Path

import geopandas
import nbformat
import pyarrow as pa
import pytest
import shapely
from nbclient import NotebookClient
from pyarrow import parquet

import osmq
from osmq.exports.views import build_nested_array
from osmq.stages.checks.definitions import add_check
from tests.maps import MapBuilder

NOTEBOOK_PATH = Path(__file__).parents[2] / "docs" / "examples" / "analysis.ipynb"
AWKWARD_NAME = 'A "quoted",\nname'


@pytest.fixture(scope="module")
def map_db(database_factory):
    with database_factory() as db:
        yield db


@pytest.fixture(scope="module")
def region(map_db, tmp_path_factory):
    builder = MapBuilder()
    builder.add_way([(0, 0), (100, 0), (150, 0), (200, 0)], id=1, highway="residential", oneway="-1", name=AWKWARD_NAME)
    builder.add_way([(100, 0), (100, 50)], id=2, highway="cycleway")
    builder.add_relation([("w", 2, "")], type="route")
    with osmq.connect(map_db.url) as region:
        region.load(builder.write(tmp_path_factory.mktemp("map") / "map.osm.pbf"))
        add_check(map_db, "mine", "SELECT 'way' AS osm_type, way_id AS osm_id, 'Reason' AS reason, 2 AS n FROM roads")
        yield region


def test_import_loads_no_other_module():
    code = "import sys, osmq; print([name for name in sys.modules if name.startswith(('osmq.', 'psycopg'))])"

    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_read_view_returns_tags_and_geometry(region):
    [road] = region.read_view("roads").to_crs(32632).itertuples()

    assert (road.name, road.tags["oneway"], round(road.geometry.length)) == (AWKWARD_NAME, "-1", 200)


def test_read_view_reads_every_view(region, map_db):
    for row in map_db.fetch_rows("pg_catalog.pg_views", schemaname="osmq"):
        assert len(region.read_view(row["viewname"])) == len(map_db.fetch_rows(f"osmq.{row['viewname']}"))


def test_read_view_selects_area_and_columns(region):
    frame = region.read_view("objects", columns=["osm_id"], area=shapely.box(10.002, 49.9, 11, 51))

    assert frame.to_dict("list") == {"osm_id": [1]}


def test_read_view_rejects_unknown_view(region):
    with pytest.raises(osmq.OsmqError, match=r"no view osmq_data\.ways"):
        region.read_view("osmq_data.ways")


def test_review_changes_status(region):
    region.review(region.get_findings(kind="mine")["finding_id"], "dismissed", reviewer="kim")

    assert region.get_findings().empty
    assert region.get_findings(status="dismissed")["osm_id"].tolist() == [1]


def test_to_networkx_splits_at_junctions_and_obeys_oneway(region):
    edges = [
        (start, end, round(length_m, -1)) for start, end, length_m in region.to_networkx("bike").edges(data="length")
    ]

    assert sorted(edges) == [(2, 1, 100), (2, 5, 50), (4, 2, 100), (5, 2, 50)]


def test_export_view_writes_nested_columns(cli, region, map_db, tmp_path):
    for view in ("findings", "objects"):
        assert cli(map_db, "export", tmp_path / f"{view}.parquet", "--view", view).status == 0

    [finding] = parquet.read_table(tmp_path / "findings.parquet").to_pylist()
    assert (finding["members"], finding["evidence"]) == (["way/1"], {"n": 2})
    assert pa.types.is_map(parquet.read_schema(tmp_path / "objects.parquet").field("tags").type)
    assert geopandas.read_parquet(tmp_path / "objects.parquet").geometry.isna().sum() == 1


def test_export_view_rejects_private_view(cli, map_db, tmp_path):
    assert "not exported" in cli(map_db, "export", tmp_path / "slices.parquet", "--view", "trace_slices").err


def test_build_nested_array_turns_conflicting_values_into_text():
    array = build_nested_array([{"a": 1, "b": [{}]}, None, {"a": [2]}])

    assert array.to_pylist() == [{"a": "1", "b": [[]]}, None, {"a": "[2]", "b": None}]


def test_notebook_runs(db, monkeypatch):
    monkeypatch.setenv("OSMQ_DB", db.url)
    notebook = nbformat.read(NOTEBOOK_PATH, as_version=4)

    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": NOTEBOOK_PATH.parent}}).execute()

    assert float(notebook.cells[-2].outputs[0].data["text/plain"]) > 0
