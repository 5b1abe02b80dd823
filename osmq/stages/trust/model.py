"""The probability that a road's tags are corrected: a logistic model per tag, combined and calibrated per road.

`tags` is a mapping of columns with one row per tag of a road, sorted by way_id.
"""

import json
from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace
from datetime import timedelta
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.special import expit

from osmq.learn.calibration import Calibration
from osmq.learn.logistic import fit_logistic_regression

type Arrays = Mapping[str, np.ndarray]

HORIZON = timedelta(days=730)
PRETRAINED_MODEL_PATH = Path(__file__).parent / "data" / "risk_model.json"

# Reasons are public, so they never name a feature that describes a contributor.
_PERSONAL_FEATURES = "contributor_overturned", "contributor_days", "upload_size"
_MIN_CAUSE_LOG_ODDS = 0.25
_CALIBRATION_PENALTY_PER_CORRECTOR = 25


@dataclass(frozen=True)
class RiskModel:
    """`features` holds names: a column of `tags`, or a pattern such as oneway=* that matches its `value_class`."""

    features: np.ndarray
    means: np.ndarray
    weights: np.ndarray
    intercept: float
    calibration: Calibration

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        calibration = Calibration(*arrays["calibration"])
        return cls(arrays["features"], arrays["means"], arrays["weights"], float(arrays["intercept"]), calibration)

    def to_arrays(self) -> dict[str, np.ndarray]:
        fields = vars(self) | {"calibration": astuple(self.calibration)}
        return {name: np.array(value) for name, value in fields.items()}

    @classmethod
    def fit(
        cls,
        tags: Arrays,
        priors: Mapping[str, tuple[float, float]],
        sample_weights: np.ndarray,
        window_indices: np.ndarray,
        is_full_window: np.ndarray,
    ) -> Self:
        """Fit the weights to `tags["corrected"]`. `priors` has each feature's prior weight and L2 penalty.

        Each time window has its own unpenalized intercept, so the weights learn only the ranking within a window. The
        model's intercept is the median over the windows that span the whole HORIZON.
        """
        names, window_count = np.array(list(priors)), len(is_full_window)
        features = _build_feature_matrix(tags, names)
        means = np.nanmean(features, axis=0)
        prior_weights, l2_penalties = np.array([*priors.values(), *[(-4, 0)] * window_count]).T
        design = np.hstack([np.nan_to_num(features - means), np.eye(window_count)[window_indices]])
        parameters = fit_logistic_regression(design, tags["corrected"], 0, l2_penalties, prior_weights, sample_weights)
        weights, intercepts = np.split(parameters, [len(names)])
        return cls(names, means, weights, float(np.median(intercepts[is_full_window])), Calibration())

    def calibrate(self, tags: Arrays) -> tuple[Self, dict[str, Any]]:
        """Return the model calibrated on the labels in `tags`, and statistics of those labels."""
        is_corrected = reduce_any_per_road(tags, tags["corrected"])
        details: dict[str, Any] = {"calibrated_on_roads": len(is_corrected), "corrected": int(is_corrected.sum())}
        if not is_corrected.any():
            return self, details
        # One contributor's mass edit predicts little, so the sample counts by its effective number of correctors.
        counts = np.unique_counts(tags["corrected_by"][tags["corrected"]]).counts.astype(float)
        corrector_count = counts.sum() ** 2 / (counts @ counts)
        l2_penalty = _CALIBRATION_PENALTY_PER_CORRECTOR * is_corrected.sum() / corrector_count
        uncalibrated_risks = replace(self, calibration=Calibration()).predict_proba(tags)
        calibration = self.calibration.fit(uncalibrated_risks, is_corrected, l2_penalty)
        return replace(self, calibration=calibration), details | {"effective_correctors": round(corrector_count, 1)}

    def predict_proba(self, tags: Arrays) -> np.ndarray:
        """Return for each road the probability that any of its tags is corrected within HORIZON."""
        return self.predict_risks(tags)["correction_risk"]

    def predict_risks(self, tags: Arrays) -> dict[str, np.ndarray]:
        """Return the columns of the table correction_risks. A missing feature value is imputed with its mean."""
        centered_features = np.nan_to_num(_build_feature_matrix(tags, self.features) - self.means)
        probabilities = expit(centered_features @ self.weights + self.intercept)
        road_starts = _find_road_starts(tags)
        uncalibrated_risks = 1 - np.multiply.reduceat(1 - probabilities, road_starts)
        risks = self.calibration(uncalibrated_risks)
        highway_probabilities = np.add.reduceat(probabilities * (tags["key"] == "highway"), road_starts)
        riskiest_indices = np.lexsort((-probabilities, tags["way_id"]))[road_starts]
        main_causes, second_causes = self._find_causes(centered_features[riskiest_indices])
        return {
            "way_id": tags["way_id"][road_starts],
            "correction_risk": risks,
            "highway_risk": risks * np.minimum(highway_probabilities / uncalibrated_risks, 1),
            "riskiest_key": tags["key"][riskiest_indices],
            "main_cause": main_causes,
            "second_cause": second_causes,
        }

    def _find_causes(self, centered_features: np.ndarray) -> np.ndarray:
        """Return the names of each row's strongest and second strongest feature, or None where it is weak."""
        is_reportable = ~np.isin(self.features, _PERSONAL_FEATURES) & ~np.char.endswith(self.features, "=*")
        contributions = centered_features.clip(min=0) * self.weights * is_reportable
        top_indices = np.argsort(-contributions, axis=1)[:, :2]
        names = self.features.astype(object)[top_indices]
        names[np.take_along_axis(contributions, top_indices, axis=1) < _MIN_CAUSE_LOG_ODDS] = None
        return names.T


def load_pretrained_model() -> RiskModel:
    return RiskModel.from_arrays({name: np.array(value) for name, value in read_pretrained_file()["model"].items()})


def read_pretrained_file() -> dict[str, Any]:
    """Return the pretrained model's arrays, with the regions and the date that it was trained on."""
    return json.loads(PRETRAINED_MODEL_PATH.read_text("utf-8"))


def reduce_any_per_road(tags: Arrays, mask: np.ndarray) -> np.ndarray:
    return np.logical_or.reduceat(mask, _find_road_starts(tags))


def _find_road_starts(tags: Arrays) -> np.ndarray:
    return np.unique(tags["way_id"], return_index=True)[1]


def _build_feature_matrix(tags: Arrays, names: np.ndarray) -> np.ndarray:
    codes: dict[str, int] = {}
    row_codes = np.fromiter((codes.setdefault(value_class, len(codes)) for value_class in tags["value_class"]), int)

    def build_column(name: str) -> np.ndarray:
        if name in tags:
            return tags[name].astype(float)
        return np.array([fnmatchcase(value_class, name) for value_class in codes], float)[row_codes]

    return np.column_stack(list(map(build_column, names)))
