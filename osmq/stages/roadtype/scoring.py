"""Applies the stored models, and writes osmq_data.road_scores."""

from functools import partial

import numpy as np

from osmq.db import Database, Keys, Row, batches
from osmq.db.tables import roadtype as tables
from osmq.learn import store
from osmq.stages import Members
from osmq.stages.roadtype import error_model
from osmq.stages.roadtype.classes import CLASS_NAMES, UNKNOWN
from osmq.stages.roadtype.dataset import RoadDataset, read_dataset
from osmq.stages.roadtype.features import update_features
from osmq.stages.roadtype.model import ClassModel, ClassProbabilities
from osmq.stages.roadtype.model_files import ERROR_RATES, TRAINED, load_active_arrays
from osmq.stages.roadtype.model_inputs import ModelInputs
from osmq.stages.roadtype.sites import propose_classes
from osmq.stages.roadtype.tiles import iter_tiles


def write_predictions(db: Database, keys: Keys = None) -> None:
    """`keys` are way ids."""
    db.delete_rows(tables.road_scores, keys)
    for way_ids, context_ids in iter_tiles(db) if keys is None else [(keys, None)]:
        _write_scores(db, read_dataset(db, context_ids, includes_distant_roads=context_ids is not None), way_ids)
        if way_ids is not keys:
            db.analyze_table(tables.road_scores)


def apply_edits(db: Database, since_edit_count: int) -> Members:
    [scope] = db.execute_script("roadtype/find_edited_roads", since=since_edit_count, reviewed_ids=[])
    update_features(db, scope)
    return _rescore_roads(db, scope)


def apply_reviews(db: Database) -> Members | None:
    """Rescore the roads around the newly reviewed ones, whose labels are their neighbors' features."""
    model = db.fetch_row("osmq.models", stage="roadtype", name=TRAINED)
    if model and db.call_function("osmq_internal.is_retraining_due", "roadtype", model["details"]["roads"]):
        return None
    way_ids = db.read_columns("osmq_internal.list_newly_reviewed_objects", arguments=["roadtype"])["osm_id"]
    return _rescore_roads(db, db.execute_script("roadtype/find_edited_roads", since=None, reviewed_ids=way_ids)[0])


def delete_results(db: Database) -> None:
    db.delete_rows(tables.road_scores)
    for name in (TRAINED, ERROR_RATES):
        store.delete_model(db, "roadtype", name)


def predict_probabilities(
    db: Database, model_arrays: store.Arrays, dataset: RoadDataset, indices: np.ndarray, masks_own_fold: bool = False
) -> ClassProbabilities:
    """Predict the roads at `indices` in batches, which workers process if there are several."""
    inputs = dataset.iter_model_inputs(indices, model_arrays["feature_names"].tolist(), masks_own_fold)
    results = batches.run_batches(db, "roadtype: predicting classes", partial(_predict_batch, model_arrays), inputs)
    return ClassProbabilities.concatenate(results)


def _predict_batch(
    model_arrays: store.Arrays, db: Database, writer: batches.StagingWriter, inputs: ModelInputs
) -> ClassProbabilities:
    return ClassModel.from_arrays(model_arrays).predict_proba(inputs)


def _rescore_roads(db: Database, scope: Row) -> Members:
    db.delete_rows(tables.road_scores, scope["deleted_ids"])
    if scope["edited_ids"]:
        _write_scores(db, read_dataset(db, scope["context_ids"], includes_distant_roads=True), scope["edited_ids"])
    return [f"way/{way_id}" for way_id in scope["context_ids"] + scope["deleted_ids"]]


def _write_scores(db: Database, dataset: RoadDataset, way_ids: Keys) -> None:
    indices = np.flatnonzero(np.isin(dataset.way_ids, dataset.way_ids if way_ids is None else way_ids))
    if not len(indices):
        db.delete_rows(tables.road_scores, way_ids)
        return
    probabilities = predict_probabilities(db, load_active_arrays(db), dataset, indices)
    evidence = error_model.ErrorEvidence(dataset, indices, probabilities)
    parameters = error_model.load_error_parameters()
    rates = error_model.RegionErrorRates(*store.require_model(db, "roadtype", ERROR_RATES)["rates"])
    suspicion, proposals = evidence.predict_proba(parameters, rates), propose_classes(evidence)
    is_proposed = proposals.classes != UNKNOWN
    predicted = probabilities.predict_classes()
    first_rows = np.unique(proposals.sites, return_index=True)[1]
    scores = {
        "way_id": dataset.way_ids[indices],
        "highway": np.where(evidence.classes == UNKNOWN, "road", CLASS_NAMES[evidence.classes]),
        "predicted": CLASS_NAMES[predicted],
        "probability": error_model.select_columns(probabilities.blended, predicted),
        "suggested": np.where(is_proposed, CLASS_NAMES[proposals.classes], None),
        "suggested_probability": error_model.select_columns(probabilities.blended, proposals.classes),
        "suspicion": suspicion,
        "site_id": np.where(is_proposed, dataset.way_ids[indices[first_rows]][proposals.sites], None),
        "confidence": proposals.predict_confidence(suspicion, parameters),
    }
    db.replace_rows(tables.road_scores, scores, way_ids)
    db.execute_script("roadtype/select_sites", way_ids=way_ids)
