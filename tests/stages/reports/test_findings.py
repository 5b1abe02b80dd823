"""Closed roads."""

import pytest

from tests.reports import build_post, fetch_closure_statuses, load_posts, load_street_map


@pytest.fixture(scope="module")
def module_db(database_factory, tmp_path_factory):
    with database_factory() as db:
        load_street_map(db, tmp_path_factory.mktemp("map"))
        yield db


def test_reports_findings_statuses(db):
    load_posts(
        db,
        build_post(1, "Mill Rd is flooded near Oak Street"),
        build_post(2, "Oak Street is closed", label="no"),
        build_post(3, "Elm Street is closed", age_hours=100),
        build_post(4, "Ash Street is closed", age_hours=5),
        build_post(5, "Ash Street has reopened", age_hours=2),
        build_post(6, "Fir Street is closed", latitude=61),
    )
    assert fetch_closure_statuses(db) == [("Elm Street", "withdrawn"), ("Mill Road", "open")]


@pytest.mark.parametrize(
    ("text", "latitude", "first_age_hours", "is_reopened"),
    [
        ("Mill Road is closed by the water from the river", 60, 5, False),
        ("RT Mill Road is closed by the water from the river now!", 60.0002, 5, False),
        ("Mill Road is closed by the water from the river", 60, 500, True),
        ("A landslide has blocked Mill Road", 60, 5, True),
    ],
    ids=["duplicate", "near_duplicate", "next_flood", "other_report"],
)
def test_reports_findings_dismissal_covers_duplicates(db, text, latitude, first_age_hours, is_reopened):
    load_posts(db, build_post(1, "Mill Road is closed by the water from the river", first_age_hours))
    db.call_function("osmq.review", [row["finding_id"] for row in db.fetch_rows("osmq.findings")], "dismissed")

    load_posts(db, (2, "title1", *build_post(2, text, latitude=latitude)[2:]))

    assert len(fetch_closure_statuses(db)) == 2
    assert (("Mill Road", "open") in fetch_closure_statuses(db)) == is_reopened


def test_reports_findings_urgent_report_has_highest_impact(db):
    load_posts(db, build_post(1, "Mill Road is closed"), build_post(2, "Oak Street is flooded, a driver is trapped"))
    assert {row["name"]: row["impact"] for row in db.fetch_rows("osmq.findings")} == {"Mill Road": 0.9, "Oak Street": 1}
