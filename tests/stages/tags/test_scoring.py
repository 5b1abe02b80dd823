import json

import numpy as np

from osmq import pipeline
from osmq.db.settings import change_setting
from osmq.db.tables import tags as tables
from osmq.ingest import changes
from osmq.stages.tags.scoring import write_predictions
from tests.maps import MapBuilder


def fetch_suggestions(db, osm_type, osm_id):
    return sorted(db.fetch_rows("osmq.tag_suggestions", osm_type=osm_type, osm_id=osm_id), key=lambda row: row["rank"])


def fetch_findings(db, kind):
    return {(row["osm_id"], row["suggested_value"], row["status"]) for row in db.fetch_rows("osmq.findings", kind=kind)}


def update_node_tags(db, node_id, tags):
    db.connection.execute("UPDATE osmq_data.points SET tags = %s WHERE node_id = %s", [json.dumps(tags), node_id])
    write_predictions(db, [node_id * 4 + 1])
    db.call_function("osmq_internal.publish_findings", "tags")


def test_write_predictions_ranks_categories_by_name(trained_db, tag_map):
    rows = fetch_suggestions(trained_db, "node", tag_map.ids["bakery"])

    assert rows[0]["tag"] == "shop=bakery"
    assert [row["rank"] for row in rows] == list(range(1, len(rows) + 1))
    assert [row["score"] for row in rows] == sorted((row["score"] for row in rows), reverse=True)


def test_write_predictions_excludes_misspelled_categories(trained_db):
    assert not {"shop=bakrey", "building=Yes"} & {row["tag"] for row in trained_db.fetch_rows("osmq.tag_suggestions")}


def test_write_predictions_infers_building_type_from_neighbors(trained_db, tag_map):
    rows = fetch_suggestions(trained_db, "way", tag_map.ids["untyped"])

    assert [row["tag"] for row in rows] == ["building=house", "building=apartments"]


def test_tags_findings_excludes_addresses_entrances_and_untyped_buildings(rollback_db, tag_map):
    change_setting(rollback_db, "tags.min_confidence", 0)

    write_predictions(rollback_db)
    rollback_db.call_function("osmq_internal.publish_findings", "tags")

    assert fetch_suggestions(rollback_db, "node", tag_map.ids["address"])
    assert fetch_findings(rollback_db, "missing_category") == {(tag_map.ids["bakery"], "shop=bakery", "open")}


def test_tags_findings_includes_misspellings(trained_db, tag_map):
    assert fetch_findings(trained_db, "misspelt_tag") == {
        (tag_map.ids["misspelled"], "shop=bakery", "open"),
        (tag_map.ids["capitalized"], "building=yes", "open"),
    }


def test_write_predictions_closes_finding_when_category_is_added(rollback_db, tag_map):
    node_id = tag_map.ids["bakery"]

    update_node_tags(rollback_db, node_id, {"name": "Corner Bakery", "shop": "bakery"})

    assert not fetch_suggestions(rollback_db, "node", node_id)
    assert (node_id, "shop=bakery", "fixed") in fetch_findings(rollback_db, "missing_category")


def test_write_predictions_rescores_only_given_keys(rollback_db, tag_map):
    node_id, other_suggestions = (
        tag_map.ids["misspelled"],
        fetch_suggestions(rollback_db, "way", tag_map.ids["untyped"]),
    )

    update_node_tags(rollback_db, node_id, {"name": "新药房"})

    assert fetch_suggestions(rollback_db, "node", node_id)[0]["tag"] == "amenity=pharmacy"
    assert (node_id, "shop=bakery", "fixed") in fetch_findings(rollback_db, "misspelt_tag")
    assert fetch_suggestions(rollback_db, "way", tag_map.ids["untyped"]) == other_suggestions


def test_write_predictions_detects_new_misspelled_key(rollback_db, tag_map):
    update_node_tags(rollback_db, tag_map.ids["address"], {"amenty": "pharmacy"})

    assert (tag_map.ids["address"], "amenity=pharmacy", "open") in fetch_findings(rollback_db, "misspelt_tag")


def test_write_predictions_accepts_empty_keys(rollback_db):
    expected = rollback_db.fetch_rows("osmq.tag_suggestions")

    write_predictions(rollback_db, [])

    assert rollback_db.fetch_rows("osmq.tag_suggestions") == expected


def test_apply_edits_removes_deleted_object_without_training(rollback_db, tag_map, tmp_path):
    node_id, models = tag_map.ids["bakery"], rollback_db.fetch_rows("osmq_data.models", stage="tags")
    (tmp_path / "day.osc").write_text(f'<osmChange version="0.6"><delete><node id="{node_id}"/></delete></osmChange>')
    changes.load_files(rollback_db, [tmp_path / "day.osc"])

    pipeline.ensure_stage_current(rollback_db, "tags")

    assert not fetch_suggestions(rollback_db, "node", node_id)
    assert (node_id, "shop=bakery", "fixed") in fetch_findings(rollback_db, "missing_category")
    assert rollback_db.fetch_rows("osmq_data.models", stage="tags") == models


def test_refresh_stages_is_deterministic(rollback_db):
    expected = rollback_db.read_columns(tables.tag_scores)

    pipeline.refresh_stages(rollback_db, ["tags"], full=True)

    actual = rollback_db.read_columns(tables.tag_scores)
    assert actual["tags"].tolist() == expected["tags"].tolist()
    np.testing.assert_allclose(np.concatenate(actual["scores"]), np.concatenate(expected["scores"]), atol=1e-4)


def test_refresh_stages_accepts_map_without_unlabeled_objects(rollback_db, tag_map):
    rollback_db.delete_rows("osmq_data.points", [tag_map.ids[name] for name in ("bakery", "address", "entrance")])
    rollback_db.delete_rows("osmq_data.ways", [tag_map.ids["untyped"]])

    [state] = pipeline.refresh_stages(rollback_db, ["tags"], full=True)

    assert (state.status, rollback_db.fetch_rows("osmq.tag_suggestions")) == ("done", [])


def test_refresh_stages_checks_spelling_when_training_data_is_insufficient(db, tmp_path, cli):
    builder = MapBuilder()
    node_id = builder.add_node((0, 0), amenity="resturant")
    builder.load(db, tmp_path)
    (tmp_path / "new.geojson").write_text('{"type": "Point", "coordinates": [10, 50]}')

    [state] = pipeline.refresh_stages(db, ["tags"])

    assert state.status == "too_little_data"
    assert fetch_findings(db, "misspelt_tag") == {(node_id, "amenity=restaurant", "open")}
    assert "has no model yet" in cli(db, "recommend", tmp_path / "new.geojson").err
