"""Converts class probabilities to the probability that mappers change a road's tagged class.

The odds are the sum of two terms. A logistic regression, pretrained on dated pairs of maps, covers what mappers
usually revise. The other term covers isolated errors, at the rate that is estimated for the region.
"""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from osmq.learn.store import get_pretrained_path
from osmq.stages.roadtype.classes import CLASS_HIERARCHY, CLASSES, IS_LINK, RANKS, UNKNOWN, is_paper_class
from osmq.stages.roadtype.dataset import RoadDataset
from osmq.stages.roadtype.model import ClassProbabilities
from osmq.stages.roadtype.neighbors import build_membership_matrix

# The content of ERROR_MODEL_FILE.
type ErrorParameters = dict[str, Any]

ERROR_MODEL_FILE = "error_model.json"

# Mappers may leave a regional convention as it is, so isolated errors rank first where they are frequent.
_ISOLATED_WEIGHT = 15
# The rates that are estimated for ways and for streets in a correct map.
_WAY_RATE_BIAS = 0.002
_STREET_RATE_BIAS = 0.01
# Clear isolated errors are too rare in the dated pairs to be learned. These prior rates find a single one.
_PRIOR_WAY_RATE = 0.002
_PRIOR_STREET_RATE = 0.003
_MAX_PRIOR_ODDS = 2
_EM_ITERATION_COUNT = 60
_EM_PSEUDO_COUNT = 100
_MINOR_CLASSES = ("unclassified", "living_street", "service", "track")


def load_error_parameters() -> ErrorParameters:
    return json.loads(get_pretrained_path("roadtype", ERROR_MODEL_FILE).read_text("utf-8"))


@dataclass(frozen=True)
class RegionErrorRates:
    """The estimated fractions of ways and of streets with an isolated error."""

    way_rate: float
    street_rate: float


class ErrorEvidence:
    """The evidence against the tagged classes of the roads at `indices`, which should include whole streets.

    `class_probabilities` come from the context model for an isolated way, and else from the base model's street mean.
    """

    def __init__(self, dataset: RoadDataset, indices: np.ndarray, probabilities: ClassProbabilities) -> None:
        self.dataset, self.indices, self.probabilities = dataset, indices, probabilities
        self.classes = dataset.tagged_classes[indices]
        self._groups = group_by_street_and_class(dataset.street_ids[indices], self.classes)
        self._group_sizes = np.bincount(self._groups)[self._groups]
        streets = dataset.neighbors.groups["street"]
        is_street_majority = (self._group_sizes > 1) & (2 * self._group_sizes >= np.bincount(streets)[streets[indices]])
        self._way_ratios = self._compute_likelihood_ratios(probabilities.context, probabilities.context_class_counts)
        base_ratios = self._compute_likelihood_ratios(probabilities.base, probabilities.base_class_counts)
        self._street_ratios = np.exp(average_by_group(np.log(base_ratios), self._groups)) * is_street_majority
        is_isolated = self._way_ratios > np.maximum(self._street_ratios / 2, 1)
        street_probabilities = average_by_group(probabilities.base, self._groups)
        self.class_probabilities = np.where(is_isolated[:, None], probabilities.context, street_probabilities)

    def estimate_rates(self) -> RegionErrorRates:
        is_counted = is_paper_class(self.classes)
        street_rows = np.flatnonzero(is_counted & (self._street_ratios > 0))
        street_rows = street_rows[np.unique(self._groups[street_rows], return_index=True)[1]]
        return RegionErrorRates(
            max(_estimate_error_rate(self._way_ratios[is_counted]) - _WAY_RATE_BIAS, 0),
            max(_estimate_error_rate(self._street_ratios[street_rows]) - _STREET_RATE_BIAS, 0),
        )

    def build_features(self) -> dict[str, np.ndarray]:
        """Return the inputs of the logistic regression."""
        tagged = self.classes
        alternatives = np.where(np.arange(len(CLASSES)) == tagged[:, None], 0, self.class_probabilities).argmax(axis=1)
        base_log_odds = compute_bounded_log_odds(select_columns(self.probabilities.base, tagged))
        return {
            "base_log_odds": average_by_group(base_log_odds, self._groups),
            "alternative_rank": RANKS[alternatives],
            "rank": RANKS[tagged],
            "is_link": IS_LINK[tagged],
            **{f"is_{name}": tagged == CLASSES.index(name) for name in _MINOR_CLASSES},
        }

    def predict_proba(self, parameters: ErrorParameters, rates: RegionErrorRates) -> np.ndarray:
        """Return the probability that mappers change the class; NaN for a road without one."""
        odds = np.exp(compute_linear_scores(self.build_features(), parameters["change_weights"]))
        prior_odds = _PRIOR_WAY_RATE * self._way_ratios + _PRIOR_STREET_RATE * self._street_ratios
        odds += prior_odds / (1 + prior_odds / _MAX_PRIOR_ODDS)
        odds += _ISOLATED_WEIGHT * (rates.way_rate * self._way_ratios + rates.street_rate * self._street_ratios)
        return np.where(self.classes == UNKNOWN, np.nan, odds / (1 + odds))

    def _compute_likelihood_ratios(self, probabilities: np.ndarray, class_counts: np.ndarray) -> np.ndarray:
        """Return P(tagged class | isolated error) / P(tagged class | no error)."""
        error_likelihoods = (probabilities * _build_transition_matrix().T[self.classes]).sum(axis=1)
        # The floor keeps a model from ruling out a class with few training rows.
        floor = 0.3 / (select_columns(class_counts, self.classes) + 1)
        return error_likelihoods / (select_columns(probabilities, self.classes) + floor) + 1e-6


def compute_linear_scores(features: dict[str, np.ndarray], weights: dict[str, float]) -> np.ndarray:
    return weights["intercept"] + np.column_stack([*features.values()]) @ [weights[name] for name in features]


def compute_bounded_log_odds(probabilities: np.ndarray) -> np.ndarray:
    return np.log((probabilities + 0.01) / (1.01 - probabilities))


def group_by_street_and_class(street_ids: np.ndarray, classes: np.ndarray) -> np.ndarray:
    return np.unique(street_ids * (len(CLASSES) + 1) + classes + 1, return_inverse=True)[1]


def average_by_group(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Replace each row of `values` with the mean of its group."""
    return ((build_membership_matrix(groups) @ values)[groups].T / np.bincount(groups)[groups]).T


def select_columns(matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return one value per row of `matrix`, from that row's entry of `columns`."""
    return matrix[np.arange(len(columns)), columns].astype(float)


def _build_transition_matrix() -> np.ndarray:
    """Return the relative likelihood that an isolated error turns the row's class into the column's."""
    size = len(CLASS_HIERARCHY)
    transitions = np.full((len(CLASSES), len(CLASSES)), 0.01)
    steps = np.abs(np.subtract.outer(np.arange(size), np.arange(size)))
    transitions[:size, :size] = np.where(steps > 1, 0.5, 1 / (steps == 1).sum(axis=1, keepdims=True))
    np.fill_diagonal(transitions, 0)
    return transitions


def _estimate_error_rate(likelihood_ratios: np.ndarray) -> float:
    """Estimate the fraction of isolated errors by expectation maximization."""
    rate = 0.01
    for _ in range(_EM_ITERATION_COUNT):
        posteriors = rate * likelihood_ratios / (rate * likelihood_ratios + 1 - rate)
        rate = float(posteriors.sum() / (len(likelihood_ratios) + _EM_PSEUDO_COUNT))
    return rate
