"""A refresh after new reports or labels processes a bounded part of the deployment."""

import pytest

from osmq import pipeline
from osmq.ingest import gazetteer
from osmq.stages.reports.labels import store_labels
from tests.reports import fetch_scores, generate_rows, load_rows

HEADER = "id|text|lat|lon"
STORY = "Lorry overturns on the river bridge and spills diesel across both lanes"
LABELS = {"0": "credible", "2": "credible", "1": "unreliable", "3": "unreliable"}


@pytest.fixture(scope="module")
def module_db(database_factory, tmp_path_factory):
    path = tmp_path_factory.mktemp("gazetteer") / "towns.csv"
    path.write_text("name,lat,lon\nGatton,-27.56,152.28\nGatton,51.25,-0.17\n")
    rows = [(i, text, -27, 152 + max(i, 3) / 20) for i, text in generate_rows(30)]
    with database_factory() as db:
        gazetteer.load_files(db, [path])
        load_rows(db, HEADER, [*rows, ("a", STORY, "", ""), ("b", STORY, "", "")], deployment="x")
        pipeline.ensure_stage_current(db, "reports")
        yield db


def add_reports(db, *rows, deployment="x"):
    load_rows(db, HEADER, rows, deployment=deployment)
    return fetch_scores(db)


def fetch_row_versions(db):
    """Return each report's row versions in two derived tables. Its score row also changes with its ask_rank."""
    query = """SELECT source_id, t.ctid::text || i.ctid::text AS version FROM osmq_data.reports
        JOIN osmq_data.report_texts AS t USING (report_id) JOIN osmq_data.report_incidents AS i USING (report_id)"""
    return {row["source_id"]: row["version"] for row in db.connection.execute(query)}


def test_refresh_new_report_leaves_others_unchanged(db):
    versions, scores = fetch_row_versions(db), fetch_scores(db)
    new_scores = add_reports(db, ("new", "Two people are trapped", "", ""))
    assert next(iter(new_scores)) == "new"
    assert fetch_row_versions(db).items() > versions.items()
    assert all(new_scores[key]["probability"] == row["probability"] for key, row in scores.items())


def test_refresh_new_reports_match_full_refresh(db):
    query = """SELECT source_id, f.duplicate_of, default_point, placed_by, st_y(f.geom), urgency,
            count(*) OVER (PARTITION BY similar_group) AS group_size
        FROM osmq.report_credibility JOIN osmq.report_features AS f USING (report_id) ORDER BY source_id"""
    add_reports(
        db,
        ("a", "The text was replaced", "", ""),
        ("copy", STORY, "", ""),
        ("near_copy", f"{STORY} today", "", ""),
        ("fifth_at_point", "The school is open", -27, 152.15),
        ("named", "Boats to Gatton", "", ""),
    )
    rows, summary = db.connection.execute(query).fetchall(), pipeline.get_stage_summary(db, "reports")

    pipeline.refresh_stages(db, ["reports"], full=True)

    assert rows == db.connection.execute(query).fetchall()
    assert sum(row["default_point"] for row in rows) == 5
    assert summary[1:] == pipeline.get_stage_summary(db, "reports")[1:]


def test_refresh_new_report_joins_stored_incident(db):
    scores = add_reports(db, ("witness", "Saw a lorry overturning, diesel spills", "", ""))
    incident = db.fetch_row("osmq.report_incidents", incident_id=scores["a"]["incident_id"])
    assert (incident["report_count"], incident["source_count"]) == (3, 2)


def test_refresh_new_deployment_leaves_others_unchanged(db):
    versions = fetch_row_versions(db)
    scores = add_reports(db, ("other", STORY, "", ""), deployment="y")
    assert scores["other"]["incident_id"] not in (None, scores["a"]["incident_id"])
    assert fetch_row_versions(db).items() > versions.items()


def test_refresh_labels_rescore_bounded_number_of_reports(db, monkeypatch):
    monkeypatch.setattr("osmq.stages.reports.scoring.MAX_RESCORED_COUNT", 10)
    store_labels(db, LABELS)
    rescored_ids = {key for key, row in fetch_scores(db).items() if row["basis"] != "prior"}
    assert rescored_ids >= LABELS.keys()
    assert 10 <= len(rescored_ids) <= 14
    assert f"{32 - len(rescored_ids)} keep a score from before" in str(pipeline.get_stage_summary(db, "reports"))


def test_refresh_deleted_label_restores_prior(db):
    scores = fetch_scores(db)
    store_labels(db, {"0": "credible"})
    fetch_scores(db)
    db.call_procedure("osmq_internal.delete_reports_label", scores["0"]["report_id"])
    assert fetch_scores(db) == scores


def test_report_credibility_unreliable_plea_stays_first(db):
    add_reports(db, ("plea", "plz trapped lol", "", ""))
    store_labels(db, LABELS | {"plea": "unreliable"})
    assert next(iter(fetch_scores(db))) == "plea"
