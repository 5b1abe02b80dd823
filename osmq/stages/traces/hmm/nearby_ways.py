"""Measures the distance from matched fixes to the other ways near them."""

import math

import numpy as np

from osmq.stages.traces.hmm.graph import SEARCH_RADIUS_M, Graph, compile_kernel
from osmq.stages.traces.hmm.search import CANDIDATE, MAX_CANDIDATES, find_candidates
from osmq.stages.traces.hmm.viterbi import OFF_NETWORK


@compile_kernel
def measure_nearby_ways(
    graph: Graph, xy: np.ndarray, states: np.ndarray, nearest_m: np.ndarray, parallel_m: np.ndarray
) -> None:
    """Fill `nearest_m` and `parallel_m` with each state's distance to the nearest way and permitted parallel way."""
    candidates = np.empty(MAX_CANDIDATES, CANDIDATE)
    for step in range(len(states)):
        count = find_candidates(graph, xy[step, 0], xy[step, 1], candidates)
        nearest_m[step] = math.sqrt(candidates[0].squared_distance) if count else SEARCH_RADIUS_M
        parallel_m[step] = math.inf
        matched_arc = states[step].arc
        if matched_arc == OFF_NETWORK or graph.is_sidewalk[matched_arc >> 1]:
            continue
        before, after = max(0, step - 1), min(len(states) - 1, step + 1)
        heading_x, heading_y = xy[after, 0] - xy[before, 0], xy[after, 1] - xy[before, 1]
        for candidate in candidates[:count]:
            edge = candidate.edge
            if graph.is_sidewalk[edge] or not 0 < candidate.offset < graph.length[edge]:
                continue
            is_matched = False
            for nearby_step in range(max(0, step - 2), min(len(states), step + 3)):
                is_matched |= states[nearby_step].arc >> 1 == edge
            vertex = graph.vertex_starts[edge]
            while graph.vertex_offsets[vertex + 1] < candidate.offset:
                vertex += 1
            edge_x = graph.xy[vertex + 1, 0] - graph.xy[vertex, 0]
            edge_y = graph.xy[vertex + 1, 1] - graph.xy[vertex, 1]
            dot_product = edge_x * heading_x + edge_y * heading_y
            arc = 2 * edge + (dot_product < 0)
            is_parallel = abs(dot_product) > 0.8 * math.hypot(edge_x, edge_y) * math.hypot(heading_x, heading_y)
            if (
                is_parallel
                and not is_matched
                and not graph.violation[arc]
                and graph.penalty[arc] <= graph.penalty[matched_arc] + 0.01
            ):
                parallel_m[step] = math.sqrt(candidate.squared_distance)
                break
