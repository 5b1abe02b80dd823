import json
import secrets
import subprocess
import sys

import pytest

from tests.maps import MapBuilder


def test_import_loads_no_heavy_library():
    module_names = subprocess.check_output(
        [sys.executable, "-c", "import sys, osmq.cli; print(*sys.modules)"], text=True
    )
    assert not {"numpy", "psycopg", "pyarrow", "sqlalchemy", "rich", "requests"} & set(module_names.split())


def test_run_pipeline_with_one_road(db, cli, tmp_path):
    sample_map = MapBuilder()
    sample_map.add_way([(0, 0), (100, 0)], highway="primary")
    sample_map.write(tmp_path / "map.osm")
    (tmp_path / "photo.jpg").write_bytes(b"\xff\xd8")
    result = cli(db, "run", tmp_path)
    assert (result.status, "1 road" in result.out) == (0, True)
    assert "photo.jpg" in result.err
    status = json.loads(cli(db, "status", "--json").out)
    assert status["map"]["counts"]["roads"] == 1
    assert {stage["stage"]: stage["condition"] for stage in status["stages"]}["traces"] == "skipped"


def test_run_pipeline_passes_encoding_to_reader(db, cli, tmp_path):
    (tmp_path / "reports.csv").write_text("id,description\n1,Most je zavřený\n", "cp1250")
    result = cli(db, "run", tmp_path, "--encoding", "cp1250")
    assert result.status == 0, result.err
    assert [row["description"] for row in db.fetch_rows("osmq.report_credibility")] == ["Most je zavřený"]


@pytest.mark.parametrize(
    ("command", "status", "expected_message"),
    [
        ("run absent.osm.pbf", 1, "does not exist"),
        ("refresh roads", 2, "The stages are"),
        ("evaluate roadtype", 1, "needs a map"),
        ("settings roadtype.min_confidence 2", 2, "from 0 to 1"),
        ("evaluate findings --later .", 1, "no map"),
        ("db stop", 2, "embedded server"),
    ],
)
def test_main_reports_cause_of_error(db, cli, command, status, expected_message):
    result = cli(db, *command.split())
    assert (result.status, result.out, expected_message in result.err) == (status, "", True)


def test_db_commands_with_named_database(cli, monkeypatch):
    name = f"osmq-test-{secrets.token_hex(4)}"
    assert cli(name, "db", "url").out.endswith(f"/{name}\n")
    assert cli(name, "db", "psql", "--analyst", "-tAc", "SELECT count(*) FROM roads").out == "0\n"
    assert cli(name, "findings", "--format", "csv").out.startswith("finding_id,kind,")
    monkeypatch.setattr("builtins.input", lambda *_: "n")
    assert cli(name, "db", "drop").status == 1
    assert name in cli(name, "db", "list").out
    assert cli(name, "db", "drop", "--yes").status == 0
    assert name not in cli(name, "db", "list").out
    assert cli("../etc", "status").status == 2
