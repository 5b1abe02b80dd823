"""Estimates the probability that an edit is harmful, from boosted trees and the rarity of its damage."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
lazy import xgboost
lazy from scipy.special import expit

from osmq.learn.boosting import BoosterConfig, deserialize_booster, predict_booster, serialize_booster
from osmq.learn.calibration import compute_log_odds
from osmq.learn.logistic import fit_logistic_regression
from osmq.learn.matrices import build_feature_matrix
from osmq.learn.store import Arrays
from osmq.stages.edits.rarity import RarityModel, compute_damage_measures

# The sign of each feature's effect, or 0 if it is free. The constraints extend to harm that the training data lacks.
MONOTONE_CONSTRAINTS = {
    "is_creation": 0,
    "is_deletion": 0,
    "dimension": 0,
    "importance": 1,
    "highway_level": 1,
    "old_length_m": 0,
    "age_days": 0,
    "lost_tag_count": 1,
    "added_tag_count": -1,
    "changed_tag_count": 0,
    "unknown_value_count": 1,
    "max_number_ratio": 1,
    "loses_category_key": 1,
    "changes_category": 1,
    "loses_all_tags": 1,
    "is_refinement": -1,
    "level_change": 1,
    "loses_name": 1,
    "keeps_old_value": -1,
    "new_speed_kmh": 1,
    "new_lane_count": 1,
    "reverses_oneway": 1,
    "closes_road": 1,
    "breaks_area": 1,
    "displacement_m": 1,
    "new_vertex_count": 0,
    "ref_count_change": 0,
    "length_change_m": 0,
    "length_ratio": 0,
    "lost_fraction": 1,
    "unreplaced_fraction": 1,
    "continued_end_count": 1,
    "has_category": 1,
    "old_name_letter_count": 1,
    "neighbor_count": 0,
    "old_value_neighbor_count": 1,
    "new_value_neighbor_count": -1,
    "old_name_neighbor_count": 1,
    "name_surprisal": 1,
    "name_surprisal_increase": 1,
    "name_distance": 1,
    "is_same_author": -1,
    "author_edit_count": -1,
    "is_revert": -1,
}
FEATURE_NAMES = list(MONOTONE_CONSTRAINTS)
AUTHOR_FEATURES = ("is_same_author", "author_edit_count")

_CONFIG = BoosterConfig(
    120,
    {
        "max_depth": 5,
        "eta": 0.15,
        "min_child_weight": 0.3,
        "colsample_bytree": 0.6,
        "max_bin": 256,
        "monotone_constraints": tuple(MONOTONE_CONSTRAINTS.values()),
    },
)
_MAX_ORDINARY_PROBABILITY = 0.001
# lost_fraction is estimated from five points, so a split can have a value up to this.
_LOST_FRACTION_RESOLUTION = 0.2


def mark_ordinary_edits(columns: Mapping[str, np.ndarray]) -> np.ndarray:
    """Return a mask of the reverts of logged edits and of the splits that change no tag. Neither is reported."""
    changes = ("lost_tag_count", "added_tag_count", "changed_tag_count", "displacement_m", "reverses_oneway")
    is_split = (columns["length_change_m"] < 0) & (columns["lost_fraction"] < _LOST_FRACTION_RESOLUTION)
    is_split &= (columns["dimension"] == 1) & ~build_feature_matrix(columns, changes).any(axis=1)
    return is_split | columns["is_revert"]


@dataclass(frozen=True)
class EditModel:
    booster: xgboost.Booster
    rarity_model: RarityModel
    # The intercept and slope of the log-odds as a function of rarity.
    rarity_weights: np.ndarray

    @classmethod
    def fit(
        cls, columns: Mapping[str, np.ndarray], is_injected: np.ndarray, is_reverted: np.ndarray, weights: np.ndarray
    ) -> Self:
        """Fit with every second row's author hidden, since public diffs have none."""
        features = build_feature_matrix(columns, FEATURE_NAMES)
        features[::2, [FEATURE_NAMES.index(name) for name in AUTHOR_FEATURES]] = np.nan
        measures, is_real_change = compute_damage_measures(columns), ~is_injected & ~columns["is_creation"]
        rarity_model = RarityModel.fit(measures[is_real_change], weights[is_real_change])
        design = np.column_stack([np.ones(len(measures)), rarity_model.compute_rarities(measures)])
        rarity_weights = fit_logistic_regression(design, is_injected, l2_penalty=0.1, sample_weights=weights)
        return cls(_CONFIG.fit(features, is_injected | is_reverted, weights), rarity_model, rarity_weights)

    def predict_proba(self, columns: Mapping[str, np.ndarray]) -> np.ndarray:
        """Average the log-odds of the trees and of the rarity."""
        tree_logits = compute_log_odds(predict_booster(self.booster, build_feature_matrix(columns, FEATURE_NAMES)))
        intercept, slope = self.rarity_weights
        rarity_logits = intercept + slope * self.rarity_model.compute_rarities(compute_damage_measures(columns))
        probabilities = expit((tree_logits + rarity_logits) / 2)
        return np.minimum(probabilities, np.where(mark_ordinary_edits(columns), _MAX_ORDINARY_PROBABILITY, 1))

    def to_arrays(self) -> Arrays:
        return {
            "booster": serialize_booster(self.booster),
            "quantiles": self.rarity_model.quantiles,
            "rarity_weights": self.rarity_weights,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(deserialize_booster(arrays["booster"]), RarityModel(arrays["quantiles"]), arrays["rarity_weights"])
