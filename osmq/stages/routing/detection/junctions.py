"""Finds ways that nearly meet, or that cross on one level, without a shared node."""

from collections.abc import Iterator, Mapping
from itertools import compress

import numpy as np
import shapely
from scipy.spatial import KDTree

from osmq.network import CLOSED, MODES, RESTRICTED
from osmq.network.graph import Network
from osmq.network.search import Position, Router
from osmq.stages.routing.detection.faults import GROUND_LEVEL, Fault, is_street, locate_point

MAX_GAP_M = 6.0
MAX_DETOUR_M = 5000.0
# A shorter route, after three times the gap is subtracted, means that the two ways are connected at this site.
_MIN_DETOUR_M = 15.0
# Candidates within this distance that have a way in common are one fault.
_SITE_RADIUS_M = 8.0
_DUPLICATE_DISTANCE_M = 0.1
_TRIM_M = 0.02


def find_unconnected_junctions(network: Network, routers: Mapping[str, Router], is_selected: np.ndarray) -> list[Fault]:
    """Return the faults that involve an edge for which `is_selected` is true."""
    is_open = np.column_stack([network.edges[f"{mode}_access"] != CLOSED for mode in MODES])
    is_open &= (network.edges["highway"] != "ferry")[:, None]
    candidates = [
        *_find_duplicate_nodes(network),
        *_find_crossings(network, is_selected),
        *_find_ends(network, is_open),
    ]
    faults = []
    sites_by_way: dict[int, list[shapely.Point]] = {}
    for fault in candidates:
        edges = [position.edge for position in fault.positions]
        if not is_selected[edges].any():
            continue
        points = [network.lines[edge].interpolate(offset_m) for edge, offset_m in fault.positions]
        # Elsewhere, a way that is not in the extract may join the two.
        if network.complete_area is not None and not network.complete_area.contains(points[0]):
            continue
        way_ids = network.edges["way_id"][edges]
        if any(points[0].distance(site) < _SITE_RADIUS_M for key in way_ids for site in sites_by_way.get(key, ())):
            continue
        # Where both ways are public for some mode, the modes that need a permission or must dismount are ignored.
        levels = np.array([network.edges[f"{mode}_access"][edges].min() for mode in MODES])
        is_affected = (levels == levels.max()) & (levels != CLOSED)
        # A private footway is restricted for both, but cyclists would have to dismount as well.
        if levels.tolist() == [CLOSED, RESTRICTED, RESTRICTED]:
            is_affected[MODES.index("bike")] = False
        for mode in compress(MODES, is_affected):
            start, end = fault.positions
            pairs = [(start, end)] if mode == "foot" else [(start, end), (end, start)]
            routes = [routers[mode].find_route(*pair, MAX_DETOUR_M) for pair in pairs]
            lengths = [route.length if route else np.inf for route in routes]
            fault.detours[mode] = routes[np.argmax(lengths)]
            if min(lengths) > _MIN_DETOUR_M + 3 * points[0].distance(points[1]) or max(lengths) == np.inf:
                fault.modes.append(mode)
        if fault.modes:
            faults.append(fault)
            for way_id in way_ids:
                sites_by_way.setdefault(way_id, []).append(points[0])
    return faults


