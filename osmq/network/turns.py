"""One mode's graph of turns between arcs. Arc 2 * e follows edge e forward, and arc 2 * e + 1 backward."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from osmq.network import CLOSED, RESTRICTED
from osmq.network.graph import Network, expand_ranges


@dataclass(frozen=True)
class TurnGraph:
    # Per arc.
    is_open: np.ndarray
    is_restricted: np.ndarray
    tail_nodes: np.ndarray
    head_nodes: np.ndarray
    # The turns in CSR form: those from arc a are turn_offsets[a] to turn_offsets[a + 1].
    turn_offsets: np.ndarray
    turn_targets: np.ndarray
    is_turn_restricted: np.ndarray
    # Per arc, its own index, or that of the arc that osmq.network.via_ways copied. The copies come last.
    original_arcs: np.ndarray

    @property
    def turn_sources(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.is_open)), np.diff(self.turn_offsets))


def get_oneways(network: Network, mode: str) -> np.ndarray:
    """Return osmq.oneway of each edge for `mode`. The outline of an area has no direction."""
    return np.where(network.edges["is_area"], 0, network.edges[f"{mode}_oneway"])


def build_turn_graph(network: Network, mode: str) -> TurnGraph:
    """Apply the access, one-ways, barriers and turn restrictions of `mode`. A barrier still allows a U-turn."""
    access, oneways = np.repeat(network.edges[f"{mode}_access"], 2), get_oneways(network, mode)
    is_open = (access != CLOSED) & np.column_stack([oneways >= 0, oneways <= 0]).ravel()
    tail_nodes, head_nodes = network.edge_nodes.ravel(), network.edge_nodes[:, ::-1].ravel()

    arcs = np.flatnonzero(is_open)
    arcs_by_tail = arcs[np.argsort(tail_nodes[arcs], kind="stable")]
    out_degrees = np.bincount(tail_nodes[arcs], minlength=network.node_count)
    counts = out_degrees[head_nodes[arcs]]
    sources = np.repeat(arcs, counts)
    targets = arcs_by_tail[expand_ranges((np.cumsum(out_degrees) - out_degrees)[head_nodes[arcs]], counts)]

    node_access, is_u_turn = network.nodes[f"{mode}_access"][head_nodes[sources]], sources == targets ^ 1
    is_allowed = ((node_access != CLOSED) | is_u_turn) & ~find_banned_turns(network, mode, sources, targets)
    offsets = np.searchsorted(sources[is_allowed], np.arange(len(is_open) + 1))
    is_turn_restricted = ((node_access == RESTRICTED) & ~is_u_turn)[is_allowed]
    turns = offsets, targets[is_allowed], is_turn_restricted
    return TurnGraph(is_open, access == RESTRICTED, tail_nodes, head_nodes, *turns, np.arange(len(is_open)))


def find_banned_turns(network: Network, mode: str, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return whether a turn restriction bans each turn. One whose `to` way cannot be entered there is ignored."""
    restrictions = [restriction for restriction in network.restrictions if restriction.mode == mode]
    via_ids, way_ids = network.nodes["node_id"][network.edge_nodes.ravel()[targets]], network.edges["way_id"]
    turns_by_approach = defaultdict(list)
    for turn in np.flatnonzero(np.isin(via_ids, [restriction.node_id for restriction in restrictions])):
        turns_by_approach[via_ids[turn], way_ids[sources[turn] // 2]].append(turn)
    is_banned = np.zeros(len(sources), bool)
    for restriction in restrictions:
        for from_id in restriction.from_way_ids:
            turns = np.array(turns_by_approach[restriction.node_id, from_id], int)
            to_ids = way_ids[targets[turns] // 2]
            is_named = (to_ids[:, None] == restriction.to_way_ids).any(axis=1)
            if not restriction.is_mandatory:
                # From a way to itself, only the U-turn is banned.
                is_banned[turns] |= is_named & ((to_ids != from_id) | (sources[turns] == targets[turns] ^ 1))
            elif is_named.any():
                is_banned[turns] |= ~is_named
    return is_banned
