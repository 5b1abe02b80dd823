"""Matches a sequence of fixes to a route."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from osmq.stages.traces.hmm.graph import (
    Edges,
    Graph,
    LocalProjection,
    build_graph,
    compute_cumulative_distance,
    interpolate_points,
)
from osmq.stages.traces.hmm.legs import LEG, build_legs, fill_leg_vertices
from osmq.stages.traces.hmm.search import Workspace
from osmq.stages.traces.hmm.viterbi import OFF_NETWORK, Costs, decode_states, downsample_fixes

MIN_FIX_SPACING_M = 12.0
MODE_PENALTY_WEIGHT = 0.04
# Drivers rarely violate restrictions, and often have the opposite carriageway nearby.
VIOLATION_PENALTIES = {"bike": 0.05, "foot": 0.06, "car": 0.12}
DEFAULT_COSTS = Costs()
# A high off-network cost and a wide beam, so that long permitted detours are found.
STRICT_COSTS = Costs(off_network_m=1e4, network_exit=60.0, skip=12.0, beam=200.0)


@dataclass(frozen=True)
class Route:
    """Legs in travel order. A leg on the arc OFF_NETWORK is a segment that follows no way."""

    graph: Graph
    legs: np.ndarray
    progress: np.ndarray  # per fix: metres along the route

    @cached_property
    def bounds(self) -> np.ndarray:
        """The offset along the route at which each leg starts, followed by the route's length."""
        return np.concatenate([[0.0], np.cumsum(self.legs["end"] - self.legs["start"])])

    def clip_legs(self, start_m: float, end_m: float) -> np.ndarray:
        """Return the legs between two offsets along the route, clipped to them."""
        low, high = max(0, int(self.bounds.searchsorted(start_m, "right")) - 1), self.bounds.searchsorted(end_m)
        legs = self.legs[low:high].copy()
        starts = self.bounds[low : low + len(legs)]
        legs["end"] = np.minimum(legs["end"], legs["start"] + end_m - starts)
        legs["start"] += np.maximum(0, start_m - starts)
        return legs[legs["end"] - legs["start"] > 0.01]

    def clip_lines(self, start_m: float = 0.0, end_m: float = np.inf) -> list[np.ndarray]:
        """Return the geometry between two offsets along the route: one line per on-network section."""
        lines = []
        for distances, xy in self._on_network_sections:
            low, high = max(start_m, distances[0]), min(end_m, distances[-1])
            if high - low > 0.01:
                ends = interpolate_points(xy, distances, np.array([low, high]))
                inner = xy[distances.searchsorted(low + 0.001) : distances.searchsorted(high - 0.001)]
                lines.append(np.concatenate([ends[:1], inner, ends[1:]]))
        return lines

    def get_slice_lines(self, first_fix: int, last_fix: int) -> list[np.ndarray]:
        """Return the lines between two fix indices."""
        return self.clip_lines(self.progress[first_fix], self.progress[last_fix])

    @cached_property
    def _on_network_sections(self) -> list[tuple[np.ndarray, np.ndarray]]:
        gaps = np.flatnonzero(self.legs["arc"] == OFF_NETWORK)
        sections = []
        for low, high in zip([0, *(gaps + 1)], [*gaps, len(self.legs)], strict=True):
            if self.bounds[high] - self.bounds[low] > 0.01:
                xy = build_line(self.graph, self.legs[low:high])
                sections.append((self.bounds[low] + compute_cumulative_distance(xy), xy))
        return sections


def build_line(graph: Graph, legs: np.ndarray) -> np.ndarray:
    """Return the vertices of consecutive `legs`."""
    capacity = int(np.sum(graph.vertex_starts[(legs["arc"] >> 1) + 1] - graph.vertex_starts[legs["arc"] >> 1])) + 1
    xy = np.empty((capacity, 2))
    return xy[: fill_leg_vertices(graph, legs, xy)]


@dataclass(frozen=True)
class Match:
    route: Route
    fixes: np.ndarray  # the indices of the decoded fixes
    states: np.ndarray  # the field "fix" is an index into `fixes`


class Matcher:
    """Matches on one network. Not thread-safe."""

    def __init__(self, edges: Edges, projection: LocalProjection, mode: str) -> None:
        self.edges, self.projection, self.mode = edges, projection, mode
        self.graph = build_graph(edges, projection, MODE_PENALTY_WEIGHT, VIOLATION_PENALTIES[mode])
        self.workspace = Workspace.for_graph(self.graph)

    @cached_property
    def street_degrees(self) -> np.ndarray:
        """Per node, the number of its edges that are streets."""
        return np.bincount(self.graph.head, np.repeat(self.edges.is_street, 2), len(self.graph.out_starts) - 1)

    def match_fixes(self, xy: np.ndarray, seconds: np.ndarray, costs: Costs = DEFAULT_COSTS) -> Match:
        """Match `xy`, allowing one-way violations, closed ways and off-network segments at a cost."""
        fixes = downsample_fixes(xy, MIN_FIX_SPACING_M)
        decoded_xy = xy[fixes]
        states = decode_states(self.graph, self.workspace, costs, decoded_xy, seconds[fixes])
        positions, leg_count, capacity = np.empty((len(states), 2)), -1, len(states) + 8
        while leg_count < 0:
            legs, capacity = np.empty(capacity, LEG), capacity * 4
            leg_count = build_legs(self.graph, self.workspace, costs, decoded_xy, states, legs, positions)
        route, distances = Route(self.graph, legs[:leg_count], np.empty(len(xy))), compute_cumulative_distance(xy)
        state_offsets = route.bounds[positions[:, 0].astype(np.intp)] + positions[:, 1]
        route.progress[:] = np.interp(distances, distances[fixes[states["fix"]]], state_offsets)
        return Match(route, fixes, states)

    def match_strictly(self, xy: np.ndarray, seconds: np.ndarray) -> Match:
        """Match without violating the tags, as pgMapMatch does."""
        with self.exclude_arcs(np.flatnonzero(self.graph.violation)):
            return self.match_fixes(xy, seconds, STRICT_COSTS)

    @contextmanager
    def exclude_arcs(self, arcs: np.ndarray) -> Iterator[None]:
        self.workspace.is_excluded[arcs] = True
        try:
            yield
        finally:
            self.workspace.is_excluded[arcs] = False
