"""Groups the roads that need another class into sites, and chooses one class per site."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from osmq.learn.matrices import build_indicator_matrix
from osmq.stages.roadtype.classes import CLASS_NAMES, CLASSES, IS_LINK, PARENT_CLASSES, RANKS, UNKNOWN
from osmq.stages.roadtype.error_model import (
    ErrorEvidence,
    ErrorParameters,
    average_by_group,
    compute_bounded_log_odds,
    compute_linear_scores,
    select_columns,
)
from osmq.stages.roadtype.neighbors import build_membership_matrix

# The model knows too little about a class with fewer training roads to reject it.
_MIN_CLASS_COUNT = 3
_MIN_CLASS_PROBABILITY = 0.4
_IS_MAIN_CLASS = RANKS[CLASSES.index("tertiary")] <= RANKS


@dataclass(frozen=True)
class Proposals:
    """Arrays with a value per row of `evidence`. `classes` is UNKNOWN for a road outside any site."""

    evidence: ErrorEvidence
    classes: np.ndarray
    sites: np.ndarray

    def build_features(self, suspicion: np.ndarray) -> dict[str, np.ndarray]:
        """Return the inputs of the confidence model, as means over each site."""
        evidence, dataset, tagged = self.evidence, self.evidence.dataset, self.evidence.classes
        proposed_continuations, tagged_continuations = (
            _count_outside_neighbors(evidence, self.sites, self.classes != UNKNOWN, "continuing", classes).clip(max=2)
            for classes in (self.classes, tagged)
        )
        features = {
            "suspicion_log_odds": compute_bounded_log_odds(np.nan_to_num(suspicion, nan=0.5)),
            "continuation_margin": proposed_continuations - tagged_continuations,
            "log_length": np.log1p(dataset.lengths_m[evidence.indices]),
            "is_dead_end": dataset.is_dead_end[evidence.indices],
            "is_unknown_class": tagged == UNKNOWN,
            "is_service": tagged == CLASSES.index("service"),
            "is_demotion_of_main_road": _IS_MAIN_CLASS[tagged] & ~_IS_MAIN_CLASS[self.classes],
            "proposes_rural_class": np.isin(CLASS_NAMES[self.classes], ("unclassified", "track")),
        }
        return {name: average_by_group(values, self.sites) for name, values in features.items()}

    def predict_confidence(self, suspicion: np.ndarray, parameters: ErrorParameters) -> np.ndarray:
        """Return the probability that a mapper who edits the site chooses the proposed class; NaN outside sites."""
        confidence = expit(compute_linear_scores(self.build_features(suspicion), parameters["confidence_weights"]))
        return np.where(self.classes == UNKNOWN, np.nan, confidence)


def propose_classes(evidence: ErrorEvidence) -> Proposals:
    """A site is a roundabout, or the flagged ways that share a street or continue each other."""
    tagged, indices = evidence.classes, evidence.indices
    neighbors, is_unknown = evidence.dataset.neighbors, tagged == UNKNOWN
    is_roundabout = evidence.dataset.is_roundabout[indices]
    ring_pairs = _restrict_pairs(neighbors.adjacency["touching"][indices][:, indices], is_roundabout)
    rings = connected_components(ring_pairs, directed=False)[1]
    probabilities = np.where(is_unknown[:, None], evidence.probabilities.blended, evidence.class_probabilities)
    probabilities = average_by_group(probabilities, rings)

    tagged_probabilities = select_columns(probabilities, tagged)[:, None]
    is_candidate = (probabilities > tagged_probabilities) & (probabilities >= _MIN_CLASS_PROBABILITY)
    is_candidate &= _find_allowed_changes(evidence)
    is_candidate[is_unknown] = True
    is_flagged = average_by_group(is_candidate.any(axis=1), rings) > 0

    pairs = ring_pairs
    for mask in (is_flagged & ~is_roundabout & is_unknown, is_flagged & ~is_roundabout & ~is_unknown):
        rows = np.flatnonzero(mask)
        _, first_rows, streets = np.unique(
            neighbors.groups["street"][indices[rows]], return_index=True, return_inverse=True
        )
        pairs = pairs + build_indicator_matrix(rows, rows[first_rows[streets]], pairs.shape)
        pairs = pairs + _restrict_pairs(neighbors.adjacency["continuing"][indices][:, indices], mask)
    sites = connected_components(pairs, directed=False)[1]

    classes = average_by_group(probabilities * is_candidate, sites).argmax(axis=1)
    is_member = is_flagged & np.where(is_roundabout, classes != tagged, select_columns(is_candidate, classes) > 0)
    is_member &= is_unknown | _fits_network(evidence, sites, classes, is_member)
    # Each other road gets a site of its own, so that it is in no member's mean.
    sites = np.unique(np.where(is_member, sites, -1 - np.arange(len(sites))), return_inverse=True)[1]
    return Proposals(evidence, np.where(is_member, classes, UNKNOWN), sites)


def _find_allowed_changes(evidence: ErrorEvidence) -> np.ndarray:
    """Return a mask of shape (roads, CLASSES): the changes that a reviewer can verify on the map."""
    tagged, dataset = evidence.classes, evidence.dataset
    # Whether a slip road counts as a link is a matter of convention. A link gets a class without `_link` only if it
    # is no slip road: it is on a roundabout, or is the straight continuation of that class at both ends.
    is_through_road = (_count_adjacent_labels(evidence, "continuing") == 2) | dataset.is_roundabout[
        evidence.indices, None
    ]
    # It gets another link class only if no road at its ends has its own class, with or without `_link`.
    is_at_ends = _count_adjacent_labels(evidence, "ends") > 0
    is_misranked = ~(is_at_ends & (RANKS[tagged, None] == RANKS)).any(axis=1, keepdims=True)
    link_changes = np.where(IS_LINK, is_misranked & is_at_ends[:, PARENT_CLASSES], is_through_road)
    is_allowed = np.where(IS_LINK[tagged, None], link_changes, ~IS_LINK)
    # Only a traffic sign distinguishes a living street from a residential road.
    is_allowed[:, CLASSES.index("living_street")] = False
    is_allowed[tagged == CLASSES.index("living_street"), CLASSES.index("residential")] = False
    # A numbered route usually has one class, so its other ways must not favor the tagged class.
    refs = dataset.neighbors.groups["ref"]
    ref_counts = build_membership_matrix(refs) @ (dataset.tagged_classes[:, None] == np.arange(len(CLASSES)))
    ref_counts = ref_counts[refs[evidence.indices]]
    is_allowed &= ref_counts >= select_columns(ref_counts, tagged)[:, None] - 1
    is_allowed[dataset.implied_classes[evidence.indices] == tagged] = False
    is_allowed[select_columns(evidence.probabilities.base_class_counts, tagged) < _MIN_CLASS_COUNT] = False
    return is_allowed


def _fits_network(evidence: ErrorEvidence, sites: np.ndarray, classes: np.ndarray, is_member: np.ndarray) -> np.ndarray:
    """Return, per road, whether its site's change neither isolates a main road nor interrupts a road of one class."""
    touching_count = _count_outside_neighbors(evidence, sites, is_member, "touching", PARENT_CLASSES[classes])
    continuation_count = _count_outside_neighbors(evidence, sites, is_member, "continuing", evidence.classes)
    return (~_IS_MAIN_CLASS[classes] | (touching_count > 0)) & (continuation_count < 2)


