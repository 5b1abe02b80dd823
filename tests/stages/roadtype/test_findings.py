import pytest

from osmq.db.settings import change_setting
from osmq.stages.roadtype.scoring import write_predictions
from tests.stages.roadtype.road_maps import fetch_finding


def test_roadtype_findings_report_isolated_error(scored_region):
    finding = fetch_finding(scored_region.db, scored_region.map.wrong_way_id)
    assert [finding[name] for name in ("kind", "current_value", "suggested_value")] == [
        *("road_class", "residential", "primary")
    ]


def test_collect_road_facts_names_neighbors_and_tags(scored_region):
    finding = fetch_finding(scored_region.db, scored_region.map.wrong_way_id)
    assert finding["reason"].startswith("Tagged residential, but it continues East 6 Road (primary) at both ends")
    assert "has lanes=3" in finding["evidence"]["facts"]


def test_roadtype_findings_group_wrong_street(scored_region):
    finding = fetch_finding(scored_region.db, scored_region.map.wrong_street_ids[5])
    assert finding["suggested_value"] == "residential"
    assert {f"way/{way_id}" for way_id in scored_region.map.wrong_street_ids[1:-1]} <= set(finding["members"])


def test_roadtype_findings_omit_correct_roads_and_extract_edge(scored_region):
    assert scored_region.predictions[scored_region.map.edge_way_id]["predicted"] == "primary"
    assert len(scored_region.db.fetch_rows("osmq.findings", kind="road_class")) == 2


def test_roadtype_findings_classify_highway_road(scored_region):
    for way_id in scored_region.map.unknown_class_ids:
        finding = fetch_finding(scored_region.db, way_id)
        assert (finding["kind"], finding["suggested_value"]) == ("road_unknown_class", "residential")
        assert scored_region.predictions[way_id]["suspicion"] is None


def test_road_predictions_agree_with_finding_edits(scored_region):
    edits = scored_region.db.fetch_rows("osmq.finding_edits")
    assert {edit["osm_id"] for edit in edits} == {
        key for key, row in scored_region.predictions.items() if row["suggested"]
    }
    for edit in edits:
        prediction = scored_region.predictions[edit["osm_id"]]
        assert [prediction[name] for name in ("highway", "predicted", "suggested")] == [
            edit[name] for name in ("old_value", "new_value", "new_value")
        ]


def test_list_network_facts_with_one_other_way(scored_region, rollback_db):
    way_ids = [scored_region.map.way_at["East", 2, step] for step in range(11)]
    rows = rollback_db.fetch_rows("osmq_internal.list_network_facts", [way_ids, "service", "primary"])
    assert "belongs to East 2 Road, whose only other way is primary" in [row["fact"] for row in rows]


@pytest.mark.parametrize(("setting", "value"), [("roadtype.max_share", 0), ("roadtype.min_confidence", 1)])
def test_select_sites_applies_setting(rollback_db, setting, value):
    change_setting(rollback_db, setting, value)
    write_predictions(rollback_db)
    assert {row["kind"] for row in rollback_db.fetch_rows("osmq_internal.roadtype_findings")} == {"road_unknown_class"}
