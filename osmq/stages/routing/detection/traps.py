"""Finds the edges that a mode can enter but not leave, or the reverse, and the one-way that is likeliest wrong."""

from typing import Literal

import numpy as np

from osmq.network.connectivity import Connectivity, find_reachable, label_components
from osmq.network.graph import Network
from osmq.network.search import Position
from osmq.network.turns import get_oneways
from osmq.stages.routing.detection.faults import Fault, StrandedPart, group_edges, is_public_street
from osmq.stages.routing.impact import estimate_traffic

# Each tested way costs four graph searches.
_MAX_TESTED_WAYS = 30


def find_traps(
    network: Network, connectivity: Connectivity, mode: str, islands: list[tuple[StrandedPart, Fault]]
) -> list[tuple[StrandedPart, Fault]]:
    is_open, components = connectivity.components >= 0, connectivity.components
    is_usable = connectivity.can_enter & connectivity.can_leave
    is_trapped = is_open & ~is_usable & np.isin(components, components[is_usable])
    for island, _ in islands:
        is_trapped[island.edges] = False
    trapped_edges = np.flatnonzero(is_trapped)
    is_public, oneways = is_public_street(network, mode), get_oneways(network, mode) * is_open
    main_nodes = np.union1d(
        connectivity.edge_nodes[is_usable], np.flatnonzero(network.nodes["is_boundary"] | network.nodes["is_portal"])
    )
    # Per node, the one-way edges that arrive minus those that leave.
    imbalances = np.bincount(network.edge_nodes.ravel(), np.outer(oneways, [-1, 1]).ravel())
    traps = []
    for edges in group_edges(trapped_edges, label_components(connectivity.edge_nodes[trapped_edges])):
        if is_public[edges].any():
            nodes, edge_nodes = np.unique(connectivity.edge_nodes[edges], return_inverse=True)
            is_main = main_nodes[np.searchsorted(main_nodes, nodes) % len(main_nodes)] == nodes
            edge, edit = _choose_edit(network, edges, edge_nodes, is_main, oneways[edges], imbalances)
            part = StrandedPart(mode, "no_entry" if connectivity.can_leave[edges].all() else "no_exit", edges)
            traps.append((part, Fault("trap", [Position(edge, network.lengths[edge] / 2)], [mode], oneway_edit=edit)))
    return traps


def _choose_edit(
    network: Network,
    edges: np.ndarray,
    edge_nodes: np.ndarray,
    is_main: np.ndarray,
    oneways: np.ndarray,
    imbalances: np.ndarray,
) -> tuple[int, Literal["reverse", "two_way"] | None]:
    """Return an edge of the way whose change frees the most `edges`, and that change, or None if no change frees any.

    Among equals, the way that opposes the one-ways at both its ends is chosen, and then the least important one.
    """
    way_ids, highways = network.edges["way_id"][edges], network.edges["highway"][edges]
    is_editable = (oneways != 0) & ~network.edges["is_roundabout"][edges] & (highways != "motorway")
    trapped_count = _count_trapped(edge_nodes, is_main, oneways)
    options = []
    for way_id in np.unique(way_ids[is_editable])[:_MAX_TESTED_WAYS]:
        is_way = way_ids == way_id
        indices = np.flatnonzero(is_way)
        end_nodes = network.edge_nodes[edges[indices[[0, -1]]], [0, 1]]
        opposed_count = int((imbalances[end_nodes] * oneways[indices[0]] * [-1, 1] >= 2).sum())
        remaining_count = _count_trapped(edge_nodes, is_main, np.where(is_way, 0, oneways))
        is_reversible = _count_trapped(edge_nodes, is_main, np.where(is_way, -oneways, oneways)) <= remaining_count
        if remaining_count < trapped_count:
            rank = remaining_count, -opposed_count, estimate_traffic(highways[indices[0]]), way_id
            options.append((rank, int(edges[indices[0]]), bool(is_reversible and opposed_count)))
    if not options:
        return int(edges[np.argmax(oneways != 0)]), None
    _, edge, should_reverse = min(options)
    return edge, "reverse" if should_reverse else "two_way"


def _count_trapped(edge_nodes: np.ndarray, is_main: np.ndarray, oneways: np.ndarray) -> int:
    """Count the edges that are not on a route between main nodes, ignoring turn restrictions."""
    tails, heads = np.concatenate([edge_nodes[oneways >= 0], edge_nodes[oneways <= 0, ::-1]]).T
    is_usable = find_reachable(tails, heads, is_main) & find_reachable(heads, tails, is_main)
    return int((~is_usable[edge_nodes].all(axis=1)).sum())
