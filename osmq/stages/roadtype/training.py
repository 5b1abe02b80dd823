"""Adapts the pretrained class model to the region, and estimates the region's rate of isolated errors."""

from dataclasses import asdict, astuple

import numpy as np

from osmq.db import Database
from osmq.db.executors import get_worker_count
from osmq.db.tables.roadtype import road_group_counts
from osmq.errors import InsufficientDataError
from osmq.learn import store
from osmq.learn.sampling import hash_to_uniform
from osmq.stages.roadtype.classes import UNKNOWN
from osmq.stages.roadtype.dataset import RoadDataset, read_dataset
from osmq.stages.roadtype.error_model import ErrorEvidence
from osmq.stages.roadtype.model import ClassModel
from osmq.stages.roadtype.model_files import ERROR_RATES, IMPORTED, TRAINED, load_active_arrays, load_pretrained_arrays
from osmq.stages.roadtype.scoring import predict_probabilities
from osmq.stages.roadtype.tiles import select_training_roads

# Every fold's model needs this many labeled roads. A smaller region uses the pretrained model unchanged.
_MIN_ADAPTATION_ROWS = 200
_MAX_ERROR_RATE_ROWS = 5_000


def train_model(db: Database) -> None:
    dataset = read_dataset(db, select_training_roads(db))
    if not len(dataset.way_ids):
        raise InsufficientDataError("the map has no roads.")
    db.materialize_view(road_group_counts, "osmq_internal.road_group_counts")
    if not db.fetch_row("osmq.models", stage="roadtype", name=IMPORTED):
        details = {"roads": len(dataset.way_ids), "is_adapted": has_enough_labels(dataset)}
        store.save_model(db, "roadtype", TRAINED, fit_class_model(dataset).to_arrays(), details)
    # The sample has whole streets, and at least one.
    uniforms = hash_to_uniform(dataset.street_ids)
    indices = np.flatnonzero(uniforms <= max(_MAX_ERROR_RATE_ROWS / len(uniforms), uniforms.min()))
    probabilities = predict_probabilities(db, load_active_arrays(db), dataset, indices)
    rates = ErrorEvidence(dataset, indices, probabilities).estimate_rates()
    store.save_model(db, "roadtype", ERROR_RATES, {"rates": np.array(astuple(rates))}, asdict(rates))


def fit_class_model(dataset: RoadDataset) -> ClassModel:
    model = ClassModel.from_arrays(load_pretrained_arrays())
    if not has_enough_labels(dataset):
        return model
    base_sets, context_sets = dataset.build_training_sets(model.feature_names)
    return model.adapt_to_region(base_sets, context_sets, get_worker_count())


def has_enough_labels(dataset: RoadDataset) -> bool:
    is_labeled = dataset.labels != UNKNOWN
    folds = dataset.base_folds[is_labeled], dataset.context_folds[is_labeled]
    largest_fold_size = max(np.bincount(labeled_folds, minlength=1).max() for labeled_folds in folds)
    return bool(is_labeled.sum() - largest_fold_size >= _MIN_ADAPTATION_ROWS and np.ptp(dataset.labels[is_labeled]))
