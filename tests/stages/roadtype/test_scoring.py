from functools import partial
from itertools import chain

import numpy as np

from osmq import pipeline
from osmq.db import batches
from osmq.ingest import changes
from osmq.stages.roadtype.dataset import read_dataset
from osmq.stages.roadtype.neighbors import REGIONAL_GROUPS
from osmq.stages.roadtype.scoring import write_predictions
from osmq.stages.roadtype.tiles import iter_tiles
from tests.maps import shrink_blocks
from tests.stages.roadtype.road_maps import (
    build_map_with_errors,
    fetch_by_way_id,
    fetch_finding,
    review_finding,
    score_map,
    set_highway,
)


def test_write_predictions_ignores_own_class(scored_region, db, tmp_path):
    grid_map = build_map_with_errors()
    [way_id] = set_highway(grid_map, [("East", 3, 3)], "motorway")
    grid_map.ways[way_id][1].update(service="alley", living_street="yes", tracktype="grade1")

    changed = score_map(db, grid_map, tmp_path)

    assert changed.features[way_id] == scored_region.features[way_id]
    for name in ("predicted", "probability"):
        assert changed.predictions[way_id][name] == scored_region.predictions[way_id][name]


def test_refresh_is_independent_of_batch_size(scored_region, rollback_db, monkeypatch):
    monkeypatch.setattr("osmq.stages.roadtype.dataset.PREDICTION_BATCH_SIZE", 110)
    monkeypatch.setattr("osmq.stages.roadtype.neighborhood_features._BATCH_SIZE", 110)
    monkeypatch.setattr(batches, "run_batches", partial(batches.run_batches, in_process=True))

    pipeline.refresh_stages(rollback_db, ["roadtype"], full=True)

    assert fetch_by_way_id(rollback_db, "osmq.road_predictions") == scored_region.predictions


def test_write_predictions_with_no_keys(scored_region, rollback_db):
    write_predictions(rollback_db, [])
    assert fetch_by_way_id(rollback_db, "osmq.road_predictions") == scored_region.predictions


def test_refresh_keeps_features_when_scoring_fails(scored_region, rollback_db, tmp_path, monkeypatch):
    grid_map = build_map_with_errors()
    grid_map.ways[grid_map.wrong_way_id][1]["lanes"] = "5"
    load_diff(rollback_db, tmp_path, modified=format_way(grid_map, grid_map.wrong_way_id, "residential"))
    monkeypatch.setattr("osmq.stages.roadtype.training.train_model", None)

    [state] = pipeline.refresh_stages(rollback_db, ["roadtype"], full=True)

    assert state.status == "failed"
    assert fetch_by_way_id(rollback_db, "osmq.road_features") == scored_region.features


def format_way(grid_map, way_id, highway, new_id=None):
    node_ids, tags = grid_map.ways[way_id]
    body = "".join(f'<nd ref="{node_id}"/>' for node_id in node_ids)
    body += "".join(f'<tag k="{key}" v="{value}"/>' for key, value in (tags | {"highway": highway}).items())
    return f'<way id="{new_id or way_id}">{body}</way>'


def load_diff(db, directory, modified="", deleted_ids=()):
    deleted = "".join(f'<way id="{way_id}"/>' for way_id in deleted_ids)
    path = directory / "day.osc"
    path.write_text(f'<osmChange version="0.6"><modify>{modified}</modify><delete>{deleted}</delete></osmChange>')
    changes.load_files(db, [path])


def apply_diff(db, directory, **edits):
    load_diff(db, directory, **edits)
    pipeline.ensure_stage_current(db, "roadtype")


def test_apply_edits_closes_fixed_finding_without_training(scored_region, rollback_db, tmp_path):
    model = rollback_db.fetch_row("osmq_data.models", stage="roadtype", name="trained")

    apply_diff(rollback_db, tmp_path, modified=format_way(scored_region.map, scored_region.map.wrong_way_id, "primary"))

    assert fetch_finding(rollback_db, scored_region.map.wrong_way_id)["status"] == "fixed"
    assert rollback_db.fetch_row("osmq_data.models", stage="roadtype", name="trained") == model