def _find_ends(network: Network, is_open: np.ndarray) -> Iterator[Fault]:
    """Yield each dead end with the nearest edge that it could join. A road that continues as a path ends for cars."""
    nodes, levels = network.nodes, network.edges["level"]
    car_degrees = np.bincount(network.edge_nodes[is_open[:, 0]].ravel(), minlength=network.node_count)
    is_end = (network.node_degrees == 1)[network.edge_nodes] | (car_degrees == 1)[network.edge_nodes] & is_open[:, :1]
    is_explained = nodes["is_boundary"] | nodes["is_portal"] | nodes["is_dead_end"]
    edges, sides = np.nonzero(is_end & ~is_explained[network.edge_nodes] & is_street(network)[:, None])
    points = shapely.points(nodes["coordinates"][network.edge_nodes[edges, sides]])
    end_indices, targets = network.line_index.query(points, "dwithin", MAX_GAP_M)
    edges, sides, points = edges[end_indices], sides[end_indices], points[end_indices]

    end_nodes, far_nodes = network.edge_nodes[edges, sides], network.edge_nodes[edges, 1 - sides]
    target_nodes, target_lengths = network.edge_nodes[targets], network.lengths[targets]
    gaps = shapely.distance(points, network.lines[targets])
    offsets = shapely.line_locate_point(network.lines[targets], points)
    # The distance along the target to each of its ends.
    end_distances = np.column_stack([offsets, target_lengths - offsets])
    own_detours = network.lengths[edges] + np.where(target_nodes == far_nodes[:, None], end_distances, np.inf).min(1)
    is_shared = is_open[edges] & is_open[targets]
    is_valid = (
        np.where(network.node_degrees[end_nodes] == 1, is_shared.any(axis=1), is_shared[:, 0])
        & (target_nodes != end_nodes[:, None]).all(axis=1)
        & (own_detours > _MIN_DETOUR_M + 3 * gaps)
        # A bridge or tunnel is joined only at its ends.
        & (
            (levels[edges] == levels[targets])
            | (end_distances.min(axis=1) < MAX_GAP_M)
            | (levels[targets] == GROUND_LEVEL)
        )
    )
    # A road is matched with a road rather than with the sidewalk before it.
    ranks = gaps + MAX_GAP_M * (is_open[edges, 0] & ~is_shared[:, 0]) + (levels[edges] != levels[targets])
    order = np.flatnonzero(is_valid)[np.lexsort((network.edges["way_id"][targets[is_valid]], ranks[is_valid]))]
    for index in order[np.sort(np.unique(end_nodes[order], return_index=True)[1])]:
        start = Position(int(edges[index]), float(sides[index] * network.lengths[edges[index]]))
        yield Fault("end", [start, Position(int(targets[index]), float(offsets[index]))], [], None, end_nodes[index])


def _find_crossings(network: Network, is_selected: np.ndarray) -> Iterator[Fault]:
    """Yield the streets that cross on one level. Their lines are trimmed, so that those with a shared node do not."""
    edges = np.flatnonzero(is_street(network))
    lines = network.build_lines(_TRIM_M)[edges]
    first, second = shapely.STRtree(lines).query(lines)
    levels = np.unique(network.edges["level"][edges].astype(str), return_inverse=True)[1]
    is_pair = (
        (first < second) & (levels[first] == levels[second]) & (is_selected[edges[first]] | is_selected[edges[second]])
    )
    first, second = first[is_pair], second[is_pair]
    is_crossing = shapely.intersects(lines[first], lines[second])
    for pair in np.column_stack([first, second])[is_crossing]:
        intersection = shapely.intersection(*lines[pair])
        if shapely.get_dimensions(intersection) == 0:
            point = shapely.Point(shapely.get_coordinates(intersection)[0])
            yield _classify_crossing(network, [locate_point(network, edge, point) for edge in edges[pair]])


def _classify_crossing(network: Network, positions: list[Position]) -> Fault:
    for position, other in (positions, positions[::-1]):
        distances = position.offset_m, network.lengths[position.edge] - position.offset_m
        for node, distance in zip(network.edge_nodes[position.edge], distances, strict=True):
            if distance < MAX_GAP_M and network.node_degrees[node] == 1 and not network.nodes["is_boundary"][node]:
                return Fault("overshoot", [position, other], [], None, node)
    return Fault("crossing", positions, [])


def _find_duplicate_nodes(network: Network) -> Iterator[Fault]:
    pairs = KDTree(network.vertex_coordinates).query_pairs(_DUPLICATE_DISTANCE_M, output_type="ndarray")
    pairs = pairs[network.vertex_node_ids[pairs[:, 0]] != network.vertex_node_ids[pairs[:, 1]]]
    pairs = pairs[np.lexsort(pairs.T)]
    edges = np.searchsorted(network.edge_vertices[:, 0], pairs, side="right") - 1
    is_on_edge = (edges >= 0) & (pairs <= network.edge_vertices[edges, 1])
    levels = network.edges["level"][edges]
    is_valid = (is_on_edge & is_street(network)[edges]).all(axis=1) & (levels[:, 0] == levels[:, 1])
    offsets = network.vertex_offsets[pairs] - network.vertex_offsets[network.edge_vertices[edges, 0]]
    for pair_edges, pair_offsets in zip(edges[is_valid].tolist(), offsets[is_valid].tolist(), strict=True):
        yield Fault("duplicate_nodes", list(map(Position, pair_edges, pair_offsets, strict=True)), [])
