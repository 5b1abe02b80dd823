"""Tests the evidence, abstention, edits and review labels of the stage's findings."""

import json

import pytest

from osmq import pipeline
from osmq.db.tables import tags as tables
from osmq.stages.tags.confidence import load_agreement_rates
from tests.maps import MapBuilder

# By case: the tags of a point, and the category that the network is made to suggest for it.
POINT_CASES = {
    "name": ({"name": "Z Bakery"}, "shop=bakery"),
    "chinese_name": ({"name": "新药房"}, "amenity=pharmacy"),
    "subtag": ({"crossing": "marked"}, "highway=crossing"),
    "tag": ({"name": "Luigi", "cuisine": "pizza"}, "amenity=restaurant"),
    "lifecycle_prefix": ({"name": "Z Bakery", "disused:shop": "bakery"}, "shop=bakery"),
    "lifecycle_suffix": ({"name": "Z Bakery", "shop:disused": "bakery"}, "shop=bakery"),
    "closed_in_note": ({"name": "Z Bakery", "note": "Closed in May"}, "shop=bakery"),
    "preset_key": ({"name": "Z Bakery", "police": "offices"}, "shop=bakery"),
    "preset_tag": ({"crossing": "informal"}, "highway=crossing"),
    "negated_subtag": ({"crossing": "no"}, "highway=crossing"),
    "unknown_subtag_value": ({"crossing": "impossible"}, "highway=crossing"),
    "local_convention": ({"crossing": "unofficial"}, "highway=crossing"),
    "acronym": ({"name": "BAKERY - Boys"}, "shop=bakery"),
    "conflicting_word": ({"name": "Bakery Trattoria"}, "shop=bakery"),
    "no_evidence": ({"name": "Exante"}, "shop=bakery"),
    "import_key": ({"name": "Main Square", "register:type": "food"}, "amenity=restaurant"),
    "similar_name_nearby": ({"name": "Living Room Bakery"}, "shop=bakery"),
    "same_name_nearby": ({"name": "Academy Bakery"}, "shop=bakery"),
    "unnamed_nearby": ({"crossing": "marked"}, "highway=crossing"),
    "inside_same_category": ({"name": "Z Bakery"}, "shop=bakery"),
}
EXPECTED_REASONS = {
    "name": 'It has "bakery" in its name, and 31 of the 41 points and areas here that do are shop=bakery.',
    "chinese_name": 'It has "药房" in its name, and 30 of the 31 points and areas here that do are amenity=pharmacy.',
    "subtag": "It has crossing=marked, and 31 of the 33 points and areas here that do are highway=crossing.",
    "tag": "It has cuisine=pizza, and 30 of the 31 points and areas here that do are amenity=restaurant.",
    "between_two_ways": "It connects way/901 and way/902 end to end, and both are barrier=fence.",
}


def build_evidence_map():
    """Return a map, and by case the object key and the suggested category. Cases are 200 m apart."""
    builder, cases, x = MapBuilder(), {}, {}
    for index in range(30):
        builder.add_node((index * 9, -500), shop="bakery", name=f"B{index} Bakery")
        builder.add_node((index * 9, -600), amenity="pharmacy", name="药房")
        builder.add_node((index * 9, -700), highway="crossing", crossing="marked")
        builder.add_node(
            (index * 9, -800), {"register:type": "food"}, amenity="restaurant", cuisine="pizza", name="Trattoria"
        )
    for index in range(3):
        builder.add_node((index * 9, -900), crossing="unofficial")
    for index, (case, (tags, category)) in enumerate(POINT_CASES.items()):
        x[case] = index * 200
        cases[case] = builder.add_node((x[case], 0), tags) * 4 + 1, category
    builder.add_node((x["similar_name_nearby"], 30), shop="bakery", name="Living Room Club")
    builder.add_node((x["same_name_nearby"], 30), amenity="college", name="Academy Bakery")
    builder.add_node((x["unnamed_nearby"], 3), highway="crossing", crossing="marked")
    builder.add_box((x["inside_same_category"] - 5, -5), (10, 10), shop="bakery", name="Rye Bakery")
    builder.add_way([(0, 500), (20, 500)], barrier="fence", id=901)
    builder.add_way([(40, 500), (60, 500)], barrier="fence", id=902)
    cases["between_two_ways"] = builder.add_way([(20, 500), (40, 500)], height="2") * 4 + 2, "barrier=fence"
    cases["one_neighbor"] = builder.add_way([(60, 500), (80, 500)], height="2") * 4 + 2, "barrier=fence"
    for index in range(5):
        builder.add_box((index * 50, 700), (30, 30), {"building": "yes", "building:levels": "2"})
    cases["inside_building"] = builder.add_box((5, 705), (5, 5), {"building:levels": "2"}) * 4 + 2, "building=yes"
    builder.ids = {
        "key": builder.add_node((0, 900), amenty="pharmacy"),
        "redundant_key": builder.add_node((10, 900), amenty="pharmacy", amenity="pharmacy"),
        "conflicting_key": builder.add_node((20, 900), amenty="pharmacy", amenity="doctors"),
        "value": builder.add_node((30, 900), shop="bakrey"),
        "same_value": builder.add_node((40, 900), shop="bakrey"),
    }
    return builder, cases