def test_apply_edits_scores_new_way(scored_region, rollback_db, tmp_path):
    old_id = scored_region.map.way_at["North", 6, 2]

    apply_diff(
        rollback_db, tmp_path, modified=format_way(scored_region.map, old_id, "residential", 9000), deleted_ids=[old_id]
    )

    features = rollback_db.fetch_row("osmq.road_features", way_id=9000)
    assert (features["street_ways"], features["street_lanes"]) == (12, 3)
    assert fetch_finding(rollback_db, 9000)["suggested_value"] == "primary"


def test_apply_edits_changes_only_nearby_predictions(scored_region, rollback_db, tmp_path):
    first_way_of_street = scored_region.map.way_at["East", 0, 0]

    apply_diff(rollback_db, tmp_path, deleted_ids=[first_way_of_street])

    predictions = fetch_by_way_id(rollback_db, "osmq.road_predictions")
    assert predictions.keys() == scored_region.predictions.keys() - {first_way_of_street}
    assert 0 < sum(row != scored_region.predictions[way_id] for way_id, row in predictions.items()) < 20


def test_refresh_in_tiles_scores_each_road_once(scored_region, rollback_db, monkeypatch):
    monkeypatch.setattr("osmq.stages.roadtype.tiles.MAX_TILE_ROADS", len(scored_region.predictions) * 2 // 3)
    shrink_blocks(rollback_db, 0.005)

    pipeline.refresh_stages(rollback_db, ["roadtype"], full=True)

    tile_way_ids = [tile.way_ids for tile in iter_tiles(rollback_db)]
    assert len(tile_way_ids) > 1
    assert sorted(chain(*tile_way_ids)) == sorted(fetch_by_way_id(rollback_db, "osmq.road_predictions"))
    assert fetch_by_way_id(rollback_db, "osmq.road_features").keys() == scored_region.features.keys()
    assert fetch_finding(rollback_db, scored_region.map.wrong_way_id)["suggested_value"] == "primary"


def test_read_dataset_counts_distant_roads_in_regional_groups(scored_region):
    def count_regional_classes(dataset):
        index = np.searchsorted(dataset.way_ids, [scored_region.map.wrong_way_id])
        return next(dataset.iter_model_inputs(index, ["oneway"])).base_counts[:, -len(REGIONAL_GROUPS) :].tolist()

    partial_dataset = read_dataset(scored_region.db, [scored_region.map.wrong_way_id], includes_distant_roads=True)

    assert count_regional_classes(partial_dataset) == count_regional_classes(read_dataset(scored_region.db))


def test_apply_reviews_rescores_neighbors_without_training(scored_region, rollback_db):
    rollback_db.connection.execute("""UPDATE osmq_data.models SET details = details || '{"roads": 5000}'""")
    model = rollback_db.fetch_row("osmq_data.models", stage="roadtype", name="trained")
    review_finding(rollback_db, scored_region.map.wrong_way_id, "confirmed")

    pipeline.ensure_stage_current(rollback_db, "roadtype")

    predictions = fetch_by_way_id(rollback_db, "osmq.road_predictions")
    assert 0 < sum(row != scored_region.predictions[way_id] for way_id, row in predictions.items()) < 20
    assert rollback_db.fetch_row("osmq_data.models", stage="roadtype", name="trained") == model


def test_refresh_applies_old_review_together_with_diff(scored_region, rollback_db, tmp_path):
    rollback_db.connection.execute("""UPDATE osmq_data.models SET details = details || '{"roads": 5000}'""")
    review_finding(rollback_db, scored_region.map.wrong_way_id, "confirmed")
    rollback_db.connection.execute("UPDATE osmq_data.reviews SET reviewed_at = reviewed_at - interval '1 day'")
    neighbor_id = scored_region.map.way_at["East", 6, 6]

    apply_diff(rollback_db, tmp_path, deleted_ids=[scored_region.map.way_at["East", 0, 0]])

    assert rollback_db.fetch_row("osmq.road_predictions", way_id=neighbor_id) != scored_region.predictions[neighbor_id]
    assert not rollback_db.fetch_rows("osmq_internal.list_newly_reviewed_objects", ["roadtype"])
