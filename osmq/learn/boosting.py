"""Gradient-boosted trees, and ensembles in which each booster leaves out one fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np
lazy import xgboost

from osmq.learn.cross_validation import get_fold_model, iter_folds, predict_out_of_fold
from osmq.learn.store import Arrays


@dataclass(frozen=True)
class BoosterConfig:
    num_boost_round: int
    parameters: Mapping[str, Any] = field(default_factory=dict)
    # If set, the features' bins are the quantiles of at most this many rows, which is much faster than those of all.
    binning_rows: int | None = None

    def fit(
        self,
        features: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray | None = None,
        margins: np.ndarray | None = None,
    ) -> xgboost.Booster:
        """Train a booster, starting from the log-odds `margins`. The default objective is binary classification."""
        parameters = {"objective": "binary:logistic", "max_bin": 64, "seed": 0, **self.parameters}
        build_matrix = partial(
            xgboost.QuantileDMatrix, max_bin=parameters["max_bin"], nthread=parameters.get("nthread")
        )
        bins = build_matrix(features[:: len(features) // self.binning_rows + 1]) if self.binning_rows else None
        training_matrix = build_matrix(features, labels, weight=weights, base_margin=margins, ref=bins)
        return xgboost.train(parameters, training_matrix, self.num_boost_round)


def predict_booster(booster: xgboost.Booster, features: np.ndarray, margins: np.ndarray | None = None) -> np.ndarray:
    """Predict one value per row, or one per row and class. XGBoost itself returns shape (0, 0) for zero rows."""
    if len(features):
        return booster.inplace_predict(features, base_margin=margins)
    return booster.inplace_predict(np.zeros((1, booster.num_features()), np.float32))[:0]


def serialize_booster(booster: xgboost.Booster) -> np.ndarray:
    return np.frombuffer(booster.save_raw("ubj"), np.uint8)


def deserialize_booster(content: np.ndarray) -> xgboost.Booster:
    return xgboost.Booster(model_file=bytearray(content))


def compute_feature_importance(boosters: Sequence[xgboost.Booster], feature_names: Sequence[str]) -> dict[str, float]:
    """Return each feature's fraction of the total gain, in descending order."""
    gains = np.zeros(len(feature_names))
    for booster in boosters:
        for feature, gain in booster.get_score(importance_type="total_gain").items():
            gains[int(feature[1:])] += gain
    return {feature_names[index]: float(gains[index] / (gains.sum() or 1)) for index in np.argsort(-gains).tolist()}


@dataclass
class FoldModels:
    """One binary classifier per fold, trained on the other folds."""

    boosters: dict[int, xgboost.Booster]

    @classmethod
    def fit(
        cls, config: BoosterConfig, features: np.ndarray, labels: np.ndarray, folds: np.ndarray, margins: np.ndarray
    ) -> Self:
        """Train boosters that correct the log-odds `margins`. `folds` must have at least two distinct values."""
        return cls(
            {
                fold: config.fit(features[~test_mask], labels[~test_mask], margins=margins[~test_mask])
                for fold, test_mask in iter_folds(folds)
            }
        )

    def predict_out_of_fold(
        self, features: np.ndarray, folds: np.ndarray, margins: np.ndarray | None = None
    ) -> np.ndarray:
        """Predict each row's probability with the booster that left out its fold."""

        def predict_fold(fold: int, test_mask: np.ndarray) -> np.ndarray:
            fold_margins = None if margins is None else margins[test_mask]
            return predict_booster(get_fold_model(self.boosters, fold), features[test_mask], fold_margins)

        return predict_out_of_fold(folds, predict_fold).astype(float)

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        """Return the mean probability of all boosters, for rows that are in no training fold."""
        return np.mean([predict_booster(booster, features) for booster in self.boosters.values()], axis=0)

    def to_arrays(self) -> Arrays:
        return {f"fold_{fold}": serialize_booster(booster) for fold, booster in self.boosters.items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        names = {int(name.removeprefix("fold_")): name for name in arrays if name.startswith("fold_")}
        return cls({fold: deserialize_booster(arrays[name]) for fold, name in names.items()})
