import csv
import io
import json
import subprocess
import sys

import pytest


@pytest.fixture
def findings(stub):
    stub.add_street(20, [(1200, 0), (1400, 0)], highway="service", name="=cmd()\x1b[2J", score="0.5", suggest="track")
    return stub.publish_findings()


@pytest.fixture
def list_way_ids(db, cli):
    return lambda *options: [row["osm_id"] for row in json.loads(cli(db, "findings", "--json", *options).out)]


def test_list_findings_applies_filters(findings, list_way_ids):
    expected_by_options = {
        "--place everywhere": [10, 20],
        "--place Westby": [10],
        "--since 2020-01-01": [10, 20],
        "--until 2020-01-01": [],
        f"--until {findings[10, 'residential']['first_seen']:%Y-%m-%d}": [10, 20],
        "--min-confidence 0.8": [10],
        "--limit 1": [10],
    }
    assert {options: list_way_ids(*options.split()) for options in expected_by_options} == expected_by_options


def test_list_findings_escapes_names(db, cli, findings):
    assert "=cmd()\ufffd[2J: highway=service -> track" in cli(db, "findings").out
    assert list(csv.DictReader(io.StringIO(cli(db, "findings", "--format", "csv").out)))[1]["name"].startswith("'=")


def test_list_findings_imports_no_heavy_library(db):
    command = [sys.executable, "-X", "importtime", "-m", "osmq", "--db", db.url, "findings"]
    import_log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    modules = {line.rpartition("|")[2].strip() for line in import_log.splitlines()}
    assert modules & {"psycopg", "numpy", "sqlalchemy", "pyarrow", "shapely"} == {"psycopg"}


def test_add_review_by_filter(db, cli, findings, list_way_ids):
    result = cli(db, "review", "confirmed", "--place", "Westby", "--by", "Ada")

    assert result.out == "Marked 1 finding as confirmed.\n"
    assert [list_way_ids("--status", status) for status in ("open", "confirmed", "all")] == [[20], [10], [10, 20]]


def test_add_review_with_unknown_id_changes_nothing(db, cli, findings, list_way_ids):
    assert cli(db, "review", findings[10, "residential"]["finding_id"], 123, "dismissed").status == 1
    assert list_way_ids() == [10, 20]


def test_add_review_with_value(db, cli, findings):
    cli(db, "review", findings[20, "service"]["finding_id"], "confirmed", "--value", "unclassified")
    assert "highway=service -> unclassified  [confirmed]" in cli(db, "findings", "--status", "confirmed").out


def test_findings_commands_reject_invalid_arguments(db, cli):
    commands = "review dismissed", "review 1 maybe", "findings --kind nope", "findings --since 1/2/20"
    assert [cli(db, *command.split()).status for command in commands] == [2] * 4
