"""Calibrates scores to probabilities."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.special import expit, logit

from osmq.learn.logistic import fit_logistic_regression

# A slope of zero or less would erase or reverse the ranking.
_MIN_SLOPE = 0.05


def compute_log_odds(probabilities: np.ndarray) -> np.ndarray:
    return logit(np.clip(probabilities, 1e-6, 1 - 1e-6))


@dataclass(frozen=True)
class Calibration:
    """Platt scaling: a linear function of the log-odds. Fit it on out-of-fold scores."""

    slope: float = 1.0
    intercept: float = 0.0

    def __call__(self, probabilities: np.ndarray) -> np.ndarray:
        return expit(self.slope * compute_log_odds(probabilities) + self.intercept)

    def fit(self, probabilities: np.ndarray, labels: np.ndarray, l2_penalty: float = 1.0) -> Calibration:
        """Return the calibration that fits `labels`. `l2_penalty` shrinks its parameters toward this one's."""
        weights = fit_logistic_regression(
            np.column_stack([compute_log_odds(probabilities), np.ones(len(probabilities))]),
            labels,
            l2_penalty=l2_penalty,
            prior_weights=np.array([self.slope, self.intercept]),
            bounds=[(_MIN_SLOPE, None), (None, None)],
        )
        return Calibration(*map(float, weights))
