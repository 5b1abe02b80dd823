import pytest
import shapely

from osmq.evaluation import run_evaluation
from osmq.ingest import changes
from osmq.ingest.drafts import DraftObject
from osmq.pipeline import ensure_stage_current
from osmq.stages.consistency import scoring
from osmq.stages.consistency.drafts import suggest_draft_values
from tests.maps import MapBuilder


def list_findings(db, case):
    return [row for row in db.fetch_rows("osmq.findings", status="open") if db.members[case] in row["members"]]


def list_edits(db, finding):
    rows = db.fetch_rows("osmq.finding_edits", finding_id=finding["finding_id"])
    return [(row["key"], row["old_value"], row["new_value"]) for row in rows]


@pytest.mark.parametrize(
    ("case", "kind", "expected_edits"),
    [
        ("maxspeed", "wrong_value", [("maxspeed", "70", "30")]),
        ("cyrillic_typo", "wrong_value", [("name", "Совеская улица", "Советская улица")]),
        ("lost_diacritic", "wrong_value", [("name", "Triq San Frangisk", "Triq San Franġisk")]),
        ("invalid", "wrong_value", [("lanes", "two lanes", None)]),
        ("missing_name", "missing_value", [("name", None, "Harbour Road")]),
        ("bridge", "missing_value", [("layer", None, "1")]),
        ("chain", "wrong_category", [("shop", "florist", "bakery")]),
        ("descriptive", "wrong_category", [("name", "bench", None)]),
        ("street_typo", "address_mismatch", [("addr:street", "Travistock Square", "Tavistock Square")]),
        ("city", "address_mismatch", [("addr:city", "Lodnon", "London")]),
        ("farm_0", "deprecated_tag", [("landuse", "farm", "farmland")] * 3),
        ("duplicate", "duplicate_object", []),
    ],
)
def test_consistency_findings_proposes_edit(scored_db, case, kind, expected_edits):
    [finding] = list_findings(scored_db, case)
    assert (finding["kind"], list_edits(scored_db, finding)) == (kind, expected_edits)


@pytest.mark.parametrize("case", ["named_bridge", "terrace", "neighbor"])
def test_consistency_findings_abstains(scored_db, case):
    assert list_findings(scored_db, case) == []


def test_consistency_findings_reason_states_counts(scored_db):
    [finding] = list_findings(scored_db, "maxspeed")
    expected = "Tagged maxspeed=70, but all 6 other ways of Camden Road have maxspeed=30, including both neighbours."
    assert finding["reason"] == expected


def test_consistency_findings_lists_both_duplicates(scored_db):
    [finding] = list_findings(scored_db, "duplicate")
    assert set(finding["members"]) == {scored_db.members["duplicate"], scored_db.members["original"]}


def test_value_suggestions_fills_gap_in_street(scored_db):
    way_id = int(scored_db.members["missing_surface"].partition("/")[2])
    [row] = scored_db.fetch_rows("osmq.value_suggestions", osm_type="way", osm_id=way_id)
    assert (row["key"], row["value"], row["probability"] > 0.7) == ("surface", "asphalt", True)


def test_suggest_draft_values_uses_suggested_category(scored_db):
    line = shapely.LineString([scored_db.sample_map.to_degrees(position) for position in ((0, 30), (100, 30))])
    drafts = [DraftObject("way/-1", {}, line), DraftObject("way/-2", {}, problem="it has no extent")]

    values = suggest_draft_values(scored_db, drafts, ["highway=residential", ""])

    assert [[value["tag"] for value in draft_values] for draft_values in values] == [["surface=asphalt"], []]


def test_apply_edits_fixes_one_finding_and_adds_another(rollback_db, tmp_path):
    def format_node(case, tags):
        node_id = int(rollback_db.members[case].partition("/")[2])
        lon, lat = rollback_db.sample_map.nodes[node_id][0]
        body = "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())
        return f'<node id="{node_id}" version="2" lon="{lon:.7f}" lat="{lat:.7f}">{body}</node>'

    nodes = format_node("street_typo", {"addr:street": "Tavistock Square"})
    nodes += format_node("terrace", {"addr:street": "Tavistok Square"})
    (tmp_path / "day.osc").write_text(f'<osmChange version="0.6"><modify>{nodes}</modify></osmChange>')
    changes.load_files(rollback_db, [tmp_path / "day.osc"])

    rollback_db.call_function("osmq_internal.publish_findings", "consistency", scoring.apply_edits(rollback_db, 0))

    statuses = {row["current_value"]: row["status"] for row in rollback_db.fetch_rows("osmq.findings")}
    assert (statuses["Travistock Square"], statuses["Tavistok Square"], statuses["70"]) == ("fixed", "open", "open")


def test_write_predictions_with_no_candidates(rollback_db):
    before = rollback_db.fetch_rows("osmq_data.consistency_scores")
    scoring.write_predictions(rollback_db, [4])
    assert rollback_db.fetch_rows("osmq_data.consistency_scores") == before


def test_evaluate_stage_restores_injected_errors_and_rolls_back(scored_db):
    before = scored_db.fetch_rows("osmq.roads")

    rows = run_evaluation(scored_db, "consistency", error_count=1).to_dict()["planted"]

    assert {row["kind"]: row["restored"] for row in rows}["address_mismatch"] == 1
    assert scored_db.fetch_rows("osmq.roads") == before


def test_find_duplicate_candidates_is_linear_on_one_spot(db, tmp_path):
    sample_map = MapBuilder()
    for index in range(300):
        sample_map.add_node((index / 1000, 0), amenity="cafe", name="Same Name")
    sample_map.load(db, tmp_path)
    ensure_stage_current(db, "consistency")

    keys = db.read_columns("osmq_data.consistency_objects")["object_key"]

    assert 299 <= len(db.fetch_rows("osmq_internal.find_duplicate_candidates", [keys])) <= 300 * 3