BUILDER, CASES = build_evidence_map()


@pytest.fixture(scope="module")
def evidence_db(database_factory, tmp_path_factory):
    """The map is too small to train on, so the network's suggestions are given."""
    with database_factory() as db:
        BUILDER.load(db, tmp_path_factory.mktemp("evidence"))
        pipeline.refresh_stages(db, ["tags"])
        keys, categories = zip(*CASES.values(), strict=True)
        scores = {"tags": [[category] for category in categories], "scores": [[0.99]] * len(keys)}
        db.copy_rows(tables.tag_scores, {"object_key": list(keys), "is_building_type": [False] * len(keys), **scores})
        arguments = [list(keys), load_agreement_rates()]
        db.insert_from(tables.tag_proposals, "osmq_internal.compute_category_proposals", arguments)
        db.call_function("osmq_internal.publish_findings", "tags")
        yield db


def fetch_finding(db, object_key):
    return db.fetch_row("osmq.findings", osm_type=("node", "way")[object_key % 4 - 1], osm_id=object_key // 4)


def fetch_edits(db, node_id):
    rows = db.fetch_rows("osmq.finding_edits", osm_type="node", osm_id=node_id)
    return {(row["key"], row["old_value"], row["new_value"]) for row in rows}


def review_with_value(db, node_id, value):
    db.call_function("osmq.review_with_value", [fetch_finding(db, node_id * 4 + 1)["finding_id"]], value)


@pytest.mark.parametrize("case", EXPECTED_REASONS)
def test_tags_findings_states_evidence(evidence_db, case):
    finding = fetch_finding(evidence_db, CASES[case][0])

    assert finding["reason"] == f"No tag says what it is. {EXPECTED_REASONS[case]}"


@pytest.mark.parametrize("case", [case for case in CASES if case not in EXPECTED_REASONS])
def test_compute_category_proposals_abstains(evidence_db, case):
    assert fetch_finding(evidence_db, CASES[case][0]) is None


def test_tags_findings_adds_missing_category(evidence_db):
    assert fetch_edits(evidence_db, CASES["name"][0] // 4) == {("shop", None, "bakery")}


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("value", {("shop", "bakrey", "bakery")}),
        ("key", {("amenty", "pharmacy", None), ("amenity", None, "pharmacy")}),
        ("redundant_key", {("amenty", "pharmacy", None)}),
        ("conflicting_key", set()),
    ],
)
def test_tags_findings_edits_misspelled_tag(evidence_db, case, expected):
    assert fetch_edits(evidence_db, BUILDER.ids[case]) == expected


def test_review_lowers_confidence_only_within_pattern(evidence_db):
    keys = [BUILDER.ids[case] * 4 + 1 for case in ("value", "same_value", "key")]
    dismissed, similar, unrelated = (fetch_finding(evidence_db, key) for key in keys)

    with evidence_db.connection.transaction(force_rollback=True):
        evidence_db.call_function("osmq.review", [dismissed["finding_id"]], "dismissed")

        assert fetch_finding(evidence_db, keys[1])["confidence"] < similar["confidence"]
        assert fetch_finding(evidence_db, keys[2])["confidence"] == unrelated["confidence"]


def test_tags_findings_applies_corrected_spelling_to_other_objects(evidence_db):
    with evidence_db.connection.transaction(force_rollback=True):
        review_with_value(evidence_db, BUILDER.ids["value"], "shop=pastry")
        evidence_db.call_function("osmq_internal.publish_findings", "tags")

        assert fetch_edits(evidence_db, BUILDER.ids["same_value"]) == {("shop", "bakrey", "pastry")}


def test_refresh_stages_trains_on_corrected_category(rollback_db, tag_map):
    node_id = tag_map.ids["bakery"]
    review_with_value(rollback_db, node_id, "shop=pastry")

    pipeline.refresh_stages(rollback_db, ["tags"])

    finding = fetch_finding(rollback_db, node_id * 4 + 1)
    assert (finding["status"], finding["suggested_value"]) == ("confirmed", "shop=pastry")
    assert rollback_db.fetch_rows("osmq.tag_suggestions", tag="shop=pastry")
    assert not rollback_db.fetch_rows("osmq.tag_suggestions", osm_type="node", osm_id=node_id)


def test_find_peer_neighbors_reads_few_of_many_coincident_objects(rollback_db):
    rollback_db.connection.execute("""
        INSERT INTO osmq_data.tag_objects
        SELECT key, osmq_internal.project_to_layer('(0,0)', 0) + osmq_internal.compute_jitter(key),
            0, 1, 0, 0, NULL, 0, '{}'
        FROM generate_series(1000001, 1020001, 4) AS key;
        ANALYZE osmq_data.tag_objects
    """)

    query = "EXPLAIN (ANALYZE, FORMAT json) SELECT * FROM osmq_internal.find_peer_neighbors(1000001, '(0,0)', 0)"
    row_counts = []
    [row] = rollback_db.connection.execute(query)
    json.loads(json.dumps(row), object_hook=lambda node: row_counts.append(node.get("Actual Rows", 0)))

    assert max(row_counts) == 13
