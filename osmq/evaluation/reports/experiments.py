"""The experiments on one deployment. All `indices` select rows of a Dataset."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from osmq.db import Columns, Database
from osmq.evaluation import metrics
from osmq.learn.cross_validation import predict_out_of_fold
from osmq.learn.sampling import hash_to_uniform
from osmq.stages.reports import model
from osmq.stages.reports.feature_builder import Features

type Row = dict[str, Any]

METHODS = ("osmq", "paper", "paper_unforced", "baseline")
PAPER_LABEL_COUNTS = (35, 77)
_MIN_TEST_SIZE = 10
_MAX_EXAMPLE_COUNT = 5_000
_LABEL_BATCH_SIZE = 10
_REPORTED_LABEL_COUNTS = (40, 80, 140, 200)


@dataclass
class Dataset:
    """A prediction is an array with a row per report: its score, and 1 if it is classified as credible."""

    db: Database
    reports: Columns
    features: Features

    def mask_labels(self, training_indices: np.ndarray) -> np.ndarray:
        """Return the labels with NaN outside `training_indices`."""
        labels = np.full(len(self.reports["label"]), np.nan)
        labels[training_indices] = self.reports["label"][training_indices]
        return labels

    def predict_proba(self, training_indices: np.ndarray) -> np.ndarray:
        """Train the credibility model on `training_indices`, and return the probabilities of all reports."""
        labels, folds = self.mask_labels(training_indices), self.reports["fold"]
        fitted_model = model.CredibilityModel.fit(self.features, labels, folds)
        return fitted_model.predict_proba(self.features, model.select_models(labels, folds))

    def predict_all_methods(self, training_indices: np.ndarray, test_indices: np.ndarray) -> np.ndarray:
        """Return test reports by METHODS by score and class. `test_indices` must be sorted."""
        training_ids, test_ids = self.reports["report_id"][training_indices], self.reports["report_id"][test_indices]
        predictions = [
            classify_probabilities(self.predict_proba(training_indices)[test_indices]),
            predict_naive_bayes(self.db, training_ids, test_ids, forced=True),
            predict_naive_bayes(self.db, training_ids, test_ids, forced=False),
            np.tile([0, self.reports["label"][training_indices].mean() >= 0.5], (len(test_indices), 1)),
        ]
        return np.stack(predictions, axis=1)


def select_examples(reports: Columns) -> np.ndarray:
    """Return one labelled report per near-duplicate group, so that no group is on both sides of a split."""
    labeled_indices = np.flatnonzero(~np.isnan(reports["label"]))
    indices = labeled_indices[np.unique(reports["similar_group"][labeled_indices], return_index=True)[1]]
    return np.sort(_shuffle_indices(reports, indices, -1)[:_MAX_EXAMPLE_COUNT])


def classify_probabilities(probabilities: np.ndarray) -> np.ndarray:
    """Return a prediction. An unscored report has the score 0.5 and is not classified as credible."""
    return np.column_stack([np.nan_to_num(probabilities, nan=0.5), probabilities >= 0.5])


def predict_naive_bayes(db: Database, training_ids: np.ndarray, test_ids: np.ndarray, forced: bool) -> np.ndarray:
    """Return the prediction of the paper's filter, in the order of report_id."""
    columns = db.read_columns("osmq.naive_bayes", arguments=[training_ids, test_ids, forced])
    return np.column_stack([columns["log_odds"], columns["credible"]])


def compute_metrics(labels: np.ndarray, prediction: np.ndarray) -> Row:
    values = metrics.compute_binary_metrics(labels, prediction[:, 1])
    renamed_values = {"sensitivity" if name == "recall" else name: value for name, value in values.items()}
    return renamed_values | {"auc": metrics.compute_auc(labels == 1, prediction[:, 0])}


def average_rows(rows: list[Row]) -> Row:
    columns = {name: [row[name] for row in rows if row[name] is not None] for name in rows[0]}
    return {name: float(np.mean(values)) if values else None for name, values in columns.items()}


def evaluate_prior(dataset: Dataset, indices: np.ndarray) -> Row:
    prediction = classify_probabilities(model.compute_prior_probabilities(dataset.features.prior_scores)[indices])
    return {"method": "osmq", "tested": len(indices), **compute_metrics(dataset.reports["label"][indices], prediction)}


