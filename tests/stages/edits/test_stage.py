from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest
from fastapi.testclient import TestClient

from osmq.db.settings import change_setting
from osmq.db.tables.edits import edit_log
from osmq.evaluation.edits import evaluate_stage
from osmq.ingest import changes
from osmq.pipeline.runner import ensure_stage_current
from osmq.web.app import create_app
from tests.histories import HistoryBuilder

RETAGGED, DELETED, RENAMED, SPEED, REVERSED, DRAGGED, SPLIT, REDRAWN, SURFACED = range(1, 10)
HARMFUL_WAY_IDS = RETAGGED, DELETED, RENAMED, SPEED, REVERSED, DRAGGED
EDIT_DAY = 1000
STREET_NAMES = [
    f"{name} {suffix}"
    for name in ("Mill", "Church", "Station", "Park", "Green", "Manor", "North", "Spring", "Market", "Water", "Bridge")
    for suffix in ("Street", "Road", "Lane", "Avenue")
]


def list_node_ids(way_id, first_index=0):
    return [way_id * 50 + first_index + offset for offset in (0, 15, 30, 45)]


def build_region():
    """Parallel primary roads, 320 m long and 400 m apart."""
    builder = HistoryBuilder()
    for way_id, name in enumerate(STREET_NAMES, 1):
        for node_id in list_node_ids(way_id):
            builder.add_node(node_id, north_m=400 * way_id)
        tags = {"highway": "primary", "name": name, "oneway": "yes", "maxspeed": "30 mph"}
        builder.add_way(way_id, list_node_ids(way_id), tags)
    return builder


def add_edits(builder):
    builder.begin_upload(EDIT_DAY, 2)
    builder.add_way(RETAGGED, highway="footway").delete_way(DELETED).add_way(RENAMED, name="qzxjkw vvq")
    builder.add_way(SPEED, maxspeed="200 mph").add_way(REVERSED, list_node_ids(REVERSED)[::-1])
    builder.add_node(list_node_ids(DRAGGED)[1], north_m=400 * DRAGGED + 890)
    builder.add_way(SPLIT, list_node_ids(SPLIT)[:2])
    builder.add_way(100, list_node_ids(SPLIT)[1:], builder.ways[SPLIT][0]["tags"])
    for node_id in list_node_ids(REDRAWN, 1):
        builder.add_node(node_id, north_m=400 * REDRAWN + 2)
    builder.add_way(101, list_node_ids(REDRAWN, 1), builder.ways[REDRAWN][0]["tags"]).delete_way(REDRAWN)
    return builder.add_way(SURFACED, surface="asphalt")


def add_reverts(builder):
    builder.begin_upload(EDIT_DAY + 2, 3).add_node(list_node_ids(DRAGGED)[1], north_m=400 * DRAGGED)
    for way_id in HARMFUL_WAY_IDS[:-1]:
        builder.add_way(way_id, list_node_ids(way_id), builder.ways[way_id][0]["tags"])
    return builder


def apply_diff(db, builder, directory, start_day, is_public=True):
    changes.load_files(db, [builder.write_diff(directory / f"{start_day}.osc", start_day, is_public=is_public)])
    ensure_stage_current(db, "edits")


def load_edited_region(db, directory):
    builder = build_region()
    builder.load(db, directory, "region.osm.pbf")
    apply_diff(db, add_edits(builder), directory, 1)


def get_statuses(db):
    return {row["osm_id"]: row["status"] for row in db.fetch_rows("osmq.findings", kind="suspicious_edit")}


def get_actions(db):
    return {row["osm_id"]: row["action"] for row in db.fetch_rows("osmq.edits")}


@pytest.fixture(scope="module")
def edited_db(database_factory, tmp_path_factory):
    with database_factory() as db:
        load_edited_region(db, tmp_path_factory.mktemp("edits"))
        yield db


def test_edits_view_lists_each_change_of_public_diff(edited_db):
    expected = dict.fromkeys(range(1, 10), "modify") | {DELETED: "delete", REDRAWN: "delete"}

    assert get_actions(edited_db) == expected | {100: "create", 101: "create"}


def test_findings_report_only_harmful_edits(edited_db):
    assert get_statuses(edited_db) == dict.fromkeys(HARMFUL_WAY_IDS, "open")


def test_findings_give_harmful_edits_high_confidence(edited_db):
    assert min(row["confidence"] for row in edited_db.fetch_rows("osmq.findings", kind="suspicious_edit")) > 0.2


