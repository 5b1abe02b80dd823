"""Reads a region's labels and relations, and assembles the model's arrays for any subset of its roads."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from osmq.db import Columns, Database, Keys
from osmq.db.batches import split_keys
from osmq.db.tables import roadtype as tables
from osmq.learn.matrices import build_feature_matrix
from osmq.learn.sampling import draw_stratified_sample, hash_to_uniform
from osmq.stages.roadtype.classes import CLASSES, UNKNOWN, encode_classes
from osmq.stages.roadtype.graph import RoadGraph
from osmq.stages.roadtype.model_inputs import ModelInputs, TrainingSet, divide_or_nan
from osmq.stages.roadtype.neighbors import REGIONAL_GROUPS, NeighborClassCounter, RoadNeighbors

# Returns the matrix of the named features for sorted way ids, so that only one batch of them is in memory.
type FeatureReader = Callable[[np.ndarray, Sequence[str]], np.ndarray]

PREDICTION_BATCH_SIZE = 5_000
_MAX_TRAINING_ROWS = 16_000
_CONFIRMED_WEIGHT = 5
# These fractions of the training rows get no counts, or only out-of-fold counts, as in a district without classes.
_BASE_DROPOUT = 0.1
_CONTEXT_DROPOUT = 0.2


@dataclass(frozen=True)
class RoadDataset:
    """Arrays have a value per road, in the order of `way_ids`. `labels` and the folds also cover distant roads.

    `base_folds` keeps each street in one fold; otherwise a street that is wrong throughout would leak its class.
    """

    neighbors: RoadNeighbors
    street_ids: np.ndarray
    tagged_classes: np.ndarray
    # The class that a tag such as service=* implies, or UNKNOWN. The class model does not see it.
    implied_classes: np.ndarray
    is_roundabout: np.ndarray
    is_dead_end: np.ndarray
    lengths_m: np.ndarray
    is_confirmed: np.ndarray
    labels: np.ndarray
    base_folds: np.ndarray
    context_folds: np.ndarray
    read_features: FeatureReader

    @property
    def way_ids(self) -> np.ndarray:
        return self.neighbors.way_ids

    def with_classes(self, classes: np.ndarray) -> Self:
        """Return a copy in which the roads are tagged and labeled with `classes`."""
        return replace(self, tagged_classes=classes, labels=classes)

    def with_folds(self, folds: np.ndarray) -> Self:
        return replace(self, base_folds=folds, context_folds=folds)

    def build_training_sets(
        self, feature_names: Sequence[str], max_rows: int = _MAX_TRAINING_ROWS, cross_validates: bool = True
    ) -> list[dict[int, TrainingSet]]:
        """Return the base model's and the context model's sets, by test fold, whose labels are masked even in counts.

        Without `cross_validates`, each model gets one set from all folds, with the key -1.
        """
        samples = [
            {
                fold: self._draw_sample(folds != fold, max_rows)
                for fold in (np.unique(folds).tolist() if cross_validates else [-1])
            }
            for folds in (self.base_folds, self.context_folds)
        ]
        all_indices = np.unique(np.concatenate([indices for by_fold in samples for indices in by_fold.values()]))
        features = self.read_features(self.way_ids[all_indices], feature_names)
        all_pairs = self.neighbors.find_neighbors(all_indices)

        def build_training_set(indices: np.ndarray, fold: int, is_base: bool) -> TrainingSet:
            folds = self.base_folds if is_base else self.context_folds
            labels, way_ids = np.where(folds == fold, UNKNOWN, self.labels), self.way_ids[indices]
            rows = np.searchsorted(all_indices, indices)
            counter = NeighborClassCounter(self.neighbors, labels, folds)
            pairs = {name: matrix[rows] for name, matrix in all_pairs.items()}
            counts = counter.count_classes(indices, pairs, out_of_fold=is_base)
            if is_base:
                counts[hash_to_uniform(way_ids, 1) < _BASE_DROPOUT] = 0
            else:
                mask = hash_to_uniform(way_ids, 2) < _CONTEXT_DROPOUT
                pairs = {name: matrix[mask] for name, matrix in pairs.items()}
                counts[mask] = counter.count_classes(indices[mask], pairs, out_of_fold=True)
            weights = np.where(self.is_confirmed[indices], _CONFIRMED_WEIGHT, 1)
            class_counts = [_count_classes(labels), _count_classes(labels[indices])]
            return TrainingSet(way_ids, features[rows], counts, labels[indices], weights, np.array(class_counts))

        return [
            {fold: build_training_set(indices, fold, is_base) for fold, indices in by_fold.items()}
            for by_fold, is_base in zip(samples, (True, False), strict=True)
        ]

    def iter_model_inputs(
        self, indices: np.ndarray, feature_names: Sequence[str], masks_own_fold: bool = False
    ) -> Iterator[ModelInputs]:
        """Yield batches for the sorted `indices`. With `masks_own_fold`, the context counts are out-of-fold too."""
        base_counter = NeighborClassCounter(self.neighbors, self.labels, self.base_folds)
        context_counter = NeighborClassCounter(self.neighbors, self.labels, self.context_folds)
        for batch in split_keys(indices, PREDICTION_BATCH_SIZE):
            pairs = self.neighbors.find_neighbors(batch)
            labeled_counts = context_counter.count_pair_classes(batch, pairs["touching"], masks_own_fold).sum(axis=1)
            yield ModelInputs(
                self.read_features(self.way_ids[batch], feature_names),
                self.base_folds[batch],
                base_counter.count_classes(batch, pairs, out_of_fold=True),
                self.context_folds[batch],
                context_counter.count_classes(batch, pairs, out_of_fold=masks_own_fold),
                np.nan_to_num(divide_or_nan(labeled_counts, pairs["touching"].sum(axis=1))),
            )

    def _draw_sample(self, training_mask: np.ndarray, max_rows: int) -> np.ndarray:
        """Return the indices of a sample that includes all roads of rare classes and all confirmed labels."""
        labeled = np.flatnonzero(training_mask & (self.labels != UNKNOWN))
        sample, _ = draw_stratified_sample(self.way_ids[labeled], max_rows, self.labels[labeled])
        return np.union1d(labeled[sample], labeled[self.is_confirmed[labeled]])


def read_dataset(db: Database, way_ids: Keys = None, includes_distant_roads: bool = False) -> RoadDataset:
    """Read the roads with `way_ids`. With `includes_distant_roads`, the regional groups count the whole map."""
    roads = db.read_columns("osmq_internal.road_labels", way_ids)
    distant_roads = None
    if includes_distant_roads:
        keys = np.unique(np.concatenate([roads[name] for name in REGIONAL_GROUPS]))
        counts = db.read_columns(tables.road_group_counts, keys[~np.isnan(keys)].astype(np.int64))
        distant_roads = counts | {
            name: np.where(counts["group_name"] == name, counts["group_key"], np.nan) for name in REGIONAL_GROUPS
        }
    return build_dataset(roads, read_graph(db, roads, way_ids), partial(_read_features, db), distant_roads)


def build_dataset(
    roads: Columns, graph: RoadGraph, read_features: FeatureReader, distant_roads: Columns | None = None
) -> RoadDataset:
    """`roads` holds rows of osmq_internal.road_labels, and `distant_roads` of osmq_data.road_group_counts."""
    labels, base_folds, context_folds = (
        np.concatenate([roads[name], distant_roads[name]]) if distant_roads else roads[name]
        for name in ("label", "street_fold", "fold")
    )
    return RoadDataset(
        RoadNeighbors(roads, graph, distant_roads),
        roads["street_id"],
        encode_classes(roads["highway"]),
        encode_classes(roads["implied_class"]),
        roads["roundabout"].astype(bool),
        roads["dead_ends"] > 0,
        roads["length_m"],
        roads["is_confirmed"].astype(bool),
        encode_classes(labels),
        base_folds,
        context_folds,
        read_features,
    )


def read_graph(db: Database, roads: Columns, way_ids: Keys) -> RoadGraph:
    """`roads` has the columns way_id and length_m for `way_ids`."""
    return RoadGraph(roads["way_id"], roads["length_m"], db.read_columns(tables.road_junctions, way_ids))


def _read_features(db: Database, way_ids: np.ndarray, feature_names: Sequence[str]) -> np.ndarray:
    columns = db.read_columns("osmq.road_features", way_ids, feature_names)
    return build_feature_matrix(columns | {"oneway": np.abs(columns["oneway"])}, feature_names)


def _count_classes(labels: np.ndarray) -> np.ndarray:
    return np.bincount(labels[labels != UNKNOWN], minlength=len(CLASSES))
