"""Injects class errors in memory. No stored feature depends on a class, so the database needs no change."""

import numpy as np

from osmq.learn.sampling import hash_to_uniform
from osmq.stages.roadtype.classes import CLASS_HIERARCHY, UNKNOWN, is_paper_class
from osmq.stages.roadtype.dataset import RoadDataset
from osmq.stages.roadtype.error_model import group_by_street_and_class

ERROR_FRACTION = 0.02


def inject_way_errors(dataset: RoadDataset, seed: int) -> np.ndarray:
    """Return the classes with ERROR_FRACTION of the ways moved one step in CLASS_HIERARCHY."""
    return _shift_classes(dataset, np.arange(len(dataset.way_ids)), np.ones(len(dataset.way_ids), bool), seed)


def inject_street_errors(dataset: RoadDataset, seed: int) -> np.ndarray:
    """Like inject_way_errors, but move whole streets that have one class and at least two ways."""
    streets = dataset.neighbors.groups["street"]
    groups = group_by_street_and_class(streets, dataset.tagged_classes)
    sizes = np.bincount(groups)[groups]
    return _shift_classes(dataset, groups, (sizes > 1) & (sizes == np.bincount(streets)[streets]), seed)


def _shift_classes(dataset: RoadDataset, groups: np.ndarray, is_eligible: np.ndarray, seed: int) -> np.ndarray:
    classes = dataset.tagged_classes
    keys = dataset.way_ids[np.unique(groups, return_index=True)[1]][groups]
    candidates = np.flatnonzero(is_eligible & (classes != UNKNOWN) & (classes < len(CLASS_HIERARCHY)))
    shuffled = candidates[np.argsort(hash_to_uniform(keys[candidates], 100 + seed), kind="stable")]
    is_shifted = np.isin(groups, groups[shuffled[: max(round(ERROR_FRACTION * is_paper_class(classes).sum()), 1)]])
    steps = np.where(hash_to_uniform(keys, 200 + seed) < 0.5, 1, -1)
    steps = np.where((classes + steps < 0) | (classes + steps >= len(CLASS_HIERARCHY)), -steps, steps)
    return np.where(is_shifted, classes + steps, classes)
