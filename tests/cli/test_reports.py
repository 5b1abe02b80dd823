import csv
import io
import json
from pathlib import Path

import pytest

from osmq import pipeline
from osmq.ingest import gazetteer, reports

EXAMPLE_PATH = Path(__file__).parents[2] / "examples" / "made-up-reports.csv"
SEARCH_TABLE = (
    "id,text,date,lat,lon,category\n"
    "1,We need a tent and clean water,2015-05-01 23:00,27.5,85.5,Shelter; Water\n"
    "2,Tents arrived,2015-05-02,27.5,85.5,Shelter\n"
    "3,Attention: water is not clean,2015-05-03,28.5,85.5,Unsafe water\n"
    "4,=पाल चाहियो,,,,\n"
)


def list_reports(cli, db, *arguments):
    result = cli(db, "reports", "--json", *arguments)
    assert result.status == 0, result.err
    return json.loads(result.out)


@pytest.fixture(scope="module")
def shared_db(database_factory, tmp_path_factory):
    """A read-only database with the deployments "made-up-reports" and "search"."""
    path = tmp_path_factory.mktemp("reports") / "search.csv"
    path.write_text(SEARCH_TABLE, "utf-8")
    path.with_name("towns.csv").write_text("name,lat,lon\nSyabru,28.52,85.5\nSyabru,10,10\nWaiyevo,-16.8,179.99\n")
    with database_factory() as db:
        gazetteer.load_files(db, [path.with_name("towns.csv")])
        reports.load_files(db, [EXAMPLE_PATH, path])
        pipeline.ensure_stage_current(db, "reports")
        yield db


def test_list_reports_table(cli, shared_db):
    result = cli(shared_db, "reports", "--deployment", "made-up-reports")
    assert "2 reports from 1 source  1 duplicate" in result.out
    assert "no verdicts yet" in result.err


def test_list_reports_unknown_language_in_upper_half(cli, shared_db):
    bases = [row["basis"] for row in list_reports(cli, shared_db, "--deployment", "made-up-reports")]
    assert (len(bases), bases.index("unknown_language") < 12) == (20, True)


@pytest.mark.parametrize("value", ["Esimerkki", "555-0105", "sandbags@"])
def test_list_reports_masks_by_default(cli, shared_db, value):
    masked_output = str([list_reports(cli, shared_db), shared_db.fetch_rows("osmq.report_credibility")])
    assert value.lower() not in masked_output.lower()
    assert value in str(list_reports(cli, shared_db, "--unmasked"))


@pytest.mark.parametrize(
    ("arguments", "expected_ids"),
    [
        (["tents", "clean water"], "12"),
        (["पाल"], "4"),
        (["water", "--place", "85,28,86,29"], "3"),
        (["--place", "syabru"], "3"),
        (["--place", "Waiyevo"], ""),
        (["tent", "--category", "water"], "1"),
        (["clean", "--category", "shelter,roads"], "1"),
        (["--until", "2015-05-01"], "1"),
        (["tent", "--since", "2015-05-02"], "2"),
        (["'; DROP TABLE x; %s"], ""),
    ],
)
def test_list_reports_search(cli, shared_db, arguments, expected_ids):
    assert (
        "".join(row["id"] for row in list_reports(cli, shared_db, "--deployment", "search", *arguments)) == expected_ids
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--place", "Syabrubesi"], "Did you mean Syabru?"),
        (["--category", "%"], "no report has the category % (found: Shelter, Unsafe water, Water)"),
        (["--incident", "99"], "no report or incident has the id 99"),
    ],
)
def test_list_reports_unknown_filter_value(cli, shared_db, arguments, message):
    assert message in cli(shared_db, "reports", *arguments).err


def test_list_reports_urgent_first(cli, shared_db):
    assert [row["id"] for row in list_reports(cli, shared_db, "--limit", "1")] == ["5"]
    assert {row["urgent"] for row in list_reports(cli, shared_db, "--urgent")} == {True}


def test_list_reports_incident_members(cli, shared_db):
    [incident] = list_reports(cli, shared_db, "underpass", "--incidents")
    for value in (incident["incident_id"], "12"):
        assert [row["id"] for row in list_reports(cli, shared_db, "--incident", value)] == ["11", "12"]


def test_list_reports_geojson(cli, shared_db):
    features = json.loads(cli(shared_db, "reports", "--deployment", "search", "--format", "geojson").out)["features"]
    geometries = {feature["properties"]["id"]: feature["geometry"] for feature in features}
    assert (geometries["3"], geometries["4"]) == ({"type": "Point", "coordinates": [85.5, 28.5]}, None)


def test_list_reports_relevance(cli, shared_db):
    rows = list_reports(cli, shared_db, "--deployment", "search", "tent", "not", "water")
    assert [row["relevance"] for row in rows] == pytest.approx([2 / 3, 2 / 3, 1 / 3])


def test_list_reports_csv_escapes_formula(cli, shared_db):
    assert "'=पाल" in cli(shared_db, "reports", "--format", "csv").out


def test_evaluate_reports_without_labels(cli, shared_db):
    assert "needs 5 verdicts of each kind" in cli(shared_db, "evaluate", "reports").out


def test_remove_deployment_unknown_name(cli, shared_db):
    assert (
        "no deployment x (found: made-up-reports, search)" in cli(shared_db, "remove", "deployment", "x", "--yes").err
    )


def test_label_reports_from_listing(cli, db, tmp_path):
    assert "all it can do without verdicts" in cli(db, "run", EXAMPLE_PATH).out
    rows = list(csv.DictReader(io.StringIO(cli(db, "reports", "--ask", "--format", "csv").out)))
    labels = {"1": "credible", "2": "credible", "6": "unreliable", "7": "unreliable"}
    with (tmp_path / "ask.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows({**row, "label": labels.get(row["id"])} for row in rows)

    assert "is a listing by osmq" in cli(db, "ingest", "reports", tmp_path / "ask.csv").err
    assert "going by 4 verdicts" in cli(db, "label", "reports", tmp_path / "ask.csv").out
    assert {row["id"] for row in list_reports(cli, db, "--credible")} & {"1", "11", "6", "18"} == {"1", "11"}


def test_ingest_reports_is_atomic(cli, db, tmp_path):
    (tmp_path / "bad.csv").write_text("id,text,date\n1,Help,01/02/2020\n")
    result = cli(db, "ingest", "reports", EXAMPLE_PATH, tmp_path / "bad.csv")
    assert (result.status, "--day-first" in result.err, db.fetch_rows("osmq.report_credibility")) == (1, True, [])


def test_ingest_reports_reindexes_updated_text(cli, db, tmp_path):
    for text in ("Мост закрыт", "Мост закрыт, goats are dying"):
        (tmp_path / "a.csv").write_text(f'id,text\n2,"{text}"\n', "koi8-r")
        assert "as koi8-r" in cli(db, "ingest", "reports", tmp_path / "a.csv", "--encoding", "koi8-r").out
    assert [row["text"] for row in list_reports(cli, db, "goat")] == [text]


def test_remove_reports_and_deployment(cli, db):
    reports.load_files(db, [EXAMPLE_PATH])
    assert "Removed 2 reports." in cli(db, "remove", "reports", "1", "11", "--deployment", "made-up-reports").out
    assert len(list_reports(cli, db)) == 18
    result = cli(db, "remove", "deployment", "made-up-reports", "--yes")
    assert (result.status, result.out) == (0, "Removed 18 reports.\n")
