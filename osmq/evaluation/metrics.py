"""The metrics by which every method of every stage is scored."""

from typing import Any

import numpy as np
from sklearn import metrics


def compute_classification_metrics(y_true: np.ndarray, y_pred: np.ndarray) -> dict[str, float]:
    """Return accuracy; precision, recall and F1 weighted by support; and macro-F1 over the classes in `y_true`."""
    options: dict[str, Any] = {"labels": np.unique(y_true), "zero_division": 0}
    macro_f1 = metrics.f1_score(y_true, y_pred, average="macro", **options)
    return _compute_scores(y_true, y_pred, average="weighted", **options) | {"macro_f1": float(macro_f1)}


def compute_binary_metrics(y_true: np.ndarray, y_pred: np.ndarray) -> dict[str, float]:
    """Return accuracy, and the precision, recall and F1 of the positive class."""
    return _compute_scores(y_true.astype(bool), y_pred.astype(bool), average="binary", zero_division=0)


def compute_per_class_metrics(y_true: np.ndarray, y_pred: np.ndarray) -> list[dict[str, Any]]:
    classes = np.unique(y_true)
    scores = metrics.precision_recall_fscore_support(y_true, y_pred, labels=classes, zero_division=0)
    return [
        {"class": name, "count": int(count), "precision": float(precision), "recall": float(recall), "f1": float(f1)}
        for name, precision, recall, f1, count in zip(classes.tolist(), *scores, strict=True)
    ]


def compute_auc(y_true: np.ndarray, scores: np.ndarray) -> float | None:
    """Return the area under the ROC curve, or None if `y_true` has only one class."""
    return float(metrics.roc_auc_score(y_true, scores)) if len(np.unique(y_true)) == 2 else None


def compute_precision_at_k(y_true: np.ndarray, scores: np.ndarray, k: int) -> float | None:
    """Return the fraction of positives among the `k` highest scores. Ties at the threshold count proportionally."""
    if not 0 < k <= len(scores):
        return None
    threshold = np.sort(scores)[-k]
    is_above = scores > threshold
    return float((y_true[is_above].sum() + y_true[scores == threshold].mean() * (k - is_above.sum())) / k)


def compute_reliability(y_true: np.ndarray, probabilities: np.ndarray, bin_count: int = 10) -> list[dict[str, float]]:
    """Return the mean probability, observed frequency and row count of each non-empty probability bin."""
    bins = np.minimum(probabilities * bin_count, bin_count - 1).astype(int)
    return [
        {"predicted": float(probabilities[mask].mean()), "observed": float(y_true[mask].mean()), "count": int(count)}
        for mask, count in ((bins == index, count) for index, count in zip(*np.unique_counts(bins), strict=True))
    ]


def compute_calibration_error(y_true: np.ndarray, probabilities: np.ndarray) -> float:
    """Return the expected calibration error."""
    bins = compute_reliability(y_true, probabilities)
    return sum(abs(row["predicted"] - row["observed"]) * row["count"] for row in bins) / len(y_true)


def compute_confusion_matrix(y_true: np.ndarray, y_pred: np.ndarray, classes: list[str]) -> list[dict[str, Any]]:
    """Return a row per true class, with a count per predicted class. Classes that never occur are omitted."""
    labels = [name for name in classes if name in y_true or name in y_pred]
    counts = metrics.confusion_matrix(y_true, y_pred, labels=labels).tolist() if len(labels) > 1 else [[len(y_true)]]
    return [{"true": name, **dict(zip(labels, counts[index], strict=True))} for index, name in enumerate(labels)]


def _compute_scores(y_true: np.ndarray, y_pred: np.ndarray, **options: Any) -> dict[str, float]:
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(y_true, y_pred, **options)
    scores = {"accuracy": metrics.accuracy_score(y_true, y_pred), "precision": precision, "recall": recall, "f1": f1}
    return {name: float(value) for name, value in scores.items()}
