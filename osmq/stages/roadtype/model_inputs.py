"""Builds the input matrices of the base model and the context model from features and neighbor class counts."""

from dataclasses import dataclass

import numpy as np

from osmq.stages.roadtype.classes import CLASSES, IS_LINK, RANKS
from osmq.stages.roadtype.neighbors import REGIONAL_GROUPS, RELATIONS

COUNT_SUMMARIES = ("count", "mean_rank", "max_rank", "mode", "service_share", "residential_share", "link_share")

_MEAN_RANK_RELATIONS = ("continuing", "street", "ends", "stroke", "nearby_same_keys", "touching_same_keys")
_MAX_RANK_RELATIONS = ("first_end", "last_end", "sides")
_CANDIDATE_RELATIONS = ("ends", "sides", "street", "nearby_same_keys")


@dataclass(frozen=True)
class TrainingSet:
    """The rows from which one booster learns. Counts have the shape (rows, RELATIONS, CLASSES)."""

    way_ids: np.ndarray
    features: np.ndarray
    neighbor_counts: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    # Two rows: the roads per class in the training folds, and in this sample of them.
    class_counts: np.ndarray


@dataclass(frozen=True)
class ModelInputs:
    """The rows to predict. `base_counts` omits each road's fold, and `context_counts` only the road itself."""

    features: np.ndarray
    base_folds: np.ndarray
    base_counts: np.ndarray
    context_folds: np.ndarray
    context_counts: np.ndarray
    # The fraction of the touching roads whose label is in `context_counts`.
    labeled_fractions: np.ndarray


def build_base_matrix(features: np.ndarray, neighbor_counts: np.ndarray) -> np.ndarray:
    summaries = summarize_counts(neighbor_counts).reshape(len(features), len(RELATIONS) * len(COUNT_SUMMARIES))
    return np.hstack([features, summaries])


def list_base_columns(feature_names: list[str]) -> list[str]:
    return [*feature_names, *(f"classes_{relation}_{name}" for relation in RELATIONS for name in COUNT_SUMMARIES)]


def build_context_matrix(
    features: np.ndarray, neighbor_counts: np.ndarray, rows: np.ndarray, candidates: np.ndarray
) -> np.ndarray:
    """Return a row for each pair of `rows` and `candidates` (classes).

    Columns are relative to the candidate class, so that rare classes share what is learned from frequent ones.
    """
    totals, mean_ranks, max_ranks = np.moveaxis(summarize_counts(neighbor_counts)[..., :3], 2, 0)
    support, totals = neighbor_counts[rows, :, candidates], totals[rows]
    mean_relations, max_relations = index_relations(_MEAN_RANK_RELATIONS), index_relations(_MAX_RANK_RELATIONS)
    blocks = (
        np.column_stack([RANKS, IS_LINK, np.arange(len(CLASSES))])[candidates],
        np.where(totals > 0, (support + 0.01) / (totals + 0.15), np.nan),
        support[:, mean_relations],
        np.hstack([mean_ranks[:, mean_relations], max_ranks[:, max_relations]])[rows] - RANKS[candidates, None],
        totals[:, : -len(REGIONAL_GROUPS)],
        features[rows],
    )
    return np.hstack(blocks, dtype=np.float32)


def find_neighboring_classes(neighbor_counts: np.ndarray) -> np.ndarray:
    """Return a mask of shape (rows, CLASSES): the classes that occur among each road's closest neighbors."""
    return neighbor_counts[:, index_relations(_CANDIDATE_RELATIONS)].sum(axis=1) > 0


def summarize_counts(neighbor_counts: np.ndarray) -> np.ndarray:
    """Return an array of shape (rows, RELATIONS, COUNT_SUMMARIES)."""
    totals = neighbor_counts.sum(axis=2)
    nan_if_empty = np.where(totals > 0, np.float32(0), np.float32("nan"))
    summaries = (
        totals,
        divide_or_nan(neighbor_counts @ RANKS, totals),
        ((neighbor_counts > 0) * RANKS).max(axis=2) + nan_if_empty,
        neighbor_counts.argmax(axis=2) + nan_if_empty,
        divide_or_nan(neighbor_counts[..., CLASSES.index("service")], totals),
        divide_or_nan(neighbor_counts[..., CLASSES.index("residential")], totals),
        divide_or_nan(neighbor_counts @ IS_LINK, totals),
    )
    return np.stack(summaries, axis=2, dtype=np.float32)


def index_relations(names: tuple[str, ...]) -> list[int]:
    return [RELATIONS.index(name) for name in names]


def divide_or_nan(numerators: np.ndarray, denominators: np.ndarray) -> np.ndarray:
    quotients = np.full(np.broadcast(numerators, denominators).shape, np.nan, np.float32)
    return np.divide(numerators, denominators, out=quotients, where=denominators > 0)