def _count_outside_neighbors(
    evidence: ErrorEvidence, sites: np.ndarray, is_member: np.ndarray, relation: str, classes: np.ndarray
) -> np.ndarray:
    """Return, per road, the number of neighbors of its site in `relation` that stay tagged with `classes`."""
    dataset, indices = evidence.dataset, evidence.indices
    kept_classes = dataset.tagged_classes.copy()
    kept_classes[indices[is_member]] = UNKNOWN
    rows, neighbors = dataset.neighbors.adjacency[relation][indices].nonzero()
    mask = is_member[rows] & (kept_classes[neighbors] == classes[rows]) & (classes[rows] != UNKNOWN)
    return np.bincount(sites[rows[mask]], minlength=len(sites))[sites]


def _count_adjacent_labels(evidence: ErrorEvidence, relation: str) -> np.ndarray:
    """Return, per road and class, the number of roads with that label in one of RoadNeighbors.adjacency."""
    rows, neighbors = evidence.dataset.neighbors.adjacency[relation][evidence.indices].nonzero()
    counts = np.zeros((len(evidence.indices), len(CLASSES) + 1), np.int16)  # The last column collects UNKNOWN.
    np.add.at(counts, (rows, evidence.dataset.labels[neighbors]), 1)
    return counts[:, :-1]


def _restrict_pairs(pairs: sparse.csr_array, mask: np.ndarray) -> sparse.csr_array:
    """Return the pairs in which both roads are in `mask`."""
    rows, columns = pairs.nonzero()
    is_kept = mask[rows] & mask[columns]
    return build_indicator_matrix(rows[is_kept], columns[is_kept], pairs.shape)
