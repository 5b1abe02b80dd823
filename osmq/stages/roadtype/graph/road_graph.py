"""The road network as edges between junctions."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from osmq.learn.matrices import build_indicator_matrix
from osmq.learn.sampling import hash_to_uniform
lazy from osmq.stages.roadtype.graph.search import compute_cut_off_lengths, count_shortest_paths

_MAX_STRAIGHT_DEGREES = 50
_RIGHT_ANGLE_PENALTY_M = 120
_MAX_SETTLED_EDGES = {"local_traffic": 150, "district_traffic": 1_500, "regional_traffic": 12_000}
_SEARCHES_PER_EDGE = 40
# A node of higher degree comes from a faulty import, and would give a quadratic number of turns.
_MAX_NODE_DEGREE = 12


class RoadGraph:
    """Edge e has the half-edges 2e, which leaves its first node, and 2e + 1, which leaves its last node.

    A half-edge is also a direction of travel. A turn is an ordered pair of half-edges at one node. `roads`, `nodes`,
    `degrees`, `lengths` and the `is_` masks have one value per half-edge. A road is an index into `way_ids`.
    """

    def __init__(self, way_ids: np.ndarray, lengths_m: np.ndarray, junctions: Mapping[str, np.ndarray]) -> None:
        """`way_ids` is sorted, and `junctions` holds their rows of osmq_data.road_junctions."""
        self.road_count = len(way_ids)
        order = np.lexsort((junctions["seq"], junctions["way_id"]))
        junctions = {name: column[order] for name, column in junctions.items()}
        starts = np.flatnonzero(junctions["way_id"][1:] == junctions["way_id"][:-1])
        junction_indices = np.column_stack([starts, starts + 1]).ravel()
        self.roads = np.searchsorted(way_ids, junctions["way_id"][junction_indices])
        node_ids, self.nodes = np.unique(junctions["node_id"][junction_indices], return_inverse=True)
        self.degrees = np.bincount(self.nodes)[self.nodes]
        self.lengths = np.repeat(np.abs(np.diff(junctions["along"])[starts]), 2) * lengths_m[self.roads] + 0.1
        self.is_first = np.diff(self.roads, prepend=-1) != 0
        self.is_last = np.diff(self.roads, append=-1) != 0
        self.is_end = self.is_first | self.is_last
        self._sampling_keys = node_ids[self.nodes] * 31 + way_ids[self.roads]

        half_edges = np.flatnonzero(self.degrees <= _MAX_NODE_DEGREE)
        incidence = build_indicator_matrix(half_edges, self.nodes[half_edges], (len(self.roads), len(node_ids)))
        sources, targets = (incidence @ incidence.T).sorted_indices().nonzero()
        self.turn_sources, self.turn_targets = sources[sources != targets], targets[sources != targets]
        bearings = np.column_stack([junctions["bearing_on"][starts], junctions["bearing_back"][starts + 1]]).ravel()
        angles = (bearings[self.turn_sources] - bearings[self.turn_targets]) % 360
        self.turn_degrees = np.nan_to_num(np.abs(angles - 180), nan=90)

    @cached_property
    def straightest_turns(self) -> tuple[np.ndarray, np.ndarray]:
        """Per half-edge, the target of its smallest turn (or -1), and that turn's angle in degrees (or NaN)."""
        targets, degrees = np.full(len(self.roads), -1), np.full(len(self.roads), np.nan)
        order = np.lexsort((self.turn_degrees, self.turn_sources))
        turns = order[np.diff(self.turn_sources[order], prepend=-1) != 0]
        targets[self.turn_sources[turns]] = self.turn_targets[turns]
        degrees[self.turn_sources[turns]] = self.turn_degrees[turns]
        return targets, degrees

    @cached_property
    def continuations(self) -> tuple[np.ndarray, np.ndarray]:
        """The ordered pairs of roads that meet end to end, where each is the other's straightest turn."""
        targets, degrees = self.straightest_turns
        is_mutual = (targets >= 0) & (targets[targets] == np.arange(len(targets)))
        is_straight = (degrees < _MAX_STRAIGHT_DEGREES) | (self.degrees == 2)
        mask = is_mutual & is_straight & self.is_end & self.is_end[targets] & (self.roads[targets] != self.roads)
        return self.roads[mask], self.roads[targets[mask]]

    @cached_property
    def strokes(self) -> np.ndarray:
        """Per road, the index of its stroke: the chain of roads that continue each other."""
        return connected_components(self.build_adjacency(*self.continuations), directed=False)[1]

    def build_adjacency(self, roads: np.ndarray, neighbors: np.ndarray) -> sparse.csr_array:
        """Return the indicator matrix of these pairs of roads, without its diagonal."""
        mask = roads != neighbors
        return build_indicator_matrix(roads[mask], neighbors[mask], (self.road_count, self.road_count))

    def list_continuations(self) -> list[np.ndarray]:
        """Return, per road, the roads that continue it."""
        roads, neighbors = self.continuations
        return np.split(neighbors, np.cumsum(np.bincount(roads, minlength=self.road_count)))[:-1]

    def compute_end_features(self) -> dict[str, np.ndarray]:
        """Return the features that depend only on the junctions at each road's ends."""
        fork_degrees = np.full(len(self.roads), np.nan)
        np.fmin.at(fork_degrees, self.turn_sources, 180 - self.turn_degrees)
        features = {"continued_ends": np.bincount(self.continuations[0], minlength=self.road_count)}
        for name, values in (("degree", self.degrees), ("turn", self.straightest_turns[1]), ("fork", fork_degrees)):
            end_values = np.where(self.is_end, values, np.nan)
            features[f"least_end_{name}"] = self._reduce_by_road(np.fmin, end_values)
            features[f"most_end_{name}"] = self._reduce_by_road(np.fmax, end_values)
        return features

    def compute_global_features(self, oneway: np.ndarray, costs_per_meter: np.ndarray) -> dict[str, np.ndarray]:
        """Return the features that depend on the whole graph. Both parameters have one value per road."""
        order = np.argsort(self.nodes, kind="stable")
        node_offsets = np.concatenate([[0], np.cumsum(np.bincount(self.nodes))])
        cut_off_m = compute_cut_off_lengths(node_offsets, order // 2, self.nodes[order ^ 1], self.lengths[::2])
        cut_off_m = np.repeat(cut_off_m, 2)
        road_lengths = self._sum_by_road(self.lengths) / 2
        side_road_counts = self._sum_by_road(np.maximum(self.degrees - 2, 0)) / 2
        betweenness = self._compute_betweenness(oneway, costs_per_meter)
        regional = betweenness["regional_traffic"]
        return betweenness | {
            "traffic_rank": np.searchsorted(np.sort(regional), regional) / max(self.road_count, 1),
            "cut_off_m": self._reduce_by_road(np.fmax, cut_off_m),
            "cut_off_share": self._sum_by_road(self.lengths * (cut_off_m > 0)) / 2 / np.maximum(road_lengths, 0.1),
            "stroke_m": np.bincount(self.strokes, road_lengths)[self.strokes],
            "stroke_ways": np.bincount(self.strokes)[self.strokes],
            "stroke_side_roads": np.bincount(self.strokes, side_road_counts)[self.strokes],
        }

    def build_turn_matrix(self, is_open: np.ndarray, costs_per_meter: np.ndarray) -> sparse.csr_array:
        """Return the cost of each move between half-edges with `is_open`: the second one's cost plus a turn penalty."""
        arrivals, departures = self.turn_sources ^ 1, self.turn_targets
        right_angles = np.where(self.degrees[departures] > 2, self.turn_degrees / 90, 0)
        costs = self.lengths[departures] * costs_per_meter[self.roads[departures]]
        costs = costs + _RIGHT_ANGLE_PENALTY_M * right_angles**1.5
        mask = is_open[arrivals] & is_open[departures]
        return sparse.csr_array((costs[mask], (arrivals[mask], departures[mask])), shape=(len(self.roads),) * 2)

    def _compute_betweenness(self, oneway: np.ndarray, costs_per_meter: np.ndarray) -> dict[str, np.ndarray]:
        """Sample betweenness among each edge's nearest edges, so that the cost is linear in the size of the graph."""
        half_edges = np.arange(len(self.roads))
        is_open = oneway[self.roads] != np.where(half_edges % 2, 1, -1)
        turns = self.build_turn_matrix(is_open, costs_per_meter)
        csr_arrays = turns.indptr.astype(np.int64), turns.indices.astype(np.int64), turns.data.astype(np.float64)

        def sample_betweenness(max_settled: int) -> np.ndarray:
            max_settled = min(max_settled, len(half_edges))
            search_count = _SEARCHES_PER_EDGE * (2 if max_settled > 2_000 else 1)
            is_source = is_open & (hash_to_uniform(self._sampling_keys, max_settled) * max_settled < search_count)
            counts = count_shortest_paths(*csr_arrays, half_edges[is_source], max_settled) / max(max_settled, 1)
            mean_counts = self._sum_by_road(counts * self.lengths) / np.maximum(self._sum_by_road(self.lengths), 0.1)
            return np.log1p(mean_counts * 100)

        with ThreadPoolExecutor() as executor:
            results = executor.map(sample_betweenness, _MAX_SETTLED_EDGES.values())
            return dict(zip(_MAX_SETTLED_EDGES, results, strict=True))

    def _sum_by_road(self, half_edge_values: np.ndarray) -> np.ndarray:
        return np.bincount(self.roads, half_edge_values, self.road_count)

    def _reduce_by_road(self, reducer: np.ufunc, half_edge_values: np.ndarray) -> np.ndarray:
        road_values = np.full(self.road_count, np.nan)
        reducer.at(road_values, self.roads, half_edge_values)
        return road_values
