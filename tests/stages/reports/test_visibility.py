"""The visibility of reports and their findings, and their removal."""

from datetime import datetime, timedelta

import pytest
from psycopg.sql import SQL, Identifier

from osmq import pipeline
from osmq.db.settings import change_setting
from osmq.db.tables import reports as tables
from osmq.errors import OsmqError
from osmq.stages.reports import removal
from osmq.stages.reports.labels import store_labels
from tests.reports import NOW, build_post, fetch_closure_statuses, fetch_scores, load_posts, load_street_map

TEXT_COLUMNS = ("title", "description", "location", "category", "reasons", "urgency_reasons")
PUBLIC_VIEWS = ("osmq.report_credibility", "osmq.report_features", "osmq.findings", "osmq.report_incidents")
WORLD_TILE = "osmq.reports_tile", 0, 0, 0


@pytest.fixture(scope="module")
def module_db(database_factory, tmp_path_factory):
    """A database with the published post 1 and the draft 2."""
    with database_factory() as db:
        load_street_map(db, tmp_path_factory.mktemp("map"))
        db.call_procedure("osmq_internal.set_up_role", "tiles")
        load_posts(
            db, build_post(1, "Mill Road is closed, zebras"), build_post(2, "Oak Street is closed", status="draft")
        )
        yield db


def set_role(db, purpose):
    role = db.call_function("osmq_internal.get_role_name", purpose)
    db.connection.execute(SQL("SET LOCAL ROLE {}").format(Identifier(role)))


def test_reports_findings_evidence(db):
    [finding] = db.fetch_rows("osmq.findings", name="Mill Road")
    evidence = finding["evidence"]
    assert (finding["osm_id"], evidence["distance_m"], evidence["for_mappers"]) == (2, 100, False)
    assert abs(datetime.fromisoformat(evidence["expires_at"]) - NOW - timedelta(hours=71)) < timedelta(seconds=1)
    assert not any(word in str(finding) for word in ("zebras", "title1", "yard"))


def test_report_credibility_owner_reads_unpublished_post(db):
    row = fetch_scores(db)["2"]
    assert (row["is_private"], row["description"], len(fetch_closure_statuses(db))) == (True, "Oak Street is closed", 2)


def test_public_views_hide_unpublished_post_from_analyst(db):
    change_setting(db, "reports.share_text", 1)
    set_role(db, "analyst")
    assert [len(db.fetch_rows(view)) for view in PUBLIC_VIEWS] == [1, 1, 1, 1]


def test_public_views_hide_deployment_name_from_analyst(db):
    [deployment] = {row["deployment"] for row in db.fetch_rows("osmq.report_credibility")}
    set_role(db, "analyst")
    assert repr(deployment) not in repr([db.fetch_rows(view) for view in PUBLIC_VIEWS])


def test_public_views_hide_archived_post_before_refresh(db):
    load_posts(db, build_post(1, "Mill Road is closed, zebras", status="archived"), refresh=False)
    set_role(db, "analyst")
    assert [len(db.fetch_rows(view)) for view in PUBLIC_VIEWS] == [0, 0, 0, 0]


def test_report_credibility_hides_format1_report_until_reload(db):
    db.connection.execute("UPDATE osmq_data.reports SET is_published = NULL")
    load_posts(db, build_post(1, "Mill Road is closed, zebras", status=""))
    set_role(db, "analyst")
    assert [row["source_id"] for row in db.fetch_rows("osmq.report_credibility")] == ["1"]


@pytest.mark.parametrize(
    ("purpose", "share_text", "parameters", "has_text"),
    [
        ("analyst", 0, [], False),
        ("analyst", 1, [], True),
        ("analyst", 0, ["hide_private_data", "export_report_text"], False),
        (None, 1, ["hide_private_data"], False),
        (None, 0, ["hide_private_data", "export_report_text"], True),
    ],
)
def test_report_credibility_text_visibility(db, purpose, share_text, parameters, has_text):
    change_setting(db, "reports.share_text", share_text)
    for parameter in parameters:
        db.call_function("pg_catalog.set_config", f"osmq.{parameter}", "on", True)
    if purpose:
        set_role(db, purpose)
    [row] = db.fetch_rows("osmq.report_credibility")
    assert {row[column] is not None for column in TEXT_COLUMNS} == {has_text}


def test_reports_tile_titles(db):
    owner_tile = db.call_function(*WORLD_TILE)
    set_role(db, "tiles")
    shared_tile = db.call_function(*WORLD_TILE)
    assert [b"title1" in owner_tile, b"title2" in owner_tile, b"title1" in shared_tile] == [True, False, False]


def test_remove_reports_deletes_derived_rows(db):
    store_labels(db, {"1": "credible"})
    report_id = fetch_scores(db)["1"]["report_id"]

    assert removal.remove_reports(db, ["1"]) == 1

    keyed_tables = [table for table in tables.metadata.tables.values() if "report_id" in table.columns]
    assert [table.name for table in keyed_tables if db.fetch_rows(table, report_id=report_id)] == []
    assert (fetch_closure_statuses(db), list(fetch_scores(db))) == ([("Oak Street", "open")], ["2"])


def test_remove_reports_unknown_id(db):
    with pytest.raises(OsmqError, match="no report has the id 9"):
        removal.remove_reports(db, ["1", "9"])
    assert len(db.fetch_rows(tables.reports)) == 2


def test_remove_deployment_leaves_empty_stage(db):
    assert removal.remove_deployment(db, "a") == 2
    [state] = pipeline.refresh_stages(db, ["reports"])
    assert (state.status, db.fetch_rows(tables.report_deployments), db.fetch_rows("osmq.models")) == (
        "too_little_data",
        [],
        [],
    )