def run_cross_validation(dataset: Dataset, indices: np.ndarray) -> tuple[list[Row], list[dict[str, float]]]:
    """Return a row per method, and the reliability curve of the credibility model."""
    labels = dataset.reports["label"][indices]
    predictions = predict_out_of_fold(
        dataset.reports["fold"][indices],
        lambda _, is_test: dataset.predict_all_methods(indices[~is_test], indices[is_test]),
    )
    rows = [
        {"method": method, "tested": len(indices), **compute_metrics(labels, predictions[:, index])}
        for index, method in enumerate(METHODS)
    ]
    rows[0]["calibration_error"] = metrics.compute_calibration_error(labels, predictions[:, 0, 0])
    return rows, metrics.compute_reliability(labels, predictions[:, 0, 0])


def evaluate_few_labels(
    dataset: Dataset, indices: np.ndarray, draw_count: int, label_counts: Sequence[int] = PAPER_LABEL_COUNTS
) -> list[Row]:
    """Train on random samples of each of `label_counts`, and return the mean metrics on the other reports."""
    results = defaultdict(list)
    for size in label_counts:
        for draw in range(draw_count if len(indices) >= size + _MIN_TEST_SIZE else 0):
            shuffled_indices = _shuffle_indices(dataset.reports, indices, draw)
            test_indices = np.sort(shuffled_indices[size:])
            predictions = dataset.predict_all_methods(shuffled_indices[:size], test_indices)
            for index, method in enumerate(METHODS):
                results[size, method].append(
                    compute_metrics(dataset.reports["label"][test_indices], predictions[:, index])
                )
    return [
        {"labels": size, "method": method, "tested": len(indices) - size, **average_rows(rows)}
        for (size, method), rows in results.items()
    ]


def compute_learning_curves(dataset: Dataset, indices: np.ndarray, draw_count: int) -> dict[str, np.ndarray]:
    """Return the accuracy on a third of the reports after each batch of labels, for active and random selection."""
    reports, test_size = dataset.reports, len(indices) // 3
    batch_count = min(_REPORTED_LABEL_COUNTS[-1], test_size) // _LABEL_BATCH_SIZE
    curves = {strategy: np.zeros(batch_count) for strategy in ("offered", "random")}
    for draw in range(draw_count):
        test_indices, pool = np.split(_shuffle_indices(reports, indices, draw), [test_size])
        for strategy, curve in curves.items():
            selected, probabilities = pool[:0], model.compute_prior_probabilities(dataset.features.prior_scores)
            for batch in range(batch_count):
                queue = pool[len(selected) :]
                if strategy == "offered":
                    labels = dataset.mask_labels(selected)
                    queue = model.rank_by_uncertainty(
                        probabilities, labels, reports["report_id"], reports["similar_group"]
                    )
                selected = np.append(selected, queue[np.isin(queue, pool)][:_LABEL_BATCH_SIZE])
                probabilities = dataset.predict_proba(selected)
                curve[batch] += (
                    np.mean((probabilities[test_indices] >= 0.5) == reports["label"][test_indices]) / draw_count
                )
    return curves


def summarize_curves(curves: dict[str, np.ndarray]) -> list[Row]:
    """Return both accuracies at some label counts, and the count from which active selection matches random's."""
    offered, random = curves["offered"], curves["random"]
    rows = []
    for label_count in (count for count in _REPORTED_LABEL_COUNTS if count <= _LABEL_BATCH_SIZE * len(random)):
        index = label_count // _LABEL_BATCH_SIZE - 1
        batch_count = int(np.flatnonzero(offered < random[index]).max(initial=-1)) + 2
        needed_count = _LABEL_BATCH_SIZE * batch_count if batch_count <= len(offered) else None
        rows.append(
            {"labels": label_count, "random": random[index], "offered": offered[index], "offered_needs": needed_count}
        )
    return rows


def _shuffle_indices(reports: Columns, indices: np.ndarray, draw: int) -> np.ndarray:
    return indices[np.argsort(hash_to_uniform(reports["report_id"][indices], draw + 2))]
