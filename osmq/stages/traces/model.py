"""Boosted trees that predict a slice's causes. Further trees correct the pretrained ones with labels."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
lazy import xgboost
lazy from scipy.special import expit

from osmq.learn.boosting import BoosterConfig, deserialize_booster, predict_booster, serialize_booster
from osmq.learn.store import Arrays, deserialize_arrays
from osmq.stages.traces.causes import EVIDENCE_BITS, LEARNED_CAUSES, MAP_DERIVED_CAUSES, WHOLE_SLICE_BIT

# With the logistic loss, the confident examples would have too little curvature to confine the correction.
CORRECTION_CONFIG = BoosterConfig(8, {"objective": "reg:squarederror", "max_depth": 6, "eta": 0.5, "alpha": 2.0})
# A label moves the log-odds of its slice to at least this value, which is a probability of 0.9, on its side.
LABEL_MARGIN = 2.2
# A smaller correction of the log-odds is ignored, so that a label does not rewrite the predictions of unrelated slices.
MIN_SHIFT = 0.2
PRETRAINED_MODEL_PATH = Path(__file__).with_name("data") / "model.npz"
LABEL_WEIGHT = 10.0
MIN_OUTSIDE_M = 40.0
MIN_OPEN_AREA_FRACTION = 0.6
MIN_SECOND_CAUSE_PROBABILITY = 0.5


@dataclass(frozen=True)
class CauseModel:
    """`correction` adds to the log-odds of the pretrained `booster`."""

    booster: xgboost.Booster
    correction: xgboost.Booster | None = None

    @classmethod
    def load_pretrained(cls, correction_arrays: Arrays | None = None) -> Self:
        """Load the pretrained model, with the correction from `to_arrays` if given."""
        booster = deserialize_booster(load_pretrained_arrays()["booster"])
        return cls(booster, deserialize_booster(correction_arrays["correction"]) if correction_arrays else None)

    @classmethod
    def fit(cls, features: np.ndarray, targets: np.ndarray) -> Self:
        """Fit a correction to these labelled slices. `targets` is from `encode_targets`.

        The correction's target is zero on simulated examples, so it changes only the slices that resemble a label with
        which the pretrained model disagrees.
        """
        pretrained, anchors = cls.load_pretrained(), load_pretrained_arrays()["features"].astype(np.float32)
        margins = pretrained._predict_margins(features)
        shifts = np.where(targets, np.maximum(margins, LABEL_MARGIN), np.minimum(margins, -LABEL_MARGIN)) - margins
        all_shifts = np.vstack([np.zeros((len(anchors), shifts.shape[1])), shifts])
        weights = np.append(np.ones(len(anchors)), np.full(len(targets), LABEL_WEIGHT))
        correction = CORRECTION_CONFIG.fit(
            np.vstack([anchors, features]), all_shifts, weights, np.zeros_like(all_shifts)
        )
        return cls(pretrained.booster, correction)

    def to_arrays(self) -> Arrays:
        return {"correction": serialize_booster(self.correction)} if self.correction else {}

    def compute_correction_digest(self) -> str | None:
        """Return a hash of the correction's trees that are not zero, or None if there are none."""
        trees = self.correction.get_dump() if self.correction else []
        nonzero_trees = [
            (index, tree) for index, tree in enumerate(trees) if tree.strip() not in ("0:leaf=0", "0:leaf=-0")
        ]
        return hashlib.sha256(repr(nonzero_trees).encode()).hexdigest()[:16] if nonzero_trees else None

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        """Return per row the probability of any anomaly, followed by that of each of LEARNED_CAUSES."""
        if not len(features):
            return np.empty((0, len(LEARNED_CAUSES) + 1), np.float32)
        margins = self._predict_margins(features)
        if self.correction:
            shifts = predict_booster(self.correction, features, np.zeros_like(margins))
            margins += np.where(np.abs(shifts) < MIN_SHIFT, 0, shifts)
        return expit(margins)

    def _predict_margins(self, features: np.ndarray) -> np.ndarray:
        return self.booster.inplace_predict(features, predict_type="margin")


def load_pretrained_arrays() -> Arrays:
    """Load the booster, a sample of its training `features`, and the `regions` in which they were simulated."""
    return deserialize_arrays(PRETRAINED_MODEL_PATH.read_bytes())


def encode_targets(cause_lists: list[list[str]]) -> np.ndarray:
    """Return a multi-label matrix with the columns of `CauseModel.predict_proba`."""
    rows = [{"missing_segment" if cause in MAP_DERIVED_CAUSES else cause for cause in row} for row in cause_lists]
    targets = [[bool(row - {"ok"}), *(cause in row for cause in LEARNED_CAUSES)] for row in rows]
    return np.array(targets, bool).reshape(-1, len(LEARNED_CAUSES) + 1)


def assign_causes(
    probabilities: np.ndarray, surroundings: Mapping[str, np.ndarray], threshold: float = 0.5
) -> dict[str, np.ndarray]:
    """Return the columns anomaly_probability, cause and second_cause for the output of `predict_proba`.

    `surroundings` has the columns open_share, outside_m and is_non_highway of the slices' matches.
    """
    is_outside = surroundings["outside_m"] >= MIN_OUTSIDE_M
    anomaly_probabilities, scores = np.where(is_outside, 1.0, probabilities[:, 0]), probabilities[:, 1:].copy()
    scores[is_outside, LEARNED_CAUSES.index("missing_segment")] = np.inf
    scores[is_outside, LEARNED_CAUSES.index("gps")] = scores[is_outside, LEARNED_CAUSES.index("matcher")] = 0.0
    top_indices = np.argsort(-scores, axis=1)[:, :2]
    causes = np.array(LEARNED_CAUSES, object)[top_indices]
    is_off_network = causes == "missing_segment"
    causes[is_off_network & (surroundings["open_share"] >= MIN_OPEN_AREA_FRACTION)[:, None]] = "open_area"
    causes[is_off_network & surroundings["is_non_highway"].astype(bool)[:, None]] = "non_highway"
    causes[is_off_network & is_outside[:, None]] = "outside_map"
    causes[np.take_along_axis(scores, top_indices, axis=1)[:, 1] < MIN_SECOND_CAUSE_PROBABILITY, 1] = None
    causes[anomaly_probabilities < threshold] = "ok", None
    return {"anomaly_probability": anomaly_probabilities, "cause": causes[:, 0], "second_cause": causes[:, 1]}


def compute_unsound_bits(predictions: Mapping[str, np.ndarray], slice_evidence: np.ndarray) -> np.ndarray:
    """Return per slice the evidence bits that exclude a pass from the usage.

    An anomalous slice loses the passes with a violation or a gap, and those with evidence for one of its causes. If
    the slice has no such evidence, the anomaly cannot be located, and it loses all passes.
    """
    violation_bits = EVIDENCE_BITS["one_way"] | EVIDENCE_BITS["no_access"] | EVIDENCE_BITS["missing_segment"]
    cause_bits = {
        "matcher": WHOLE_SLICE_BIT,
        **dict.fromkeys(MAP_DERIVED_CAUSES, EVIDENCE_BITS["missing_segment"]),
        **EVIDENCE_BITS,
    }
    unsound_bits = np.where(predictions["cause"] == "ok", 0, violation_bits)
    for cause, bit in cause_bits.items():
        has_cause = (predictions["cause"] == cause) | (predictions["second_cause"] == cause)
        unsound_bits[has_cause] |= np.where(slice_evidence[has_cause] & bit, bit, WHOLE_SLICE_BIT)
    return unsound_bits
