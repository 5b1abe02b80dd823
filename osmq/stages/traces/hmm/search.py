"""Searches on the graph: the candidate positions of a fix, and shortest paths."""

import math
from typing import NamedTuple

import numpy as np

from osmq.stages.traces.hmm.graph import CELL_SIZE_M, SEARCH_RADIUS_M, Graph, compile_helper, compile_kernel, hash_cell

MAX_CANDIDATES = 10
# The penalty for passing a barrier or violating a turn restriction.
BANNED_TURN_PENALTY = 4.0
# A typed constant, since Numba compiles a function again for each literal argument.
NO_NODE = np.int32(-1)

# The projection of a fix on an edge: its offset along the edge, and the vector from there to the fix.
CANDIDATE = np.dtype([("edge", "i8"), ("offset", "f8"), ("dx", "f8"), ("dy", "f8"), ("squared_distance", "f8")])
# A node's Dijkstra label. It is valid only if `search_id` is the current one, so labels are never reset.
NODE_LABEL = np.dtype([("search_id", "i8"), ("arc", "i8"), ("key", "f8"), ("length_m", "f8"), ("penalty", "f8")])
HEAP_ENTRY = np.dtype([("key", "f8"), ("node", "i8")])


class Workspace(NamedTuple):
    """Buffers that one thread reuses, so that the cost of a match is independent of the graph's size."""

    node_labels: np.ndarray  # per node; the last element holds the search counter
    heap: np.ndarray
    is_excluded: np.ndarray  # per arc

    @classmethod
    def for_graph(cls, graph: Graph) -> Workspace:
        arc_count = len(graph.head)
        return cls(
            np.zeros(len(graph.out_starts), NODE_LABEL),
            np.empty(arc_count + 2, HEAP_ENTRY),
            np.zeros(arc_count, np.bool_),
        )


@compile_helper
def find_candidates(graph: Graph, x: float, y: float, candidates: np.ndarray) -> int:
    """Fill `candidates` with the nearest projections of (x, y), sorted by distance, and return their count.

    An edge has one candidate per local minimum of the distance, so a hairpin has two.
    """
    xy = graph.xy
    vertex_offsets = graph.vertex_offsets
    vertex_edges = graph.vertex_edges
    vertex_starts = graph.vertex_starts
    bucket_segments = graph.bucket_segments
    bucket = hash_cell(math.floor(x / CELL_SIZE_M), math.floor(y / CELL_SIZE_M), len(graph.bucket_starts) - 1)
    count, previous = 0, -1
    for index in range(graph.bucket_starts[bucket], graph.bucket_starts[bucket + 1]):
        vertex = bucket_segments[index]
        if vertex == previous:
            continue
        previous, edge = vertex, vertex_edges[vertex]
        segment_x = xy[vertex + 1, 0] - xy[vertex, 0]
        segment_y = xy[vertex + 1, 1] - xy[vertex, 1]
        dx = x - xy[vertex, 0]
        dy = y - xy[vertex, 1]
        fraction = (dx * segment_x + dy * segment_y) / (segment_x * segment_x + segment_y * segment_y)
        if fraction <= 0:
            if vertex_offsets[vertex] > 0:
                continue
            fraction = 0.0
        elif fraction >= 1:
            fraction = 1.0
            if vertex + 2 < vertex_starts[edge + 1] and (
                (dx - segment_x) * (xy[vertex + 2, 0] - xy[vertex + 1, 0])
                + (dy - segment_y) * (xy[vertex + 2, 1] - xy[vertex + 1, 1])
                > 0
            ):
                continue
        dx, dy = dx - fraction * segment_x, dy - fraction * segment_y
        squared_distance = dx * dx + dy * dy
        if squared_distance > SEARCH_RADIUS_M**2 or (
            count == len(candidates) and squared_distance >= candidates[count - 1].squared_distance
        ):
            continue
        count = min(count + 1, len(candidates))
        slot = count - 1
        while slot and candidates[slot - 1].squared_distance > squared_distance:
            candidates[slot] = candidates[slot - 1]
            slot -= 1
        candidate = candidates[slot]
        candidate.edge = edge
        candidate.offset = vertex_offsets[vertex] + fraction * (vertex_offsets[vertex + 1] - vertex_offsets[vertex])
        candidate.dx, candidate.dy, candidate.squared_distance = dx, dy, squared_distance
    return count


@compile_helper
def get_turn_penalty(banned_starts: np.ndarray, banned_arcs: np.ndarray, arc: int, next_arc: int) -> float:
    penalty = 0.0
    for index in range(banned_starts[arc], banned_starts[arc + 1]):
        if banned_arcs[index] == next_arc:
            penalty = BANNED_TURN_PENALTY
    return penalty


@compile_kernel
def run_dijkstra(
    graph: Graph, workspace: Workspace, arc: int, limit_m: float, meters_per_penalty: float, target_node: int
) -> int:
    """Run Dijkstra from the head of `arc`, without a U-turn on it, and return the search id of the node labels.

    It stops at `limit_m` or at `target_node` (or NO_NODE). A unit of penalty counts as `meters_per_penalty`.
    A node has one label, so turns are penalized only from the best arc into it.
    """
    node_labels, heap, is_excluded = workspace.node_labels, workspace.heap, workspace.is_excluded
    head = graph.head
    length = graph.length
    penalty = graph.penalty
    out_starts = graph.out_starts
    out_arcs = graph.out_arcs
    banned_starts, banned_arcs = graph.banned_starts, graph.banned_arcs
    node_labels[-1].search_id += 1
    search_id = node_labels[-1].search_id
    start = node_labels[head[arc]]
    start.search_id, start.arc, start.key, start.length_m, start.penalty = search_id, arc, 0.0, 0.0, 0.0
    heap[1].key, heap[1].node = 0.0, head[arc]
    size = 1
    while size:
        key, node = heap[1].key, heap[1].node
        if node == target_node:
            break
        size -= 1
        heap_index = 1
        while 2 * heap_index <= size:
            child = 2 * heap_index + (2 * heap_index < size and heap[2 * heap_index + 1].key < heap[2 * heap_index].key)
            if heap[child].key >= heap[size + 1].key:
                break
            heap[heap_index] = heap[child]
            heap_index = child
        heap[heap_index] = heap[size + 1]
        label = node_labels[node]
        if key > label.key:
            continue
        has_banned_turns = banned_starts[label.arc] < banned_starts[label.arc + 1]
        for index in range(out_starts[node], out_starts[node + 1]):
            next_arc = out_arcs[index]
            length_m = length[next_arc >> 1]
            if label.length_m + length_m > limit_m or is_excluded[next_arc] or next_arc == arc ^ 1:
                continue
            next_label = node_labels[head[next_arc]]
            arc_penalty = length_m * penalty[next_arc]
            if has_banned_turns:
                arc_penalty += get_turn_penalty(banned_starts, banned_arcs, label.arc, next_arc)
            next_key = key + length_m + meters_per_penalty * arc_penalty
            if next_label.search_id == search_id and next_label.key <= next_key:
                continue
            next_label.search_id, next_label.arc, next_label.key = search_id, next_arc, next_key
            next_label.length_m = label.length_m + length_m
            next_label.penalty = label.penalty + arc_penalty
            size += 1
            heap_index = size
            while heap_index > 1 and heap[heap_index >> 1].key > next_key:
                heap[heap_index] = heap[heap_index >> 1]
                heap_index >>= 1
            heap[heap_index].key, heap[heap_index].node = next_key, head[next_arc]
    return search_id
