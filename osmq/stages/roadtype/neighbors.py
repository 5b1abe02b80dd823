"""The relations between roads, and the counts of classes among a road's neighbors in each relation.

Relations cover the whole region, so a road's counts do not depend on the batch that it is in.
"""

from collections.abc import Mapping

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from osmq.geodesy import EARTH_RADIUS_M
from osmq.learn.matrices import build_indicator_matrix
from osmq.stages.roadtype.classes import CLASSES, UNKNOWN
from osmq.stages.roadtype.graph import RoadGraph

PAIR_RELATIONS = (
    *("continuing", "continuing_twice", "ends", "sides", "first_end", "last_end"),
    *("touching_same_street", "touching_same_keys", "nearby", "nearby_same_keys", "nearby_similar_id"),
)
LOCAL_GROUPS = ("street", "stroke", "ref", "local_key_set")
REGIONAL_GROUPS = ("first_word", "last_word", "ref_pattern", "key_set")
# Saved models depend on this order.
RELATIONS = (*PAIR_RELATIONS, *LOCAL_GROUPS, *REGIONAL_GROUPS)

_NEARBY_COUNT = 16
_MAX_NEAREST_COUNT = 40
# Ways with ids this close were probably created in one changeset.
_MAX_ID_DIFFERENCE = 300


