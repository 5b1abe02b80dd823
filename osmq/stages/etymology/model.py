"""The pretrained candidate classifier, and its regional correction. benchmarks/etymology_model.py builds the former."""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
lazy import xgboost

from osmq.learn.boosting import BoosterConfig, FoldModels
from osmq.learn.calibration import compute_log_odds
from osmq.learn.matrices import build_feature_matrix
from osmq.learn.store import Arrays, deserialize_arrays
from osmq.stages.etymology import target_encoder
from osmq.stages.etymology.names.street_queries import WordClass
from osmq.stages.etymology.target_encoder import Candidates, TargetEncoder, encode_city_bitsets

PRETRAINED_MODEL_PATH = Path(__file__).parent / "data" / "model.npz"
CITY_FOLD_COUNT = 5
MIN_REGIONAL_TRAINING_ROWS = 100

_METADATA_COLUMNS = (
    "street_id", "rank", "qid", "part_index", "part_count", "fold", "lon", "lat", "normalized_name",
    "may_be_common_noun",
)  # fmt: skip
_TOPONYMIC_ORDINAL = list(WordClass).index(WordClass.TOPONYMIC)
_MAX_TOPONYMIC_PROBABILITY = 0.5
_PRETRAINED_ROUND_COUNT = 200
_PRETRAINED_PARAMETERS = {"max_depth": 6, "eta": 0.08, "min_child_weight": 3, "gamma": 1.5, "colsample_bytree": 0.4}
# The full dump has more obscure persons and more places per person than the training data. Monotonicity constraints
# limit the effect of that distribution shift.
_MONOTONE_CONSTRAINTS = {
    **dict.fromkeys(("prior_score", "prior_fraction", "prior_margin", "sitelink_count", "has_local_article"), 1),
    **dict.fromkeys(("last_word_match", "first_word_match"), 1),
    **dict.fromkeys(("born_km", "died_km", "nearest_km", "is_living", "word_class", "person_count"), -1),
}
_REGIONAL_CONFIG = BoosterConfig(
    60, {"max_depth": 3, "eta": 0.05, "min_child_weight": 3, "lambda": 10, "colsample_bytree": 0.5}
)


@dataclass(frozen=True)
class PretrainedModel:
    """One booster per fold of cities. A training city is scored by the booster that left it out, any other by all."""

    feature_names: np.ndarray
    city_names: np.ndarray
    # West, south, east and north of each city, in degrees.
    city_bounds: np.ndarray
    encoder: TargetEncoder
    fold_models: FoldModels

    @classmethod
    def fit(
        cls,
        candidates: Candidates,
        labels: np.ndarray,
        city_indices: np.ndarray,
        city_names: np.ndarray,
        city_bounds: np.ndarray,
    ) -> Self:
        """`city_indices` has each row's index into `city_names` and `city_bounds`."""
        encoder, all_cities = TargetEncoder.fit(candidates, labels, city_indices), np.arange(len(city_names))
        boosters = {
            fold: fit_booster_without_cities(
                candidates, labels, city_indices, encoder, all_cities[fold::CITY_FOLD_COUNT]
            )
            for fold in range(CITY_FOLD_COUNT)
        }
        return cls(np.array(list_feature_names(candidates)), city_names, city_bounds, encoder, FoldModels(boosters))

    def predict_proba(self, candidates: Candidates) -> np.ndarray:
        city_indices = self.find_city_indices(candidates)
        features = build_encoded_matrix(candidates, self.encoder, encode_city_bitsets(city_indices))
        probabilities, is_in_city = np.empty(len(features)), city_indices >= 0
        folds = city_indices[is_in_city] % CITY_FOLD_COUNT
        probabilities[is_in_city] = self.fold_models.predict_out_of_fold(features[is_in_city], folds)
        probabilities[~is_in_city] = self.fold_models.predict_proba(features[~is_in_city])
        return probabilities

    def find_city_indices(self, candidates: Candidates) -> np.ndarray:
        """Return the index of the training city that contains each row, or -1."""
        lon, lat = candidates["lon"], candidates["lat"]
        city_indices = np.full(len(lon), -1)
        for index, (west, south, east, north) in enumerate(self.city_bounds):
            city_indices[(lon >= west) & (lon <= east) & (lat >= south) & (lat <= north)] = index
        return city_indices

    def to_arrays(self) -> Arrays:
        arrays = {"feature_names": self.feature_names, "city_names": self.city_names, "city_bounds": self.city_bounds}
        return arrays | asdict(self.encoder) | self.fold_models.to_arrays()

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        encoder = TargetEncoder(arrays["token_hashes"], arrays["positive_cities"], arrays["negative_cities"])
        fold_models = FoldModels.from_arrays(arrays)
        return cls(arrays["feature_names"], arrays["city_names"], arrays["city_bounds"], encoder, fold_models)


