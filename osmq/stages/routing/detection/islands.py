"""Finds the components that a mode cannot reach from a larger one nearby."""

import numpy as np
import shapely

from osmq.network.connectivity import Connectivity
from osmq.network.graph import Network
from osmq.stages.routing.detection.faults import Fault, StrandedPart, group_edges, is_public_street, locate_point

# A component with no larger one within this distance is remote, or on a real island.
MAX_LINK_M = 200.0
_SEARCH_RADII_M = (20.0, MAX_LINK_M)
# Added to the length of a link between different levels, and of one that does not continue a dead end.
_LEVEL_COST_M = 50.0
_SIDE_COST_M = 10.0
_MAX_TESTED_LINKS = 20


def find_islands(
    network: Network, connectivity: Connectivity, mode: str, area: shapely.Geometry
) -> list[tuple[StrandedPart, Fault]]:
    """Return the islands that have a public street and whose bounding box intersects the projected `area`."""
    lengths, components = connectivity.component_lengths, connectivity.components
    is_public = is_public_street(network, mode)
    is_candidate = is_public & (lengths < lengths.max())
    candidates = np.flatnonzero(np.isin(components, components[is_candidate]))
    # Per edge and side, the point at which it ends without a junction, or None.
    dead_ends, is_dead_end = np.full(network.edge_nodes.shape, None), network.node_degrees[network.edge_nodes] == 1
    dead_ends[is_dead_end] = shapely.points(network.nodes["coordinates"][network.edge_nodes[is_dead_end]])
    islands = []
    for edges in group_edges(candidates, components[candidates]):
        if not area.intersects(network.compute_box(edges)):
            continue
        for radius_m in _SEARCH_RADII_M:
            if link := _find_link(network, edges[is_public[edges]], lengths, dead_ends, radius_m):
                fault = Fault("island", [locate_point(network, *end) for end in link], [mode])
                islands.append((StrandedPart(mode, "island", edges), fault))
                break
    return islands


def _find_link(
    network: Network, edges: np.ndarray, component_lengths: np.ndarray, dead_ends: np.ndarray, radius_m: float
) -> list[tuple[int, shapely.Point]]:
    """Return the edge and point at each end of the likeliest link from `edges` to a larger component, if any."""
    targets = network.line_index.query(network.compute_box(edges, radius_m))
    targets = targets[component_lengths[targets] > component_lengths[edges[0]]]
    targets = np.sort(targets[network.edges["highway"][targets] != "ferry"])
    if not len(targets):
        return []
    (target_indices, indices), distances = shapely.STRtree(network.lines[edges]).query_nearest(
        network.lines[targets], radius_m, return_distance=True
    )
    if not len(indices):
        return []
    nearest = np.argsort(distances, kind="stable")[:_MAX_TESTED_LINKS]
    sources, targets = edges[indices[nearest]], targets[target_indices[nearest]]
    source_lines, target_lines = network.lines[sources], network.lines[targets]
    links = shapely.shortest_line(
        np.column_stack([source_lines, dead_ends[sources], source_lines, source_lines]),
        np.column_stack([target_lines, target_lines, target_lines, dead_ends[targets]]),
    )
    costs = shapely.length(links) + np.array([_SIDE_COST_M, 0, 0, 0, 0])
    costs += _LEVEL_COST_M * (network.edges["level"][sources] != network.edges["level"][targets])[:, None]
    row, column = np.unravel_index(np.nanargmin(costs), costs.shape)
    return list(zip((sources[row], targets[row]), shapely.get_point(links[row, column], [0, 1]), strict=True))
