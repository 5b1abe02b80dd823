"""A logistic regression for the probability that a mapper who edits the ways also connects or redirects them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
lazy from scipy.special import expit

from osmq.learn.logistic import fit_logistic_regression
from osmq.learn.store import get_pretrained_path

PRETRAINED_FILE_NAME = "confidence_model.json"
FAULT_TYPES = ("end", "overshoot", "duplicate_nodes", "crossing", "island", "trap")

# Each feature's prior weight: what tagging practice implies where the dated maps have few examples.
PRIOR_WEIGHTS = {
    "is_end": 1.0,
    "is_overshoot": 1.0,
    "is_duplicate_nodes": 1.0,
    "is_crossing": 0.5,
    "is_island": 0.0,
    "is_trap": 0.5,
    "log_end_gap": -0.5,
    "end_gap_excess": -0.5,
    "log_island_gap": 0.0,
    "island_alignment": 0.5,
    "is_street_island": 0.5,
    "is_service_end": 0.0,
    "is_restriction_trap": -1.0,
    "log_age": -0.3,
    "log_detour": 0.0,
    "is_stranded": 0.5,
    "log_cut_off_length": 0.0,
    "is_for_cars": 0.0,
    "is_track_or_path": 0.0,
    "is_named": 0.0,
    "log_traffic": 0.0,
    "is_same_name": 0.5,
    "is_same_highway": 0.0,
    "is_oneway": 0.0,
    "is_driveway": 0.0,
    "is_private": -0.5,
    "is_other_level": -1.0,
    "is_off_ground": -1.0,
    "has_steps": 0.0,
    "is_target_area": -0.5,
    "is_target_end": 0.0,
    "alignment": 0.0,
    "is_joined_otherwise": -1.5,
    "has_barrier_node": -1.0,
    "is_marked_dead_end": -1.5,
    "crosses_barrier": -2.0,
    "crosses_water_or_rail": -1.5,
    "touches_building": -1.5,
    "is_in_parking": -0.5,
    "is_in_open_area": -2.0,
}
FEATURE_NAMES = tuple(PRIOR_WEIGHTS)
_L2_PENALTY = 10.0
_SLOPE_L2_PENALTY = 5.0
# The rows of a larger group have this total weight, so that one import does not determine the model.
_MAX_GROUP_WEIGHT = 300


@dataclass(frozen=True)
class ConfidenceModel:
    weights: np.ndarray

    @classmethod
    def fit(cls, features: np.ndarray, is_fixed: np.ndarray, is_decided: np.ndarray, groups: np.ndarray) -> Self:
        """Learn which faults mappers fix, then calibrate on those that they fixed or whose ways they edited.

        `groups` has the index of each row's pair of maps. Each pair has its own intercept, as their activity differs.
        """
        counts = np.bincount(groups)
        sample_weights = (_MAX_GROUP_WEIGHT / counts.clip(_MAX_GROUP_WEIGHT))[groups]
        prior_weights = np.append(list(PRIOR_WEIGHTS.values()), np.zeros(len(counts)))
        penalties = np.repeat([_L2_PENALTY, 0.1], [len(FEATURE_NAMES), len(counts)])
        inputs = np.column_stack([features, np.eye(len(counts))[groups]])
        weights = fit_logistic_regression(inputs, is_fixed, 0.0, penalties, prior_weights, sample_weights)
        weights = weights[: len(FEATURE_NAMES)]
        logits = features[is_decided] @ weights
        slope, intercept = fit_logistic_regression(
            np.column_stack([logits, np.ones(len(logits))]),
            is_fixed[is_decided],
            l2_penalty=np.array([_SLOPE_L2_PENALTY, 0.1]),
            prior_weights=np.array([1.0, 0.0]),
        )
        # Every fault has exactly one type, so the types' weights hold the intercept.
        return cls(slope * weights + intercept * np.isin(FEATURE_NAMES, [f"is_{name}" for name in FAULT_TYPES]))

    @classmethod
    def from_named_weights(cls, weights: Mapping[str, float]) -> Self:
        return cls(np.array([weights[name] for name in FEATURE_NAMES]))

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        return expit(features @ self.weights)


def read_pretrained_file() -> dict:
    """Return the `weights` by feature name, and the `places` and `example_count` behind them."""
    return json.loads(get_pretrained_path("routing", PRETRAINED_FILE_NAME).read_text())


def stack_features(rows: np.ndarray) -> np.ndarray:
    """Return a column of feature arrays as a matrix, which may have zero rows."""
    return np.array(list(rows), float).reshape(-1, len(FEATURE_NAMES))
