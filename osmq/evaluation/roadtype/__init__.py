"""Evaluates the road-type stage against the paper's method."""

from pathlib import Path

import numpy as np

from osmq.db import Database
from osmq.db.tables import roadtype as tables
from osmq.errors import OsmqError
from osmq.evaluation import metrics
from osmq.evaluation.report import Evaluation
from osmq.evaluation.roadtype.comparison import (
    PAPER_FEATURE_GROUPS,
    MethodComparison,
    read_later_changes,
    score_error_ranking,
)
from osmq.evaluation.roadtype.error_injection import inject_street_errors, inject_way_errors
from osmq.learn.cross_validation import assign_random_folds
from osmq.progress import show_progress
from osmq.stages.roadtype.classes import CLASS_NAMES, CLASSES, PAPER_CLASSES
from osmq.stages.roadtype.error_model import load_error_parameters
from osmq.stages.roadtype.model import ClassModel
from osmq.stages.roadtype.model_files import IMPORTED, load_active_arrays
lazy from osmq.evaluation.classifiers import CLASSIFIERS

PAPER_FOLD_COUNT = 10


def evaluate_stage(
    db: Database, classifiers: bool = False, ablation: bool = False, planted: int = 0, later: Path | None = None
) -> Evaluation:
    """The parameters are the options of `osmq evaluate roadtype`."""
    evaluation, comparison = Evaluation("roadtype"), MethodComparison(db)
    dataset, active_model = comparison.dataset, ClassModel.from_arrays(load_active_arrays(db))
    imported_model = active_model if db.fetch_row("osmq.models", stage="roadtype", name=IMPORTED) else None
    protocols = {"cells": dataset.context_folds, "random": assign_random_folds(dataset.way_ids, PAPER_FOLD_COUNT)}

    with show_progress("Folds of whole cells"):
        predictions, probabilities = comparison.predict_all_methods(protocols["cells"], imported_model)
    title = f"Folds of whole 1 km cells, {len(comparison.y_true):,} roads"
    evaluation.add_table("cells", title, comparison.score_predictions(predictions))
    with show_progress("The paper's random folds"):
        random_predictions, _ = comparison.predict_all_methods(protocols["random"], imported_model)
    title = f"The paper's protocol: {PAPER_FOLD_COUNT} random folds"
    evaluation.add_table("random", title, comparison.score_predictions(random_predictions))
    _add_class_tables(evaluation, comparison.y_true, predictions)
    is_correct = comparison.y_true == predictions["osmq"]
    evaluation.calibrations["probability"] = metrics.compute_reliability(is_correct, probabilities)
    evaluation.importances["osmq"] = active_model.compute_feature_importance()
    evaluation.notes.append("All labels of the test fold are masked. Precision, recall and F1 are weighted by support.")
    if comparison.subregion_ids is not None:
        evaluation.notes.append(
            f"The region is large, so all methods ran on its {len(dataset.way_ids):,} central roads."
        )
    if imported_model:
        evaluation.notes.append(
            "osmq is the imported model. If it was trained on these roads, its scores are too high."
        )

    for protocol, folds in protocols.items():
        if classifiers:
            rows = _score_paper_variants(comparison, folds, {name: {"classifier": name} for name in CLASSIFIERS})
            evaluation.add_table(f"classifiers_{protocol}", f"The paper's six classifiers, {protocol}", rows)
        if ablation:
            variants = {f"without {group}": {"excluded": names} for group, names in PAPER_FEATURE_GROUPS.items()}
            rows = _score_paper_variants(comparison, folds, variants)
            evaluation.add_table(f"ablation_{protocol}", f"The paper's forest by feature group, {protocol}", rows)
    if planted:
        for unit, inject in (("ways", inject_way_errors), ("streets", inject_street_errors)):
            with show_progress(f"Injecting wrong {unit}"):
                rows = comparison.measure_injected_errors(inject, planted)
            evaluation.add_table(f"planted_{unit}", f"Injected errors found: whole {unit}", rows)
    if later:
        _add_reclassification_table(evaluation, db, comparison, later)
    return evaluation


def _score_paper_variants(comparison: MethodComparison, folds: np.ndarray, variants: dict[str, dict]) -> list[dict]:
    """`variants` has the keyword arguments of predict_with_paper, by method name."""
    classes = comparison.dataset.tagged_classes
    return comparison.score_predictions(
        {
            method: CLASS_NAMES[comparison.predict_with_paper(classes, folds, **options).argmax(axis=1)]
            for method, options in variants.items()
        }
    )


def _add_class_tables(evaluation: Evaluation, y_true: np.ndarray, predictions: dict[str, np.ndarray]) -> None:
    rows: dict[str, dict] = {}
    for method in ("osmq", "paper"):
        for scores in metrics.compute_per_class_metrics(y_true, predictions[method]):
            row = rows.setdefault(scores["class"], {"class": scores["class"], "count": scores["count"]})
            row |= {f"{method}_{name}": scores[name] for name in ("precision", "recall", "f1")}
        evaluation.confusions[method] = metrics.compute_confusion_matrix(y_true, predictions[method], [*PAPER_CLASSES])
    evaluation.add_table("per_class", "Per class, by cells", [rows[name] for name in CLASSES if name in rows])
    evaluation.add_table("confusion", "Confusion of osmq, by cells", evaluation.confusions["osmq"])


def _add_reclassification_table(
    evaluation: Evaluation, db: Database, comparison: MethodComparison, later_path: Path
) -> None:
    is_kept, is_reclassified = read_later_changes(db, comparison.dataset, later_path)
    suspicion = db.read_columns(tables.road_scores, comparison.subregion_ids, ["suspicion"])["suspicion"]
    mask = is_kept & comparison.mask
    if not mask.any():
        raise OsmqError(f"{later_path.name} has none of the loaded roads. Give a later extract of the same region.")
    scores_by_method = {
        "osmq": suspicion[mask],
        "paper": comparison.predict_paper_errors(comparison.dataset.tagged_classes)[mask[comparison.mask]],
        "baseline": np.zeros(mask.sum()),
    }
    rows = [{"method": m, **score_error_ranking(is_reclassified[mask], s)} for m, s in scores_by_method.items()]
    all_classes = is_reclassified[is_kept], suspicion[is_kept]
    rows.append({"method": "osmq, with unclassified and track", **score_error_ranking(*all_classes)})
    evaluation.add_table("reclassified", f"Reclassified by the time of {later_path.name}", rows)
    evaluation.calibrations["suspicion"] = metrics.compute_reliability(*all_classes)
    regions = ", ".join(load_error_parameters()["regions"])
    evaluation.notes.append(f"The error model was trained on {regions}. In those regions, osmq's scores are too high.")
