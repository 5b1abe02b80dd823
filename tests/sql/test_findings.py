"""The identity, status, edits and priority of findings."""

import psycopg
import pytest

from osmq.db import Database, admin
from osmq.findings import FindingFilter, review_findings


def test_publish_findings_keeps_id_when_score_changes(stub):
    [before] = stub.publish_findings().values()
    stub.map.ways[10][1].update(score="0.6", suggest="primary")

    [after] = stub.publish_findings().values()

    assert (after["finding_id"], after["first_seen"]) == (before["finding_id"], before["first_seen"])
    assert (after["confidence"], after["suggested_value"]) == (pytest.approx(0.6), "primary")


def test_publish_findings_does_not_rewrite_unchanged_row(db, stub):
    stub.publish_findings()
    version_query = "SELECT xmin::text FROM osmq_data.findings"
    before = db.connection.execute(version_query).fetchall()

    db.call_function("osmq_internal.publish_findings", "stub")

    assert db.connection.execute(version_query).fetchall() == before


def test_publish_findings_withdraws_reopens_and_fixes(stub):
    stub.publish_findings()
    del stub.map.ways[10][1]["score"]
    assert stub.publish_statuses() == {(10, "residential"): "withdrawn"}
    stub.map.ways[10][1]["score"] = "0.8"
    assert stub.publish_statuses() == {(10, "residential"): "open"}
    del stub.map.ways[10]
    assert stub.publish_statuses() == {(10, "residential"): "fixed"}


def test_publish_findings_withdraws_finding_outside_smaller_area(db, stub, cli, tmp_path):
    stub.add_street(20, [(1200, 0), (1400, 0)], name="Far Street")
    stub.publish_findings()
    area = ",".join(map(str, (*stub.map.to_degrees((-500, -500)), *stub.map.to_degrees((1150, 500)))))

    assert cli(db, "ingest", "osm", stub.map.write(tmp_path / "map.osm"), "--area", area).status == 0
    db.call_function("osmq_internal.publish_findings", "stub")

    assert {row["osm_id"]: row["status"] for row in db.fetch_rows("osmq.findings")} == {10: "open", 20: "withdrawn"}


@pytest.mark.parametrize(
    ("statement", "expected_message"),
    [
        ("DELETE FROM osmq_internal.finding_kinds WHERE kind = 'road_class'", "kind road_class"),
        ("ALTER VIEW osmq_internal.stub_findings RENAME is_private TO private", '"private"'),
        (
            "DROP VIEW osmq_internal.stub_findings; CALL osmq_internal.declare_kind('x', 'stub', '', '')",
            "stub_findings",
        ),
    ],
    ids=["kind", "column", "view"],
)
def test_publish_findings_rejects_unknown_name(db, stub, statement, expected_message):
    db.connection.execute(statement)
    with pytest.raises(psycopg.Error, match=expected_message):
        stub.publish_findings()


def test_finding_edits_has_one_row_per_member(db, stub):
    stub.add_street(11, [(400, 0), (500, 0)], name="High Street", suggest="tertiary")
    stub.publish_findings()

    rows = db.fetch_rows("osmq.finding_edits")

    edits = {(row["osm_id"], row["key"], row["old_value"], row["new_value"]) for row in rows}
    assert edits == {(10, "highway", "residential", "tertiary"), (11, "highway", "residential", "tertiary")}


@pytest.mark.parametrize(
    ("current_value", "corrected_value", "expected"),
    [
        (None, "shop=bakery", {("shop", None, "bakery")}),
        ("shop=bakry", "shop=bakery", {("shop", "bakry", "bakery")}),
        ("shop=cafe", "amenity=cafe", {("shop", "cafe", None), ("amenity", None, "cafe")}),
    ],
)
def test_correct_edits_with_whole_tags(sql, current_value, corrected_value, expected):
    edits = sql("SELECT osmq_internal.correct_edits('[]', '{node/1}', NULL, %s, %s)", current_value, corrected_value)
    assert {(edit["key"], edit["old_value"], edit["new_value"]) for edit in edits} == expected


def test_fetch_findings_orders_by_confidence_and_impact(db, stub):
    stub.add_street(20, [(0, 100), (400, 100)], name="Main Road", highway="primary", score="0.7")
    stub.add_street(30, [(0, 200), (400, 200)], name="Ring Road", highway="primary", score="0.3")
    stub.publish_findings()

    rows = FindingFilter().fetch_findings(db)

    assert [(row["osm_id"], row["priority"]) for row in rows] == [(20, 0.665), (10, 0.63), (30, 0.285)]


def test_private_finding_is_hidden_from_analysts_and_exports(db, stub):
    stub.add_street(20, [(0, 100), (400, 100)], name="Home Street", suggest="service", private="yes")
    finding_id = stub.publish_findings()[20, "residential"]["finding_id"]
    review_findings(db, [finding_id], "confirmed", None, "Ada")
    views = "osmq.findings", "osmq.finding_lines", "osmq.finding_edits", "osmq.reviews"

    def list_revealing_views(session):
        return [view for view in views if session.fetch_rows(view, finding_id=finding_id)]

    assert list_revealing_views(db) == list(views)
    with Database(admin.get_role_url(db, "analyst")) as analyst_db:
        assert list_revealing_views(analyst_db) == []
    db.connection.execute("SET osmq.hide_private_data = on")
    assert list_revealing_views(db) == []
    assert FindingFilter(statuses=None).count_findings(db) == 1


def test_private_finding_never_reaches_analyst_function(db, stub):
    stub.add_street(20, [(0, 100), (400, 100)], name="Home Street", private="yes")
    stub.publish_findings()
    with Database(admin.get_role_url(db, "analyst")) as analyst_db:
        names = []
        analyst_db.connection.add_notice_handler(lambda notice: names.append(notice.message_primary))
        analyst_db.connection.execute(
            """CREATE FUNCTION pg_temp.log_name(name text) RETURNS boolean LANGUAGE plpgsql STABLE COST 0.00001
            AS $$ BEGIN RAISE NOTICE '%', name; RETURN TRUE; END $$;
            SELECT FROM osmq.findings WHERE pg_temp.log_name(name)"""
        )
    assert names == ["High Street"]
