"""Backtests the trust stage's scores against later corrections, and repeats the paper's Table 10."""

from datetime import datetime
from typing import Any

import numpy as np

from osmq.db import Database
from osmq.evaluation import metrics
from osmq.evaluation.classifiers import cross_validate_classes
from osmq.evaluation.report import Evaluation
from osmq.evaluation.trust.backtest import Backtest
from osmq.learn.cross_validation import assign_random_folds
from osmq.learn.matrices import build_feature_matrix
from osmq.learn.sampling import draw_stratified_sample
from osmq.stages.trust.model import load_pretrained_model, read_pretrained_file

_MIN_RELIABLE_CORRECTION_COUNT = 50
_MIN_FOREST_ROAD_COUNT = 20
_MAX_FOREST_ROAD_COUNT = 20_000
_FOREST_FOLD_COUNT = 10


def evaluate_stage(db: Database) -> Evaluation:
    evaluation = Evaluation("trust")
    _add_backtest(db, evaluation)
    _add_table_10(db, evaluation)
    return evaluation


def _add_backtest(db: Database, evaluation: Evaluation) -> None:
    backtest = Backtest(db)
    if not len(backtest.is_corrected):
        evaluation.notes.append(f"No road of {backtest.start:%Y-%m-%d} still exists, so there is no backtest.")
        return
    risks = backtest.predict_risks(load_pretrained_model())
    title = f"Roads as of {backtest.start:%Y-%m-%d}: was a tag changed or removed by {backtest.end:%Y-%m-%d}?"
    evaluation.add_table("future", title, backtest.compare_methods(risks))
    reliability = metrics.compute_reliability(backtest.is_corrected, risks["correction_risk"])
    evaluation.calibrations["correction_risk"] = reliability
    evaluation.add_table("calibration", "Predicted and observed risk", reliability)
    evaluation.notes.append(
        "An AUC of 0.5 is a random ranking. osmq ranks by correction_risk, the paper by low trust or by the low "
        "reputation of the last contributor, and the baseline by how many of the six tags a road has. The risk lacks "
        "the road-type stage's suspicion here, which exists only for the current map."
    )
    if (corrected_count := backtest.is_corrected.sum()) < _MIN_RELIABLE_CORRECTION_COUNT:
        evaluation.notes.append(f"With {corrected_count} corrected roads, these figures are very uncertain.")
    metadata = read_pretrained_file()
    trained_until = datetime.fromisoformat(metadata["learned_until"])
    overlap = "before this test begins" if trained_until <= backtest.start else "so this test is not independent of it"
    evaluation.notes += [
        f"The pretrained weights were fitted on {region} up to {trained_until:%Y-%m-%d}, {overlap}."
        for region, (lon, lat) in metadata["regions"].items()
        if db.call_function("osmq_internal.is_near_map", lon, lat)
    ]


def _add_table_10(db: Database, evaluation: Evaluation) -> None:
    roads = db.read_columns("osmq_internal.trust_samples")
    features = build_feature_matrix(roads, [name for name in roads if name not in ("way_id", "highway", "sample")])
    rows = []
    for sample in ("all", "trusted", "untrusted"):
        indices = np.flatnonzero((roads["sample"] == sample) | (sample == "all"))
        row: dict[str, Any] = {"sample": sample, "roads": len(indices), "used": len(indices)}
        row |= dict.fromkeys(("accuracy", "precision", "recall", "f1", "macro_f1", "commonest"))
        if len(indices) >= _MIN_FOREST_ROAD_COUNT:
            indices = indices[draw_stratified_sample(roads["way_id"][indices], _MAX_FOREST_ROAD_COUNT)[0]]
            classes = roads["highway"][indices].astype(str)
            folds = assign_random_folds(roads["way_id"][indices], _FOREST_FOLD_COUNT)
            predictions = cross_validate_classes("random_forest", features[indices], classes, folds)
            row |= metrics.compute_classification_metrics(classes, predictions)
            row |= {"used": len(indices), "commonest": float(np.unique_counts(classes).counts.max() / len(indices))}
        rows.append(row)
    title = "The paper's Table 10: its road-type forest within each sample, ten random folds"
    evaluation.add_table("table_10", title, rows)
    evaluation.notes.append(
        "trusted: trust from 0.8, last edited by a contributor of reputation 1. untrusted: trust up to 0.3, reputation "
        f"under 0.67. A sample needs {_MIN_FOREST_ROAD_COUNT} roads. commonest is the accuracy of always predicting "
        "the sample's majority class: the samples differ in their class distribution, so compare with that."
    )
