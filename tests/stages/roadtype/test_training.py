import numpy as np
import pytest

from osmq import pipeline
from osmq.stages.roadtype.classes import CLASSES
from osmq.stages.roadtype.dataset import read_dataset
from tests.maps import MapBuilder
from tests.sample_maps import build_grid_map
from tests.stages.roadtype.road_maps import fetch_by_way_id, fetch_finding, review_finding, score_map, set_highway


def read_label(db, way_id):
    dataset = read_dataset(db)
    return CLASSES[dataset.labels[np.searchsorted(dataset.way_ids, way_id)]]


def test_read_dataset_labels_confirmed_finding(scored_region, rollback_db):
    review_finding(rollback_db, scored_region.map.wrong_way_id, "confirmed")
    assert read_label(rollback_db, scored_region.map.wrong_way_id) == "primary"


def test_read_dataset_labels_corrected_value(scored_region, rollback_db):
    finding_id = fetch_finding(rollback_db, scored_region.map.wrong_way_id)["finding_id"]
    rollback_db.call_function("osmq.review_with_value", [finding_id], "secondary")
    assert read_label(rollback_db, scored_region.map.wrong_way_id) == "secondary"


def test_train_model_keeps_confirmed_finding(scored_region, rollback_db):
    review_finding(rollback_db, scored_region.map.wrong_way_id, "confirmed")
    assert pipeline.get_stage_state(rollback_db, *pipeline.select_stages(["roadtype"])).status == "stale"

    pipeline.ensure_stage_current(rollback_db, "roadtype")

    assert fetch_finding(rollback_db, scored_region.map.wrong_way_id)["status"] == "confirmed"


def test_train_model_ignores_dismissal(scored_region, rollback_db):
    unrelated_finding = fetch_finding(rollback_db, scored_region.map.wrong_way_id)
    review_finding(rollback_db, scored_region.map.wrong_street_ids[5], "dismissed")

    pipeline.ensure_stage_current(rollback_db, "roadtype")

    assert fetch_by_way_id(rollback_db, "osmq.road_predictions") == scored_region.predictions
    assert fetch_finding(rollback_db, scored_region.map.wrong_way_id) == unrelated_finding


def test_train_model_uses_pretrained_model_for_village(db, tmp_path):
    village = build_grid_map(blocks=4)
    [way_id] = set_highway(village, [("East", 2, 1)], "residential")

    score_map(db, village, tmp_path)

    assert db.fetch_row("osmq.models", stage="roadtype", name="trained")["details"]["is_adapted"] is False
    assert fetch_finding(db, way_id)["suggested_value"] == "primary"


@pytest.mark.parametrize(("tags", "status"), [({"highway": "road"}, "done"), ({"highway": "path"}, "too_little_data")])
def test_refresh_with_single_way(db, tmp_path, tags, status):
    builder = MapBuilder()
    builder.add_way([(0, 0), (100, 0)], tags)
    builder.load(db, tmp_path)

    [state] = pipeline.refresh_stages(db, ["roadtype"])

    assert state.status == status
