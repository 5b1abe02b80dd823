"""Fits and stores the regional correction."""

import numpy as np

from osmq.db import Database
from osmq.learn import store
from osmq.learn.boosting import FoldModels
from osmq.learn.sampling import draw_stratified_sample
from osmq.stages.etymology.features import read_features, select_rows
from osmq.stages.etymology.model import RegionalModel, load_pretrained_model

_STAGE_NAME = "etymology"
_MODEL_NAME = "regional"
_MAX_TRAINING_STREETS = 30_000


def train_model(db: Database) -> None:
    """With too few labels, no regional model is stored and the pretrained model applies alone."""
    label_rows = db.fetch_rows("osmq_internal.candidate_labels")
    labels_by_key = {(row["street_id"], row["rank"]): row["is_namesake"] for row in label_rows}
    street_ids = np.unique(np.array([street_id for street_id, _ in labels_by_key], np.int64))
    candidates = read_features(db, street_ids[draw_stratified_sample(street_ids, _MAX_TRAINING_STREETS)[0]])
    keys = list(zip(candidates["street_id"].tolist(), candidates["rank"].tolist(), strict=True))
    candidates = select_rows(candidates, np.array([key in labels_by_key for key in keys], bool))
    labels = np.array([labels_by_key[key] for key in keys if key in labels_by_key], bool)
    if model := RegionalModel.fit(candidates, labels, load_pretrained_model().predict_proba(candidates)):
        street_count = len(np.unique(candidates["street_id"]))
        details = {"streets": street_count, "candidates": len(labels), "right": int(labels.sum())}
        store.save_model(db, _STAGE_NAME, _MODEL_NAME, model.fold_models.to_arrays(), details)
    else:
        store.delete_model(db, _STAGE_NAME, _MODEL_NAME)


def load_regional_model(db: Database) -> RegionalModel | None:
    arrays = store.load_model(db, _STAGE_NAME, _MODEL_NAME)
    return RegionalModel(FoldModels.from_arrays(arrays)) if arrays else None
