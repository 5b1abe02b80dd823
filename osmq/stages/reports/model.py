"""The credibility model, its explanations, and the ranking for active learning.

`labels` has one value per report: 1 for credible, 0 for unreliable and NaN for unlabelled.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

from osmq.learn.calibration import Calibration
from osmq.learn.cross_validation import predict_out_of_fold
from osmq.learn.logistic import fit_logistic_regression
from osmq.learn.sampling import hash_to_uniform
from osmq.stages.reports.feature_builder import PRIOR_SCALE, Features, PriorScores
from osmq.stages.reports.matrices import encode_terms, look_up_rows, scale_rows
from osmq.stages.reports.prior import is_in_vocabulary

FOLD_COUNT = 5
_MIN_CALIBRATION_LABELS = 30
_CALIBRATION_L2_PENALTY = 0.22**-2
_EXPLORATION_WEIGHT = 10
_MAX_REASON_COUNT = 5
_MIN_REASON_EFFECT = 0.02


@dataclass
class CredibilityModel:
    """A logistic regression that is regularized toward the prior."""

    feature_hashes: np.ndarray  # Sorted.
    weights: np.ndarray  # Features by models. Model k excludes fold k, and the last one uses all labels.
    intercept: np.ndarray
    training_word_hashes: np.ndarray

    @classmethod
    def fit(cls, features: Features, labels: np.ndarray, folds: np.ndarray) -> CredibilityModel:
        indices = np.flatnonzero(~np.isnan(labels))
        matrix, labels, folds = features.matrix[indices], labels[indices], folds[indices]
        is_used = np.bincount(matrix.indices, minlength=matrix.shape[1]) + abs(features.initial_weights) > 0
        columns = np.flatnonzero(is_used)[np.argsort(features.hashes[is_used])]
        matrix, initial_weights = matrix[:, columns], features.initial_weights[columns]
        weights = np.tile(fit_logistic_regression(matrix, labels, prior_weights=initial_weights), (FOLD_COUNT + 1, 1))

        def predict_fold(fold: int, is_test: np.ndarray) -> np.ndarray:
            weights[fold] = fit_logistic_regression(matrix[~is_test], labels[~is_test], prior_weights=initial_weights)
            return expit(matrix[is_test] @ weights[fold])

        probabilities, calibration = predict_out_of_fold(folds, predict_fold), Calibration()
        if len(labels) >= _MIN_CALIBRATION_LABELS:
            calibration = calibration.fit(probabilities, labels, _CALIBRATION_L2_PENALTY)
        corpus = features.prior_scores.corpus
        return cls(
            features.hashes[columns],
            (calibration.slope * weights.T).astype(np.float32),
            np.array(calibration.intercept),
            corpus.word_hashes[np.unique(corpus.word_indicators[indices].indices)],
        )

    def predict_proba(self, features: Features, model_indices: np.ndarray) -> np.ndarray:
        """Return the probability that each report is credible, by the models from `select_models`."""
        logits = features.matrix @ look_up_rows(self.feature_hashes, self.weights, features.hashes)
        probabilities = expit(logits[np.arange(len(logits)), model_indices] + self.intercept)
        return _suppress_low_probabilities(probabilities, self.is_in_vocabulary(features.prior_scores))

    def explain_predictions(self, features: Features, model_indices: np.ndarray) -> list[str]:
        weights = look_up_rows(self.feature_hashes, self.weights, features.hashes)
        effects = features.matrix.copy()
        effects.data *= weights[effects.indices, np.repeat(model_indices, np.diff(effects.indptr))]
        prior_effects = scale_rows(features.prior_scores.effects, PRIOR_SCALE * weights[0, model_indices])
        names = features.names + features.prior_scores.effect_names
        return format_effects(sparse.hstack([effects, prior_effects]), names)

    def is_in_vocabulary(self, prior_scores: PriorScores) -> np.ndarray:
        """Return, for each report, whether enough of its words occur in the prior or in a training report."""
        is_training_word = np.isin(prior_scores.corpus.word_hashes, self.training_word_hashes)
        return is_in_vocabulary(prior_scores.corpus, prior_scores.is_known_word | is_training_word)


def select_models(labels: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Return, for each report, the index of a model that was not trained on its label."""
    return np.where(np.isnan(labels), FOLD_COUNT, folds)


def compute_prior_probabilities(prior_scores: PriorScores) -> np.ndarray:
    return _suppress_low_probabilities(expit(prior_scores.logits), prior_scores.is_in_vocabulary)


def format_effects(effects: sparse.csr_array, names: list[str]) -> list[str]:
    """List each row's largest effects. Columns with the same name are summed, and those with no name are omitted."""
    name_indicators, unique_names = encode_terms([name] if name else [] for name in names)
    totals = (effects @ name_indicators).tocoo()
    is_large = abs(totals.data) >= _MIN_REASON_EFFECT
    rows, columns, values = totals.row[is_large], totals.col[is_large], totals.data[is_large]
    # One sort key orders by row, and then by descending magnitude.
    order = np.argsort(rows + 1 / (1.5 + abs(values.astype(float))))
    order = order[np.arange(len(order)) - np.searchsorted(rows[order], rows[order]) < _MAX_REASON_COUNT]
    reasons: list[list[str]] = [[] for _ in range(effects.shape[0])]
    for row, column, value in zip(rows[order].tolist(), columns[order].tolist(), values[order].tolist(), strict=True):
        reasons[row].append(f"{unique_names[column]} {value:+.2f}")
    return [", ".join(row_reasons) or "nothing stands out" for row_reasons in reasons]


def rank_by_uncertainty(
    probabilities: np.ndarray, labels: np.ndarray, report_ids: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """Return the indices of the unlabelled reports, least certain first. Further near-duplicates come last."""
    is_labeled, jitter = ~np.isnan(labels), hash_to_uniform(report_ids)
    # Unscored reports are spread over the front of the ranking, so that they neither dominate it nor starve.
    certainties = np.where(np.isnan(probabilities), jitter / 4, abs(probabilities - 0.5))
    # With few labels the uncertainty is unreliable, and a random sample is more informative.
    certainties += jitter * _EXPLORATION_WEIGHT / (is_labeled.sum() + 1)
    order = np.argsort(certainties, kind="stable")
    order = order[~is_labeled[order]]
    is_new_group = np.zeros(len(order), dtype=bool)
    is_new_group[np.unique(groups[order], return_index=True)[1]] = True
    is_new_group &= ~np.isin(groups[order], groups[is_labeled])
    return np.concatenate([order[is_new_group], order[~is_new_group]])


def _suppress_low_probabilities(probabilities: np.ndarray, is_known_language: np.ndarray) -> np.ndarray:
    """Replace probabilities below 0.5 with NaN for unknown languages: numbers and links can only raise a score."""
    return np.where(is_known_language | (probabilities >= 0.5), probabilities, np.nan)
