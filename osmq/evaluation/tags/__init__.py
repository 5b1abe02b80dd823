"""Compares the network, the paper's methods and a frequency baseline, in spatial cross-validation."""

import numpy as np

from osmq.db import Database
from osmq.errors import OsmqError
from osmq.evaluation import metrics
from osmq.evaluation.report import Evaluation
from osmq.evaluation.tags import paper
from osmq.evaluation.tags.cross_validation import FREQUENT_CATEGORY_COUNT, CrossValidation
from osmq.learn.sampling import draw_stratified_sample
from osmq.stages.tags.network.examples import CategorySets
from osmq.stages.tags.training import MIN_OBJECT_COUNTS, read_training_labels

_MAX_OBJECTS = 60_000
_METHODS = ("osmq", "paper", "paper_knn_cosine", "paper_knn_euclidean", "baseline", "osmq_with_other_tags")


def evaluate_stage(db: Database, ablation: bool = False) -> Evaluation:
    keys, labels = read_training_labels(db, is_building_type=False).values()
    rows, _ = draw_stratified_sample(keys, _MAX_OBJECTS)
    objects = paper.read_paper_features(db, keys[rows])
    results = CrossValidation(objects["object_key"], labels[rows], objects["fold"])
    if len(set(results.folds)) < 2:
        raise OsmqError("the map is too small to evaluate: all its 1 km cells are in one fold. Load a larger region.")
    results.run_network(db, is_building_type=False)
    c = results.run_paper_methods(objects, ablation)

    evaluation = Evaluation("tags")
    _add_precision_tables(evaluation, results, objects["geometry_type"])
    if ablation:
        table = [results.compute_precision(group) for group in paper.FEATURE_GROUPS]
        evaluation.add_table("ablation", "The paper's SVM on each group of features", table)
    outcomes = {method: (results.hits[method][:, 0], scores) for method, scores in results.top_scores.items()}
    if buildings := _cross_validate_building_types(db, results):
        method = "osmq_with_other_tags"
        table = [buildings.compute_precision(name) for name in (method, "osmq", "baseline")]
        evaluation.add_table("building_types", "The type of the buildings that have one", table)
        outcomes["building_types"] = buildings.hits[method][:, 0], buildings.top_scores[method]
    _add_calibration_table(evaluation, outcomes)
    evaluation.notes += [
        "Five folds of whole 1 km cells. An object shows its geometry and name; its neighbours keep their tags.",
        "A hit is any true category among the first k. misses_at_k is a method's misses over those of the paper's SVM.",
        f"paper is the SVM on geometry and text, with C tuned on a validation fold ({c}).",
        "baseline is the most frequent categories. osmq_with_other_tags also sees the tags that are no category.",
    ]
    if len(rows) < len(keys):
        evaluation.notes.append(f"All methods ran on a sample of {len(rows):,} of {len(keys):,} objects.")
    return evaluation


def _cross_validate_building_types(db: Database, category_results: CrossValidation) -> CrossValidation | None:
    keys, labels = read_training_labels(db, is_building_type=True).values()
    keys, label_rows, fold_rows = np.intersect1d(keys, category_results.keys, return_indices=True)
    results = CrossValidation(keys, labels[label_rows], category_results.folds[fold_rows])
    if len(keys) < MIN_OBJECT_COUNTS[True] or len(set(results.folds)) < 2:
        return None
    results.run_network(db, is_building_type=True)
    return results


def _add_precision_tables(evaluation: Evaluation, results: CrossValidation, geometry_types: np.ndarray) -> None:
    y_true, paper_row = CategorySets(results.labels), results.compute_precision("paper")
    table = [results.compute_precision(method) for method in _METHODS]
    for row in table:
        for k in (1, 5):
            paper_miss_rate = 1 - paper_row[f"p_at_{k}"]
            row[f"misses_at_{k}"] = (1 - row[f"p_at_{k}"]) / paper_miss_rate if paper_miss_rate else None
    evaluation.add_table("overall", f"Precision at 1, 5 and 10, over {len(y_true.categories):,} categories", table)
    frequent = set(y_true.categories[:FREQUENT_CATEGORY_COUNT])
    has_rare_category = np.array([not categories <= frequent for categories in y_true.unique_sets])[y_true.codes]
    if has_rare_category.any():
        table = [results.compute_precision(method, has_rare_category, frequent) for method in _METHODS]
        evaluation.add_table("without_frequent", f"Without the {len(frequent)} most frequent categories", table)
    table = [
        {"geometry": geometry_type} | results.compute_precision(method, geometry_types == geometry_type)
        for geometry_type in np.unique(geometry_types)
        for method in _METHODS[:-1]
    ]
    evaluation.add_table("by_geometry", "By geometry type", table)


def _add_calibration_table(evaluation: Evaluation, outcomes: dict[str, tuple[np.ndarray, np.ndarray]]) -> None:
    table = []
    for method, (is_correct, scores) in outcomes.items():
        evaluation.calibrations[method] = metrics.compute_reliability(is_correct, scores)
        is_confident = scores >= 0.9
        table.append(
            {
                "method": method,
                "calibration_error": metrics.compute_calibration_error(is_correct, scores),
                "scored_over_0.9": float(is_confident.mean()),
                "right_among_those": float(is_correct[is_confident].mean()) if is_confident.any() else None,
            }
        )
    evaluation.add_table("calibration", "Calibration of the first suggestion's score", table)
