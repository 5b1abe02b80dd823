"""Which edges a mode can reach and leave."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csgraph, csr_array

from osmq.network import CLOSED
from osmq.network.graph import Network
from osmq.network.turns import TurnGraph


@dataclass(frozen=True)
class Connectivity:
    """Values per edge. The main network is each component's largest strong component, and the boundary."""

    # Network.edge_nodes, with a separate node for each edge at a closed barrier.
    edge_nodes: np.ndarray
    # The label of the component, ignoring directions; -1 for a closed edge.
    components: np.ndarray
    # The length of the component, which is infinite if it reaches the boundary, and 0 for a closed edge.
    component_lengths: np.ndarray
    can_enter: np.ndarray
    can_leave: np.ndarray


def compute_connectivity(network: Network, graph: TurnGraph, mode: str) -> Connectivity:
    arc_edges = graph.original_arcs // 2
    is_open = np.bincount(arc_edges, graph.is_open) > 0
    edge_nodes = network.edge_nodes.copy()
    is_blocked = network.nodes[f"{mode}_access"][edge_nodes] == CLOSED
    edge_nodes[is_blocked] = network.node_count + np.arange(is_blocked.sum())
    components = np.full(len(edge_nodes), -1)
    components[is_open] = label_components(edge_nodes[is_open])

    is_exit = network.nodes["is_boundary"] | network.nodes["is_portal"]
    weights = np.where(is_exit[network.edge_nodes].any(axis=1), np.inf, network.lengths)
    component_lengths = np.bincount(components + 1, np.where(is_open, weights, 0))[components + 1]

    sources, targets = graph.turn_sources, graph.turn_targets
    is_main = _find_main_arcs(sources, targets, components[arc_edges])
    can_enter = find_reachable(sources, targets, graph.is_open & (is_main | is_exit[graph.tail_nodes]))
    can_leave = find_reachable(targets, sources, graph.is_open & (is_main | is_exit[graph.head_nodes]))
    can_enter_edge = np.bincount(arc_edges, can_enter) > 0
    # An edge that can be entered must be left from an arc on which a route arrives.
    can_leave_edge = np.bincount(arc_edges, can_leave & (can_enter | ~can_enter_edge[arc_edges])) > 0
    return Connectivity(edge_nodes, components, component_lengths, can_enter_edge, can_leave_edge)


def label_components(edge_nodes: np.ndarray) -> np.ndarray:
    """Return a label per row of `edge_nodes` that is the same for connected edges."""
    if not len(edge_nodes):
        return np.zeros(0, int)
    matrix = _build_matrix(edge_nodes[:, 0], edge_nodes[:, 1], edge_nodes.max() + 1)
    return csgraph.connected_components(matrix, directed=False)[1][edge_nodes[:, 0]]


def find_reachable(sources: np.ndarray, targets: np.ndarray, is_seed: np.ndarray) -> np.ndarray:
    """Return which items the directed links from `sources` to `targets` reach from those where `is_seed` is true."""
    root, seeds = len(is_seed), np.flatnonzero(is_seed)
    matrix = _build_matrix(np.append(sources, np.full(len(seeds), root)), np.append(targets, seeds), root + 1)
    is_reached = np.zeros(root + 1, bool)
    is_reached[csgraph.breadth_first_order(matrix, root, return_predecessors=False)] = True
    return is_reached[:root]


def _find_main_arcs(sources: np.ndarray, targets: np.ndarray, components: np.ndarray) -> np.ndarray:
    """Return whether each arc is in the largest strong component of its component."""
    labels = csgraph.connected_components(_build_matrix(sources, targets, len(components)), connection="strong")[1]
    sizes = np.bincount(labels)[labels]
    max_sizes = np.zeros(components.max() + 2, int)
    np.maximum.at(max_sizes, components + 1, sizes)
    return (sizes == max_sizes[components + 1]) & (sizes > 1)


def _build_matrix(sources: np.ndarray, targets: np.ndarray, size: int) -> csr_array:
    return csr_array((np.ones(len(sources)), (sources, targets)), shape=(size, size))
