"""Each format, read back as its users' programs read it."""

import csv
import json
import sqlite3
from contextlib import closing

import pyogrio
import pytest
import shapely
from pyarrow import parquet

from osmq.db import Database, admin
from tests.publishing_fixtures import MARKUP_NAME, build_edit

FILE_NAMES = ("findings.csv", "findings.GeoJSON", "findings.parquet", "findings.gpkg")
REPORT_TEXT_COLUMNS = ("title", "description", "location", "category", "reasons")


def read_rows(path, layer="findings"):
    if path.suffix == ".parquet":
        return parquet.read_table(path).to_pylist()
    if path.suffix == ".csv":
        return list(csv.DictReader(path.read_text("utf-8").splitlines()))
    return pyogrio.read_arrow(path, layer if path.suffix == ".gpkg" else None)[1].to_pylist()


@pytest.fixture
def export_file(cli, tmp_path):
    def run_export(db, file_name, *options):
        result = cli(db, "export", tmp_path / file_name, *options)
        assert result.status == 0, result.err
        return tmp_path / file_name

    return run_export


@pytest.mark.parametrize("file_name", FILE_NAMES)
def test_export_writes_filtered_findings_by_priority_with_edits(sample, export_file, file_name):
    sample.db.call_function("osmq.review_with_value", [sample.ids[20]], "footway")

    rows = read_rows(export_file(sample.db, file_name, "--kind", "road_class", "--status", "all"))

    assert [int(row["finding_id"]) for row in rows] == [sample.ids[10], sample.ids[20]]
    assert json.loads(rows[1]["edits"]) == [build_edit(20, "highway", "service", "footway")]
    assert "© OpenStreetMap contributors" in rows[0]["attribution"]


def test_export_writes_object_version_and_data_date(examples_db, export_file):
    row = read_rows(export_file(examples_db, "findings.parquet", "--kind", "road_class"))[0]

    assert row["osm_version"] == examples_db.fetch_row("osmq.roads", way_id=row["osm_id"])["version"]
    assert row["data_date"].date().isoformat() == "2019-04-21"


@pytest.mark.parametrize("file_name", [*FILE_NAMES, "tasks.maproulette"])
def test_export_omits_private_finding(sample, cli, tmp_path, file_name):
    sample.update_finding(10, "is_private", True)
    path = tmp_path / file_name

    result = cli(sample.db, "export", path)

    assert "Left out 1 private finding" in result.err
    content = path.read_text("utf-8") if path.suffix == ".maproulette" else str(read_rows(path))
    assert "High Street" not in content and "Hall" in content


def test_write_geoparquet_names_geometry_column(sample, export_file):
    table = parquet.read_table(export_file(sample.db, "findings.parquet"))

    column = json.loads(table.schema.metadata[b"geo"])["primary_column"]
    assert shapely.from_wkb(table[column][0].as_py()).length > 0


def test_write_geopackage_has_styled_layers_with_what_analysts_read(examples_db, export_file):
    path = export_file(examples_db, "all.gpkg")

    layers = set(pyogrio.list_layers(path)[:, 0]) - {"layer_styles"}
    assert {"findings", "finding_lines", "roads", "road_trust", "street_persons"} <= layers
    assert not layers & {"trace_slices", "trace_matches"}
    assert min(row["rides"] for row in read_rows(path, "way_usage")) == 3
    with closing(sqlite3.connect(path)) as package:
        assert {name for (name,) in package.execute("SELECT f_table_name FROM layer_styles")} == layers
    with Database(admin.get_role_url(examples_db, "analyst")) as analyst:
        for layer in layers - {"findings", "finding_lines", "finding_areas"}:
            info = pyogrio.read_info(path, layer)
            assert info["features"] == len(analyst.fetch_rows(f"osmq.{layer}")), layer
            assert not {"uid", "reviewer"} & set(info["fields"])
    assert not any(row[column] for row in read_rows(path, "report_credibility") for column in REPORT_TEXT_COLUMNS)


def test_write_geopackage_limits_other_layers_to_place(examples_db, export_file):
    path = export_file(examples_db, "part.gpkg", "--place", "24.94,60.165,24.945,60.168")

    assert 0 < pyogrio.read_info(path, "roads")["features"] < len(examples_db.fetch_rows("osmq.roads")) / 2


def test_write_geopackage_with_reports_has_text_of_published_posts_only(db, cli, export_file, tmp_path):
    (tmp_path / "posts.csv").write_text(
        "Post ID,Post Status,Title,Description,lat,lon\n"
        "1,published,Bridge closed,The river has flooded the bridge,50.0,10.0\n"
        "2,draft,Shelter,A family is hiding in the school,50.1,10.1\n"
    )
    assert cli(db, "ingest", "reports", tmp_path / "posts.csv").status == 0

    rows = read_rows(export_file(db, "all.gpkg", "--reports"), "report_credibility")

    assert [(row["source_id"], row["title"]) for row in rows] == [("1", "Bridge closed")]


def test_write_geopackage_keeps_outline_of_area(sample, export_file):
    [row] = read_rows(export_file(sample.db, "findings.gpkg"), "finding_areas")

    expected_bounds = (*sample.map.to_degrees((1500, 0)), *sample.map.to_degrees((1550, 50)))
    assert shapely.from_wkb(row["geom"]).bounds == pytest.approx(expected_bounds)


@pytest.mark.parametrize(("file_name", "expected_prefix"), [("findings.csv", "'"), ("findings.gpkg", "")])
def test_export_escapes_formula_only_in_csv(sample, export_file, file_name, expected_prefix):
    assert read_rows(export_file(sample.db, file_name))[1]["name"] == expected_prefix + MARKUP_NAME


def test_export_writes_empty_files_for_empty_database(db, export_file):
    assert [read_rows(export_file(db, file_name)) for file_name in FILE_NAMES] == [[]] * len(FILE_NAMES)
    assert export_file(db, "tasks.maproulette").read_bytes() == b""
    assert export_file(db, "project.qgz").exists()


def test_replace_atomically_keeps_old_file_after_error(session_sample, cli, tmp_path):
    path = tmp_path / "findings.gpkg"
    path.write_text("earlier")

    assert cli(session_sample.db, "export", path, "--kind", "nonsense").status == 2
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "earlier")


@pytest.mark.parametrize(
    ("file_name", "options", "expected_text"),
    [
        ("open.gpkg", (), "open in another program"),
        ("findings.shp", (), ".gpkg"),
        ("missing/findings.csv", (), "does not exist"),
        ("findings.csv", ("--reports",), "GeoPackage"),
        ("findings.csv", ("--tag-fixes",), "tasks.maproulette"),
    ],
)
def test_export_explains_invalid_arguments(session_sample, cli, tmp_path, file_name, options, expected_text):
    (tmp_path / "open.gpkg-wal").touch()

    assert expected_text in cli(session_sample.db, "export", tmp_path / file_name, *options).err
