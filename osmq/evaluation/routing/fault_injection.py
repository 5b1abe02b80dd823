"""Chooses random sites for simulated faults."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from osmq.network import CLOSED, MODES
from osmq.network.graph import Network
from osmq.stages.routing.detection.faults import is_public_street

# The range of the distance by which each type moves a way's end, in metres.
_DISTANCES_M = {"cut_off_street": (10, 30), "oneway_dead_end": (0, 0), "gap": (0.5, 4)}
FAULT_TYPES = tuple(_DISTANCES_M)
_MIN_SPACING_M = 100.0


@dataclass(frozen=True)
class InjectedFault:
    """The way's first or last node is replaced by one at `lon` and `lat`, unless the way gets the tag `oneway`."""

    fault_type: str
    way_id: int
    is_first_node: bool
    lon: float
    lat: float
    oneway: str | None


def choose_faults(
    network: Network, counts: Mapping[str, int], generator: np.random.Generator
) -> Iterator[InjectedFault]:
    """Yield up to `counts[type]` faults of each type, on different ways and at separate sites."""
    sites, used_way_ids = list[np.ndarray](), set()
    for fault_type, distance_range in _DISTANCES_M.items():
        remaining_count = counts[fault_type]
        for edge, side in generator.permutation(_list_ends(network, is_dead_end_required=fault_type != "gap")):
            if not remaining_count:
                break
            vertex, way_id = network.edge_vertices[edge, side], int(network.edges["way_id"][edge])
            end, neighbor = network.vertex_coordinates[[vertex, vertex + 1 - 2 * side]]
            distance_m, segment_m = generator.uniform(*distance_range), math.dist(end, neighbor)
            is_separate = way_id not in used_way_ids and all(math.dist(end, site) > _MIN_SPACING_M for site in sites)
            if is_separate and segment_m > distance_m + 1:
                lon, lat = ((end + (neighbor - end) * distance_m / segment_m) / network.projection.scale).tolist()
                oneway = None if distance_m else str(generator.choice(["yes", "-1"]))
                yield InjectedFault(fault_type, way_id, bool(side == 0), lon, lat, oneway)
                sites.append(end)
                used_way_ids.add(way_id)
                remaining_count -= 1


def _list_ends(network: Network, is_dead_end_required: bool) -> np.ndarray:
    """Return the edge and side of each end of a public way at which another public way of the same mode meets it."""
    way_ids, edge_nodes = network.edges["way_id"], network.edge_nodes
    is_new_way = np.diff(way_ids, prepend=0, append=0) != 0
    is_way_end = np.column_stack([is_new_way[:-1], is_new_way[1:]])
    is_joined = np.zeros(edge_nodes.shape, bool)
    for mode in ("car",) if is_dead_end_required else MODES:
        is_public = is_public_street(network, mode)
        degrees = np.bincount(edge_nodes[is_public].ravel(), minlength=network.node_count)
        is_joined |= is_public[:, None] & ((degrees > 1) & (network.nodes[f"{mode}_access"] != CLOSED))[edge_nodes]
    is_inside = ~network.nodes["is_boundary"][edge_nodes].any(axis=1) & (edge_nodes[:, 0] != edge_nodes[:, 1])
    is_valid = is_way_end & is_joined & is_inside[:, None]
    if is_dead_end_required:
        is_dead_end = ((network.node_degrees == 1) & ~network.nodes["is_portal"])[edge_nodes[:, ::-1]]
        is_valid &= is_dead_end & (network.edges["car_oneway"] == 0)[:, None]
    return np.argwhere(is_valid)