@dataclass(frozen=True)
class RegionalModel:
    """Corrects the pretrained model's `base_probabilities` with the region's labels, out of fold."""

    fold_models: FoldModels

    @classmethod
    def fit(cls, candidates: Candidates, labels: np.ndarray, base_probabilities: np.ndarray) -> Self | None:
        """Return None if there are fewer than MIN_REGIONAL_TRAINING_ROWS rows, or fewer than two folds."""
        if len(labels) < MIN_REGIONAL_TRAINING_ROWS or len(np.unique(candidates["fold"])) < 2:
            return None
        features, margins = _build_regional_matrix(candidates, base_probabilities), compute_log_odds(base_probabilities)
        return cls(FoldModels.fit(_REGIONAL_CONFIG, features, labels, candidates["fold"], margins))

    def predict_proba(self, candidates: Candidates, base_probabilities: np.ndarray) -> np.ndarray:
        features, margins = _build_regional_matrix(candidates, base_probabilities), compute_log_odds(base_probabilities)
        probabilities = self.fold_models.predict_out_of_fold(features, candidates["fold"], margins)
        # Most regions tag only the streets that are named after persons. That selection bias must not raise Sandstraße.
        return np.where(candidates["may_be_common_noun"], np.minimum(probabilities, base_probabilities), probabilities)


@cache
def load_pretrained_model() -> PretrainedModel:
    return PretrainedModel.from_arrays(deserialize_arrays(PRETRAINED_MODEL_PATH.read_bytes()))


def predict_link_probabilities(candidates: Candidates, regional_model: RegionalModel | None = None) -> np.ndarray:
    probabilities = load_pretrained_model().predict_proba(candidates)
    if regional_model:
        probabilities = regional_model.predict_proba(candidates, probabilities)
    return normalize_probabilities(candidates, cap_toponymic_names(candidates, probabilities))


def cap_toponymic_names(candidates: Candidates, probabilities: np.ndarray) -> np.ndarray:
    """Mappers rarely tag a Bachgasse that is named after a brook, so the labels overstate the composer."""
    is_toponymic = (candidates["word_count"] == 1) & (candidates["word_class"] == _TOPONYMIC_ORDINAL)
    return np.where(is_toponymic, np.minimum(probabilities, _MAX_TOPONYMIC_PROBABILITY), probabilities)


def normalize_probabilities(candidates: Candidates, probabilities: np.ndarray) -> np.ndarray:
    """Scale `probabilities` so that their sum is at most 1 for each street's name, and for each of its parts."""
    street_indices = np.unique(candidates["street_id"], return_inverse=True)[1]
    group_indices = street_indices * (candidates["part_index"].max(initial=0) + 1) + candidates["part_index"]
    return probabilities / np.maximum(np.bincount(group_indices, probabilities), 1)[group_indices]


def find_top_indices(street_ids: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return the row index of each street's highest score."""
    order = np.lexsort((-scores, street_ids))
    return order[np.unique(street_ids[order], return_index=True)[1]]


def fit_booster_without_cities(
    candidates: Candidates,
    labels: np.ndarray,
    city_indices: np.ndarray,
    encoder: TargetEncoder,
    excluded_city_indices: np.ndarray,
) -> xgboost.Booster:
    """Train a booster that sees `excluded_city_indices` neither as rows nor through `encoder`."""
    excluded_cities = encode_city_bitsets(city_indices) | np.bitwise_or.reduce(
        encode_city_bitsets(excluded_city_indices)
    )
    features = build_encoded_matrix(candidates, encoder, excluded_cities)
    feature_names = *list_feature_names(candidates), *target_encoder.FEATURE_NAMES
    constraints = tuple(_MONOTONE_CONSTRAINTS.get(name, 0) for name in feature_names)
    config = BoosterConfig(_PRETRAINED_ROUND_COUNT, _PRETRAINED_PARAMETERS | {"monotone_constraints": constraints})
    training_mask = ~np.isin(city_indices, excluded_city_indices)
    return config.fit(features[training_mask], labels[training_mask])


def list_feature_names(candidates: Candidates) -> list[str]:
    return [name for name in candidates if name not in _METADATA_COLUMNS]


def build_encoded_matrix(candidates: Candidates, encoder: TargetEncoder, excluded_cities: np.ndarray) -> np.ndarray:
    features = build_feature_matrix(candidates, list_feature_names(candidates))
    return np.hstack([features, encoder.transform(candidates, excluded_cities)])


def _build_regional_matrix(candidates: Candidates, base_probabilities: np.ndarray) -> np.ndarray:
    return np.column_stack([build_feature_matrix(candidates, list_feature_names(candidates)), base_probabilities])
