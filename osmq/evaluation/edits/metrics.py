"""Compares the edit model with fixed thresholds of the kind that OSMCha's filters use."""

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from osmq.db import Columns, Row


def compute_baseline_scores(dataset: Columns) -> np.ndarray:
    """Return the number of OSMCha-like rules that each edit triggers."""
    is_major = dataset["importance"] >= 0.6
    rules = [
        dataset["author_edit_count"] < 5,
        dataset["is_deletion"] & is_major,
        (dataset["changes_category"] | dataset["loses_category_key"]) & is_major,
        (dataset["name_distance"] > 0.5) | dataset["loses_name"],
        dataset["displacement_m"] > 100,
        dataset["unknown_value_count"] > 0,
        dataset["lost_tag_count"] >= 3,
        dataset["new_speed_kmh"] > 150,
    ]
    return np.sum(rules, axis=0)


def summarize_scores(dataset: Columns, scores: np.ndarray, threshold: np.ndarray | float) -> Row:
    """Return the ranking metrics on real reverts, and the fractions of edits whose score reaches `threshold`."""
    is_real, is_flagged, weights = dataset["injected_type"] == "", scores >= threshold, dataset["weight"]
    # The label is not defined for a creation.
    is_labeled = is_real & ~dataset["is_creation"]
    labels, labeled_scores, labeled_weights = (
        column[is_labeled] for column in (dataset["is_reverted"], scores, weights)
    )

    def compute_mean(values: np.ndarray, mask: np.ndarray) -> float | None:
        return float(np.average(values[mask], weights=weights[mask])) if mask.any() else None

    ranking_metrics = {"average_precision": average_precision_score, "auc": roc_auc_score}
    return {
        "reverts": int(labels.sum()),
        "revert_rate": compute_mean(dataset["is_reverted"], is_labeled),
        **{
            name: float(metric(labels, labeled_scores, sample_weight=labeled_weights)) if labels.any() else None
            for name, metric in ranking_metrics.items()
        },
        "real_ways_flagged": compute_mean(is_flagged, dataset["is_way"]),
        "flagged_reverted": compute_mean(dataset["is_reverted"], is_labeled & is_flagged),
        "injected_flagged": compute_mean(is_flagged, ~is_real),
    }
