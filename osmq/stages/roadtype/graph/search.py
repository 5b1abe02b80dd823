"""Graph searches, compiled with Numba."""

import heapq

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def count_shortest_paths(
    turn_offsets: np.ndarray, turn_targets: np.ndarray, turn_costs: np.ndarray, sources: np.ndarray, max_settled: int
) -> np.ndarray:
    """Count, per directed edge, the shortest paths from each of `sources` to its `max_settled` nearest edges.

    The first three parameters are the CSR matrix of turns between directed edges.
    """
    edge_count = len(turn_offsets) - 1
    path_counts, subtree_sizes = np.zeros(edge_count), np.zeros(edge_count)
    costs, parents = np.zeros(edge_count), np.zeros(edge_count, np.int64)
    visited_from, settled = np.full(edge_count, -1), np.zeros(max_settled, np.int64)
    for source in sources:
        costs[source], parents[source], visited_from[source] = 0.0, source, source
        queue, settled_count = [(0.0, source)], 0
        while queue and settled_count < max_settled:
            cost, edge = heapq.heappop(queue)
            if cost > costs[edge]:
                continue
            settled[settled_count], subtree_sizes[edge] = edge, 1
            settled_count += 1
            for turn in range(turn_offsets[edge], turn_offsets[edge + 1]):
                target, target_cost = turn_targets[turn], cost + turn_costs[turn]
                if visited_from[target] != source or target_cost < costs[target]:
                    costs[target], parents[target], visited_from[target] = target_cost, edge, source
                    heapq.heappush(queue, (target_cost, target))
        # Index 0 is the source. It is on every path, so its count would only reveal that it was sampled.
        for index in range(settled_count - 1, 0, -1):
            edge = settled[index]
            path_counts[edge] += subtree_sizes[edge]
            subtree_sizes[parents[edge]] += subtree_sizes[edge]
    return path_counts


@njit(cache=True)
def compute_cut_off_lengths(
    node_offsets: np.ndarray, incident_edges: np.ndarray, adjacent_nodes: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """Return, for each bridge, its length plus that of the smaller component behind it; 0 for other edges.

    This is Tarjan's bridge-finding algorithm. The first three parameters are the adjacency lists in CSR form.
    """
    node_count = len(node_offsets) - 1
    preorder, low_links = np.full(node_count, -1), np.zeros(node_count, np.int64)
    parent_edges, next_offsets = np.full(node_count, -1), node_offsets[:-1].copy()
    subtree_lengths, cut_off_lengths, visit_count = np.zeros(node_count), np.zeros(len(lengths)), 0
    for root in range(node_count):
        if preorder[root] >= 0:
            continue
        preorder[root] = low_links[root] = visit_count
        visit_count += 1
        stack, bridge_children = [root], [root][:0]  # The slice gives Numba the type of the empty list.
        while stack:
            node = stack[-1]
            if next_offsets[node] == node_offsets[node + 1]:
                stack.pop()
                if stack:
                    subtree_lengths[stack[-1]] += subtree_lengths[node]
                    low_links[stack[-1]] = min(low_links[stack[-1]], low_links[node])
                    if low_links[node] == preorder[node]:
                        bridge_children.append(node)
                continue
            edge, neighbor = incident_edges[next_offsets[node]], adjacent_nodes[next_offsets[node]]
            next_offsets[node] += 1
            subtree_lengths[node] += lengths[edge] / 2
            if preorder[neighbor] < 0:
                preorder[neighbor] = low_links[neighbor] = visit_count
                visit_count += 1
                parent_edges[neighbor] = edge
                stack.append(neighbor)
            elif edge != parent_edges[node]:
                low_links[node] = min(low_links[node], preorder[neighbor])
        for node in bridge_children:
            smaller_length = min(subtree_lengths[node], subtree_lengths[root] - subtree_lengths[node])
            cut_off_lengths[parent_edges[node]] = smaller_length + lengths[parent_edges[node]] / 2
    return cut_off_lengths
