"""Logistic regression with offsets and a Gaussian prior around given weights, which scikit-learn lacks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
lazy from scipy.optimize import minimize
lazy from scipy.special import expit

_TOLERANCE = 1e-4  # On the mean change of a weight in one iteration.


def fit_logistic_regression(
    features: Any,
    labels: np.ndarray,
    offsets: np.ndarray | float = 0.0,
    l2_penalty: np.ndarray | float = 1.0,
    prior_weights: np.ndarray | None = None,
    sample_weights: np.ndarray | float = 1.0,
    bounds: Sequence[tuple[float | None, float | None]] | None = None,
) -> np.ndarray:
    """Return the weights that maximize the posterior for the logits `offsets + features @ weights`.

    `features` is a dense or sparse matrix. `l2_penalty`, a scalar or one value per weight, applies to the difference
    from `prior_weights` (default: zero). `bounds` has a minimum and a maximum per weight.
    """
    prior_mean = np.zeros(features.shape[1]) if prior_weights is None else prior_weights
    transposed_features = features.T
    curvatures = np.empty(len(labels))  # Of the loss at the weights that were evaluated last.

    def compute_loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, deviation = offsets + features @ weights, weights - prior_mean
        probabilities = expit(logits)
        curvatures[:] = sample_weights * probabilities * (1 - probabilities)
        loss = (sample_weights * (np.logaddexp(0, logits) - labels * logits)).sum()
        gradient = transposed_features @ (sample_weights * (probabilities - labels))
        return loss + (l2_penalty * deviation) @ deviation / 2, gradient + l2_penalty * deviation

    def multiply_hessian(_: np.ndarray, vector: np.ndarray) -> np.ndarray:
        return transposed_features @ (curvatures * (features @ vector)) + l2_penalty * vector

    if bounds is not None:
        return minimize(compute_loss_and_gradient, prior_mean, jac=True, method="L-BFGS-B", bounds=bounds).x
    # Newton-CG takes no bounds, but is three times as fast on sparse text features.
    return minimize(
        compute_loss_and_gradient, prior_mean, jac=True, hessp=multiply_hessian, method="Newton-CG", tol=_TOLERANCE
    ).x
