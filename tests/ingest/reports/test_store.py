import pytest

from osmq.db.tables import reports as tables
from osmq.errors import OsmqError
from tests.reports import generate_rows, load_rows

SHEET_HEADER = "id|date|title|text|lat|lon"
LONG_TEXT = "A family of five is trapped on a roof behind the old mill"


def fetch_values(db, column="description"):
    return {(row["deployment"], row["source_id"][:2]): row[column] for row in db.fetch_rows(tables.reports)}


@pytest.mark.parametrize("batch_size", [3, 10])
def test_store_reports_counts_bad_rows(database_factory, monkeypatch, batch_size):
    monkeypatch.setattr("osmq.ingest.reports.store.BATCH_SIZE", batch_size)
    rows = [
        (1, "a", "soon", 95, 1),
        (1, "b", "", 0, 0),
        (1, "b", "", 0, 0),
        (2, "", "", "", ""),
        (3, "c", "d", "", "", "", "x"),
    ]
    with database_factory() as db:
        summary = load_rows(db, "id|text|date|lat|lon", rows)
        assert fetch_values(db) == {("reports", "1"): "a", ("reports", "1~"): "b"}
    assert sorted(int(line.split()[0]) for line in summary.splitlines()[1:7]) == [1, 1, 1, 1, 1, 3]


def test_store_reports_without_text(db):
    with pytest.raises(OsmqError, match="no report with any text"):
        load_rows(db, "id|text", [(1, "<br>")])


def test_store_reports_invalid_deployment_name(db):
    with pytest.raises(OsmqError, match="'a:b' is invalid"):
        load_rows(db, "id|text", [(1, "a")], deployment="a:b")


@pytest.mark.parametrize(("header", "rows"), [("text", [["a"], ["b"]]), ("id|text", [(1, "a"), (1, "b")])])
def test_store_reports_ids_survive_reordering(db, header, rows):
    load_rows(db, header, rows)
    assert "(0 new, 0 changed)" in load_rows(db, header, rows[::-1])


def test_store_reports_later_export_updates_deployment(db):
    rows = generate_rows(5)
    load_rows(db, "id|text|ok", [(*row, "yes") for row in rows[:4]], label="ok")

    summary = load_rows(db, "id|text", [(0, f"{rows[0][1]}. Update: resolved"), *rows[1:]], name="export-2.csv")

    assert summary.startswith('export-2.csv: 5 reports in the deployment "reports" (1 new, 1 changed)')
    assert [fetch_values(db, "file_verdict")["reports", key] for key in "04"] == [True, None]


@pytest.mark.parametrize("deployment", [None, "reports"])
@pytest.mark.parametrize(
    ("date", "first_text", "second_text", "second_latitude"),
    [
        ("2026-03-14", LONG_TEXT, "The market well gives brown water", 1.2),
        ("2026-03-14", LONG_TEXT, "The market well gives brown water", 1.0),
        ("2026-03-14 08:03:27", LONG_TEXT, "The market well gives brown water", 1.2),
        ("2026-03-14", LONG_TEXT, LONG_TEXT, 1.2),
        ("2026-03-14", "Ward 3 needs 20 tents", "Ward 5 needs 40 tents", 1.0),
    ],
)
def test_store_reports_keeps_different_report_with_same_id(
    db, deployment, date, first_text, second_text, second_latitude
):
    load_rows(db, SHEET_HEADER, [(1, date, "Field report", first_text, 1.0, 36)])
    for _ in range(2):
        load_rows(
            db, SHEET_HEADER, [(1, date, "Field report", second_text, second_latitude, 36)], deployment=deployment
        )

    second_key = ("reports", "1~") if deployment else ("reports-2", "1")
    assert fetch_values(db) == {("reports", "1"): first_text, second_key: second_text}


@pytest.mark.parametrize(
    ("header", "first_row", "second_row"),
    [
        ("#|INCIDENT TITLE|lat|lon", (1, LONG_TEXT, 1, 36), (1, LONG_TEXT, 2, 36)),
        ("id|text", (1, LONG_TEXT), (1, LONG_TEXT.replace("five", "six"))),
        (
            "Post ID|Survey|Post Date|Description",
            (1, "s", "2026-03-14 08:03:27", "a"),
            (1, "s", "2026-03-14 08:03:27", "b"),
        ),
        ("id|text|url", (1, "a", "http://a.example/posts/1"), (1, "b", "http://a.example/posts/1")),
    ],
    ids=["moved", "corrected", "same_timestamp", "same_site"],
)
def test_store_reports_updates_edited_report(db, header, first_row, second_row):
    load_rows(db, header, [first_row])
    assert "(0 new, 1 changed)" in load_rows(db, header, [second_row])


def test_store_reports_keeps_same_text_from_another_day(db):
    for date in ("2026-03-14", "2026-03-15"):
        load_rows(db, SHEET_HEADER, [(1, date, "Field report", "No change", 1.0, 36)], deployment="a")
    assert sorted(fetch_values(db)) == [("a", "1"), ("a", "1~")]


def test_store_reports_detects_deployment_by_site(db):
    for index, site in enumerate(["a.example", "a.example", "b.example"]):
        load_rows(db, "id|text|incident link", [(index % 2, "test", f"http://{site}/reports/view/1")], f"{index}.csv")
    assert sorted(fetch_values(db)) == [("0", "0"), ("0", "1"), ("2", "0")]


def test_store_reports_file_without_status_keeps_post_private(db):
    load_rows(db, "id|text|post status", [(1, "a", "draft")])
    load_rows(db, "id|text", [(1, "a")])
    assert fetch_values(db, "is_published") == {("reports", "1"): False}


def test_store_reports_v2_verified_column_clears_earlier_label(db):
    header, rows = "#|INCIDENT TITLE|VERIFIED", [(1, "a", "YES"), (2, "b", "NO")]
    load_rows(db, header, rows, label="verified", credible="yes")
    load_rows(db, header, rows, label="verified")
    assert fetch_values(db, "file_verdict") == {("reports", "1"): True, ("reports", "2"): None}