class RoadNeighbors:
    """`groups` has a group index per road for each group relation. `adjacency` has the relations at junctions."""

    def __init__(
        self, roads: Mapping[str, np.ndarray], graph: RoadGraph, distant_roads: Mapping[str, np.ndarray] | None = None
    ) -> None:
        """`roads` holds rows of osmq_internal.road_labels.

        `distant_roads` replace them in the counts of the regional groups. Each row stands for `road_count` roads.
        """
        self.regional_weights = np.ones(len(roads["way_id"]), np.float32)
        if distant_roads:
            self.regional_weights = np.append(0 * self.regional_weights, distant_roads["road_count"].astype(np.float32))
        self.way_ids = roads["way_id"]
        self.groups = {"street": _factorize(roads["street_id"]), "stroke": graph.strokes}
        self.groups |= {name: _factorize(roads[name]) for name in ("ref", "local_key_set")}
        for name in REGIONAL_GROUPS:
            self.groups[name] = _factorize(np.append(roads[name], distant_roads[name] if distant_roads else []))
        lon, lat = np.radians(roads["lon"]), np.radians(roads["lat"])
        # Cartesian coordinates are valid at the poles and across 180 degrees.
        unit_vectors = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
        self._tree = KDTree(EARTH_RADIUS_M * unit_vectors)

        sources, targets = graph.roads[graph.turn_sources], graph.roads[graph.turn_targets]
        turn_masks = {
            "touching": np.ones(len(sources), bool),
            "ends": graph.is_end[graph.turn_sources],
            "sides": ~graph.is_end[graph.turn_sources],
            "first_end": graph.is_first[graph.turn_sources],
            "last_end": graph.is_last[graph.turn_sources],
            "touching_same_street": self.groups["street"][sources] == self.groups["street"][targets],
            "touching_same_keys": self.groups["key_set"][sources] == self.groups["key_set"][targets],
        }
        continuing = graph.build_adjacency(*graph.continuations)
        self.adjacency = {
            "continuing": continuing,
            "continuing_twice": graph.build_adjacency(*(continuing @ continuing).nonzero()),
            **{name: graph.build_adjacency(sources[mask], targets[mask]) for name, mask in turn_masks.items()},
        }

    def find_neighbors(self, indices: np.ndarray) -> dict[str, sparse.csr_array]:
        """Return, per relation between pairs, an indicator matrix with a row for each of the roads at `indices`."""
        nearest = self._query_nearest(indices, _MAX_NEAREST_COUNT)[1]
        rows, ranks = np.indices(nearest.shape)
        roads = indices[:, None]
        nearest_masks = {
            "nearby": ranks <= _NEARBY_COUNT,
            "nearby_same_keys": self.groups["key_set"][roads] == self.groups["key_set"][nearest],
            "nearby_similar_id": np.abs(self.way_ids[roads] - self.way_ids[nearest]) < _MAX_ID_DIFFERENCE,
        }
        neighbors = {name: matrix[indices] for name, matrix in self.adjacency.items()}
        for name, mask in nearest_masks.items():
            mask &= nearest != roads
            neighbors[name] = build_indicator_matrix(rows[mask], nearest[mask], (len(indices), len(self.way_ids)))
        return neighbors

    def measure_spread(self, indices: np.ndarray) -> np.ndarray:
        """Return the distance in meters from each road at `indices` to the farthest of its nearby roads."""
        return self._query_nearest(indices, _NEARBY_COUNT + 1)[0].max(axis=1)

    def _query_nearest(self, indices: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        return self._tree.query(self._tree.data[indices], list(range(1, min(count, self._tree.n) + 1)))


class NeighborClassCounter:
    """Counts the `labels` among each road's neighbors. A road's own label is never counted."""

    def __init__(self, neighbors: RoadNeighbors, labels: np.ndarray, folds: np.ndarray) -> None:
        """`labels` and `folds` have a value per road, followed by one per distant road."""
        self._folds = folds.astype(np.int64)
        labeled = np.flatnonzero(labels != UNKNOWN)
        one_hot_labels = build_indicator_matrix(labeled, labels[labeled], (len(labels), len(CLASSES)))
        self._one_hot_labels = one_hot_labels[: len(neighbors.way_ids)]
        regional_labels = sparse.diags_array(neighbors.regional_weights) @ one_hot_labels
        # Per relation, the group index of each road and the class counts of each group: whole, and split by fold.
        self._group_counts = {}
        for name, groups in neighbors.groups.items():
            fold_groups = _factorize(groups * (self._folds.max() + 1) + self._folds[: len(groups)])
            members = regional_labels if name in REGIONAL_GROUPS else self._one_hot_labels
            self._group_counts[name] = [
                (partition, build_membership_matrix(partition) @ members) for partition in (groups, fold_groups)
            ]

    def count_classes(
        self, indices: np.ndarray, pairs: Mapping[str, sparse.csr_array], out_of_fold: bool
    ) -> np.ndarray:
        """Return counts of shape (indices, RELATIONS, CLASSES). `pairs` is the result of find_neighbors(indices).

        With `out_of_fold`, no road in the same fold is counted. That always applies to regional groups, where a
        leave-one-out count would leak the road's own label.
        """
        counts = [self.count_pair_classes(indices, pairs[name], out_of_fold) for name in PAIR_RELATIONS]
        for name in (*LOCAL_GROUPS, *REGIONAL_GROUPS):
            total, in_fold = (counts[partition[indices]] for partition, counts in self._group_counts[name])
            excluded = in_fold if out_of_fold or name in REGIONAL_GROUPS else self._one_hot_labels[indices]
            counts.append((total - excluded).toarray())
        return np.stack(counts, axis=1)

    def count_pair_classes(self, indices: np.ndarray, pairs: sparse.csr_array, out_of_fold: bool) -> np.ndarray:
        if out_of_fold:
            rows, neighbors = pairs.nonzero()
            mask = self._folds[indices[rows]] != self._folds[neighbors]
            pairs = build_indicator_matrix(rows[mask], neighbors[mask], pairs.shape)
        return (pairs @ self._one_hot_labels).toarray()


def build_membership_matrix(groups: np.ndarray) -> sparse.csr_array:
    """Return the indicator matrix with a row per group and a column per element of `groups`."""
    return build_indicator_matrix(groups, np.arange(len(groups)), (groups.max(initial=0) + 1, len(groups)))


def _factorize(values: np.ndarray) -> np.ndarray:
    """Return an index per distinct value. Each NaN is distinct."""
    return np.unique(values, return_inverse=True, equal_nan=False)[1]
