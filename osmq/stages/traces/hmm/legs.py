"""Builds a route from decoded states. A leg is an interval on one arc, in metres."""

import math

import numpy as np

from osmq.stages.traces.hmm.graph import Graph, compile_helper, compile_kernel
from osmq.stages.traces.hmm.search import Workspace, run_dijkstra
from osmq.stages.traces.hmm.viterbi import OFF_NETWORK, Costs, compute_detour_scale

LEG = np.dtype([("arc", "i8"), ("start", "f8"), ("end", "f8")])


@compile_helper
def _append_leg(legs: np.ndarray, count: int, arc: int | np.int64, start: float, end: float) -> int:
    """Extend the last leg if it is on `arc`, or append a leg. Return the new leg count."""
    if count and legs[count - 1].arc == arc and start > 0:
        legs[count - 1].end = max(legs[count - 1].end, end)
        return count
    legs[count].arc, legs[count].start, legs[count].end = arc, start, max(start, end)
    return count + 1


@compile_kernel
def build_legs(
    graph: Graph,
    workspace: Workspace,
    costs: Costs,
    xy: np.ndarray,
    path: np.ndarray,
    legs: np.ndarray,
    positions: np.ndarray,
) -> int:
    """Connect the states in `path` by shortest paths. Fill `legs`, and `positions` with each state's leg and offset.

    Return the leg count, or -1 if `legs` is too small.
    """
    head, length, node_labels = graph.head, graph.length, workspace.node_labels
    # Equal argument types in all calls, so that Numba compiles `_append_leg` once.
    count, off_network_arc = int(np.int64(0)), np.int64(OFF_NETWORK)
    for step in range(len(path)):
        state, previous_state = path[step], path[max(0, step - 1)]
        state_arc = np.int64(state.arc)
        straight_m = math.hypot(
            xy[state.fix, 0] - xy[previous_state.fix, 0], xy[state.fix, 1] - xy[previous_state.fix, 1]
        )
        if count + 4 > len(legs):
            return -1
        if previous_state.arc == OFF_NETWORK or state.arc == OFF_NETWORK:
            off_network_m = legs[count - 1].end if count and legs[count - 1].arc == OFF_NETWORK else 0.0
            count = _append_leg(legs, count, off_network_arc, off_network_m, off_network_m + straight_m + 1e-6)
            if state.arc != OFF_NETWORK:
                count = _append_leg(legs, count, state_arc, state.offset, state.offset)
        else:
            arc, offset = previous_state.arc ^ state.is_u_turn, previous_state.offset
            if state.is_u_turn:
                if state.arc == arc:
                    legs[count - 1].end = max(legs[count - 1].end, length[arc >> 1] - state.offset)
                offset = length[arc >> 1] - legs[count - 1].end
                count = _append_leg(legs, count, arc, offset, offset)
            remaining_m, entry_label = length[arc >> 1] - offset, node_labels[head[state.arc ^ 1]]
            is_same_leg = state.arc == arc and offset - state.offset <= remaining_m + state.offset
            if not is_same_leg:
                scale = compute_detour_scale(costs, straight_m)
                search_id = run_dijkstra(
                    graph, workspace, arc, straight_m + scale * costs.beam, scale, head[state.arc ^ 1]
                )
                is_same_leg = state.arc == arc and not (
                    entry_label.search_id == search_id
                    and offset - state.offset > remaining_m + entry_label.length_m + state.offset
                )
            if is_same_leg:
                count = _append_leg(legs, count, arc, offset if count == 0 else math.inf, state.offset)
            else:
                legs[count - 1].end = length[arc >> 1]
                inner_count, node = 0, head[state.arc ^ 1]
                while node != head[arc] and node_labels[node].search_id == search_id:
                    inner_count, node = inner_count + 1, head[node_labels[node].arc ^ 1]
                if count + inner_count + 1 > len(legs):
                    return -1
                node = head[state.arc ^ 1]
                for slot in range(count + inner_count - 1, count - 1, -1):
                    inner_arc = node_labels[node].arc
                    legs[slot].arc, legs[slot].start, legs[slot].end = inner_arc, 0.0, length[inner_arc >> 1]
                    node = head[inner_arc ^ 1]
                count = _append_leg(legs, count + inner_count, state_arc, 0.0, state.offset)
        positions[step, 0], positions[step, 1] = count - 1, legs[count - 1].end - legs[count - 1].start
    return count


@compile_kernel
def fill_leg_vertices(graph: Graph, legs: np.ndarray, line: np.ndarray) -> int:
    """Fill `line` with the vertices of `legs`, and return their count."""
    xy, vertex_offsets = graph.xy, graph.vertex_offsets
    count = 0
    for leg in legs:
        edge, is_backward = leg.arc >> 1, leg.arc & 1
        low, high = graph.vertex_starts[edge], graph.vertex_starts[edge + 1] - 1
        for step in range(high - low):
            from_vertex, to_vertex = (high - step, high - step - 1) if is_backward else (low + step, low + step + 1)
            start_offset, end_offset = (
                (vertex_offsets[high] - vertex_offsets[from_vertex], vertex_offsets[high] - vertex_offsets[to_vertex])
                if is_backward
                else (vertex_offsets[from_vertex], vertex_offsets[to_vertex])
            )
            if min(end_offset, leg.end) <= max(start_offset, leg.start):
                continue
            for offset in (max(start_offset, leg.start), min(end_offset, leg.end)):
                if count == 0 or offset > max(start_offset, leg.start):
                    fraction = (offset - start_offset) / (end_offset - start_offset)
                    line[count, 0] = xy[from_vertex, 0] + fraction * (xy[to_vertex, 0] - xy[from_vertex, 0])
                    line[count, 1] = xy[from_vertex, 1] + fraction * (xy[to_vertex, 1] - xy[from_vertex, 1])
                    count += 1
    return count
