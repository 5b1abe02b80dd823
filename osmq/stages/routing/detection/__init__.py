"""Finds the faults of a network, without database access."""

import numpy as np
import shapely

from osmq.network import CLOSED, MODES, PUBLIC
from osmq.network.connectivity import compute_connectivity
from osmq.network.graph import Network
from osmq.network.search import Router
from osmq.network.turns import build_turn_graph
from osmq.network.via_ways import apply_via_way_restrictions
from osmq.stages.routing.detection.faults import Fault, StrandedPart
from osmq.stages.routing.detection.islands import MAX_LINK_M, find_islands
from osmq.stages.routing.detection.junctions import find_unconnected_junctions
from osmq.stages.routing.detection.traps import find_traps

_MAX_MINOR_LINK_M = 40.0


def detect_faults(network: Network, tile: shapely.Geometry) -> tuple[list[Fault], list[StrandedPart]]:
    """Return the candidate faults, and the parts of the network that each mode cannot reach or leave.

    Most of those far from `tile`, which is in degrees, are omitted.
    """
    routers, parts = {}, []
    area = network.projection.to_meters(tile).buffer(MAX_LINK_M, quad_segs=1, join_style="mitre")
    shapely.prepare(area)
    for mode in MODES:
        graph = apply_via_way_restrictions(network, build_turn_graph(network, mode), mode)
        connectivity = compute_connectivity(network, graph, mode)
        routers[mode] = Router(network, graph)
        islands = find_islands(network, connectivity, mode, area)
        parts += [*islands, *find_traps(network, connectivity, mode, islands)]
    is_near_tile = np.zeros(len(network.lengths), bool)
    is_near_tile[network.line_index.query(area, "intersects")] = True
    # A junction anywhere on a part can be its cause.
    for part, _ in parts:
        is_near_tile[part.edges] |= area.intersects(network.compute_box(part.edges))
    junctions = find_unconnected_junctions(network, routers, is_near_tile)
    return _merge_faults(network, junctions, parts), [part for part, _ in parts]


def _merge_faults(network: Network, junctions: list[Fault], parts: list[tuple[StrandedPart, Fault]]) -> list[Fault]:
    """Return one fault per cause: a part belongs to the junctions that would connect it, or to another mode's fault."""
    junctions_by_edge: dict[int, list[Fault]] = {}
    for junction in junctions:
        for position in junction.positions:
            junctions_by_edge.setdefault(position.edge, []).append(junction)
    faults, faults_by_edge = list(junctions), dict[int, Fault]()
    for part, fault in parts:
        edges = part.edges.tolist()
        causes = [junction for edge in edges for junction in junctions_by_edge.get(edge, ())]
        causes = [junction for junction in causes if _would_connect(network, junction, part)]
        if not causes:
            causes = [faults_by_edge[edge] for edge in edges if edge in faults_by_edge][:1]
        if not causes:
            faults.append(fault)
            causes = [fault]
        for cause in causes:
            cause.part = cause.part or part
            cause.modes = [mode for mode in MODES if mode in (*cause.modes, part.mode)]
        faults_by_edge |= dict.fromkeys(edges, causes[0])
    return [fault for fault in faults if not _is_intended(network, fault)]


def _is_intended(network: Network, fault: Fault) -> bool:
    """Return whether `fault` is a normal state of the map.

    That is a road that only cars can use, such as a slip road, or an island of tracks and service ways that paths lead
    to or that is far from the network.
    """
    if fault.type not in ("island", "trap") or not fault.part:
        return False
    edges = fault.part.edges
    if "car" not in fault.modes:
        return (network.edges["car_access"][edges] == PUBLIC).all()
    if fault.type == "trap" or {*network.edges["highway"][edges]} - {"track", "service"}:
        return False
    start, end = (network.lines[edge].interpolate(offset_m) for edge, offset_m in fault.positions)
    return fault.modes == ["car"] or start.distance(end) > _MAX_MINOR_LINK_M


def _would_connect(network: Network, junction: Fault, part: StrandedPart) -> bool:
    inside_count = sum(position.edge in part.edges for position in junction.positions)
    is_open = all(network.edges[f"{part.mode}_access"][position.edge] != CLOSED for position in junction.positions)
    return is_open and (inside_count == 1 or part.problem != "island")