def test_edit_features_ignore_placeholder_timestamp(rollback_db):
    rollback_db.execute(edit_log.update().values(old_edited_at=datetime(1970, 1, 2, tzinfo=UTC)))

    assert {row["age_days"] for row in rollback_db.fetch_rows("osmq_internal.edit_features")} == {None}


def test_finding_edits_restore_old_tags(edited_db):
    rows = edited_db.fetch_rows("osmq.finding_edits")

    assert {(row["osm_id"], row["key"], row["old_value"], row["new_value"]) for row in rows} == {
        (RETAGGED, "highway", "footway", "primary"),
        (RENAMED, "name", "qzxjkw vvq", "Mill Lane"),
        (SPEED, "maxspeed", "200 mph", "30 mph"),
    }


def test_finding_evidence_has_both_geometries(edited_db):
    evidence = edited_db.fetch_row("osmq.findings", osm_id=DRAGGED)["evidence"]

    assert evidence["old_geometry"]["coordinates"] != evidence["new_geometry"]["coordinates"]


def test_list_edits_prints_reasons(edited_db, cli):
    assert "moved by up to 890 m" in cli(edited_db, "edits", "--limit", 6).out


def test_list_edits_filters_by_date(edited_db, cli):
    assert cli(edited_db, "edits", "--since", "2020-01-01", "--json").out == "[]\n"


def test_get_feed_returns_atom_entries(edited_db):
    with TestClient(create_app(edited_db.url, "tester", "", "token", True), "http://localhost") as client:
        feeds = [
            ElementTree.fromstring(client.get(f"/api/findings.atom?kind=suspicious_edit&min_priority={value}").content)
            for value in (0, 1)
        ]

    assert [len(feed.findall("{http://www.w3.org/2005/Atom}entry")) for feed in feeds] == [len(HARMFUL_WAY_IDS), 0]


def test_apply_edits_marks_reverted_findings_fixed(rollback_db, tmp_path):
    apply_diff(rollback_db, add_reverts(add_edits(build_region())), tmp_path, EDIT_DAY)

    assert get_statuses(rollback_db) == dict.fromkeys(HARMFUL_WAY_IDS, "fixed")


def test_write_predictions_does_not_mark_expired_findings_fixed(rollback_db):
    change_setting(rollback_db, "edits.retention_days", 0)
    ensure_stage_current(rollback_db, "edits")

    assert (get_actions(rollback_db), set(get_statuses(rollback_db).values())) == ({}, {"withdrawn"})


def test_load_map_logs_newer_extract(db, tmp_path):
    builder = build_region().begin_upload(EDIT_DAY - 10, 1).add_way(20, lit="yes")
    builder.load(db, tmp_path, "old.osm.pbf")

    add_edits(builder).load(db, tmp_path, "new.osm.pbf")
    ensure_stage_current(db, "edits")

    assert get_statuses(db) == dict.fromkeys(HARMFUL_WAY_IDS, "open")


def test_load_map_logs_last_days_of_history(db, tmp_path, edited_db):
    add_edits(build_region()).load(db, tmp_path)
    ensure_stage_current(db, "edits")

    assert (get_actions(db), get_statuses(db)) == (get_actions(edited_db), get_statuses(edited_db))


def test_changeset_id_is_private_and_erased(rollback_db, tmp_path):
    db, builder = rollback_db, build_region().begin_upload(EDIT_DAY + 1, 2).add_way(20, highway="footway")
    builder.ways[20][-1]["changeset"] = 77
    apply_diff(db, builder, tmp_path, 1, is_public=False)

    owner_row = db.fetch_row("osmq.edits", osm_id=20)
    with db.transaction() as transaction:
        transaction.force_rollback = True
        db.call_function("pg_catalog.set_config", "osmq.hide_private_data", "on", True)
        public_row = db.fetch_row("osmq.edits", osm_id=20)
    db.call_function("osmq_internal.erase_contributor", 2)
    erased_row = db.fetch_row("osmq.edits", osm_id=20)

    assert [row["changeset_id"] for row in (owner_row, public_row, erased_row)] == [77, None, None]


def test_evaluate_stage_counts_reverts_by_other_contributors(db, tmp_path):
    add_reverts(add_edits(build_region())).begin_upload(EDIT_DAY + 500, 1).add_way(20, lit="yes").load(db, tmp_path)

    [table] = evaluate_stage(db).tables

    assert table.rows[0]["reverts"] == len(HARMFUL_WAY_IDS) - 1  # The label ignores a way's direction.
