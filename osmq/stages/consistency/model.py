"""The two pretrained models: one ranks the candidates for findings, and one the values for missing keys."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np
import xgboost

from osmq.learn.boosting import BoosterConfig, deserialize_booster, predict_booster, serialize_booster
from osmq.learn.calibration import Calibration
from osmq.learn.matrices import build_feature_matrix
from osmq.learn.store import Arrays

type FeatureColumns = Mapping[str, np.ndarray]

_SOURCES = (
    *(
        "street",
        "street_spelling",
        "layer",
        "stray_layer",
        "variant",
        "word_form",
        "word_typo",
        "abbreviation",
        "whitespace",
    ),
    *("lower_case", "upper_case", "address_street", "street_address", "address_area", "category_word", "category_tag"),
    *("category_brand", "descriptive_name", "generic_name", "deprecated", "invalid", "duplicate"),
)
_KEYS = ("name", "highway", "ref", "oneway", "maxspeed", "lanes", "surface", "layer", "addr:postcode", "addr:city")
_CANDIDATE_COLUMNS = (
    *("support_count", "own_count", "old_value_count", "new_value_count", "dimension", "size_m", "highway_rank"),
    *("new_highway_rank", "is_street", "is_poi", "is_structure", "is_roundabout", "is_documented", "end_count"),
    *("own_end_count", "branch_count", "difference_count", "distance_m", "distance_rank", "word_position"),
    *("token_count", "own_token_count", "is_same_group", "is_inside", "edit_distance", "similarity"),
    *("word_similarity", "old_length", "length_change", "is_case_change", "accent_change", "capital_change"),
    *("has_same_numbers", "old_word_count", "new_word_count"),
)
# More evidence for a proposal never lowers its probability, and more for the current value never raises it.
_CANDIDATE_MONOTONICITY = {
    **dict.fromkeys(("support_count", "support_fraction", "support_ratio", "end_count", "token_count"), 1),
    **dict.fromkeys(
        ("own_end_count", "own_token_count", "is_documented", "distance_m", "distance_rank", "old_word_count"), -1
    ),
    **dict.fromkeys(("similarity", "is_inside", "new_word_count"), 1),
}
_SUGGESTED_KEYS = ("surface", "lanes", "lit", "tracktype", "building")
_SCOPES = ("cell", "district", "region", "street", "end")
# Values that mappers refine, or add more often than the tagged objects suggest.
_SUGGESTED_VALUES = ("asphalt", "paved", "unpaved", "yes", "1", "2", "house", "residential")
_CONFIG = {"max_depth": 5, "eta": 0.06, "min_child_weight": 1, "lambda": 3, "subsample": 0.8, "colsample_bytree": 0.6}
_BOOST_ROUND_COUNT = 200


def encode_candidates(candidates: FeatureColumns) -> dict[str, np.ndarray]:
    support_count, own_count = candidates["support_count"], candidates["own_count"]
    return {
        **{name: candidates[name] for name in _CANDIDATE_COLUMNS},
        **{f"source={source}": candidates["source"] == source for source in _SOURCES},
        **{f"key={key}": candidates["key"] == key for key in _KEYS},
        "is_addition": np.equal(candidates["old_value"], None),  # type: ignore[call-overload]
        "support_fraction": support_count / np.maximum(candidates["total_count"], np.maximum(support_count, 1)),
        "support_ratio": (support_count + 1) / (np.maximum(own_count, 0) + 1),
        "rank_change": candidates["new_highway_rank"] - candidates["highway_rank"],
    }


def encode_suggestions(candidates: FeatureColumns) -> dict[str, np.ndarray]:
    counts = {f"{scope}_count": np.nan_to_num(candidates[f"{scope}_count"]) for scope in _SCOPES}
    # A group without tagged members says nothing, whereas one without the value speaks against it.
    fractions = {
        f"{scope}_fraction": np.where(counts[f"{scope}_count"], np.nan_to_num(candidates[f"{scope}_fraction"]), np.nan)
        for scope in _SCOPES
    }
    return {
        **counts,
        **fractions,
        **{name: candidates[name] for name in ("size_m", "highway_rank", "is_street", "oneway")},
        **{f"key={key}": candidates["key"] == key for key in _SUGGESTED_KEYS},
        **{f"value={value}": candidates["value"] == value for value in _SUGGESTED_VALUES},
    }


@dataclass(frozen=True)
class Ranker:
    """Boosted trees with a calibration, on the features that `encode_candidates` or `encode_suggestions` returns."""

    booster: xgboost.Booster
    feature_names: list[str]
    calibration: Calibration

    @classmethod
    def fit(cls, features: FeatureColumns, labels: np.ndarray, weights: np.ndarray) -> Self:
        """Fit the trees to `labels`, which may be fractions. The result is not calibrated."""
        names = list(features)
        signs = tuple(_CANDIDATE_MONOTONICITY.get(name, int(name.endswith("_fraction"))) for name in names)
        config = BoosterConfig(_BOOST_ROUND_COUNT, _CONFIG | {"monotone_constraints": signs})
        return cls(config.fit(build_feature_matrix(features, names), labels, weights), names, Calibration())

    def predict_proba(self, features: FeatureColumns) -> np.ndarray:
        return self.calibration(predict_booster(self.booster, build_feature_matrix(features, self.feature_names)))

    def to_arrays(self) -> Arrays:
        return {
            "booster": serialize_booster(self.booster),
            "feature_names": np.array(self.feature_names),
            "calibration": np.array(astuple(self.calibration)),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        calibration = Calibration(*arrays["calibration"].tolist())
        return cls(deserialize_booster(arrays["booster"]), arrays["feature_names"].tolist(), calibration)
