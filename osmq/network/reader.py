"""Reads the network of a window from the database."""

from collections.abc import Callable

import numpy as np
import shapely

from osmq.db import Database
from osmq.db.tables import map as tables
from osmq.network import MODES, PUBLIC
from osmq.network.graph import (
    Columns,
    Network,
    Projection,
    TurnRestriction,
    ViaWayRestriction,
    expand_ranges,
    split_ways,
)

# The coverage is an estimate, so ways may be missing up to this distance inside it, as in osmq.is_near_edge.
_COVERAGE_MARGIN_M = 100
_NODE_BATCH_SIZE = 200_000


def read_network(
    db: Database, window: shapely.Geometry, incomplete_area: shapely.Geometry | None = None
) -> Network | None:
    """Return the network of the ways whose bounding box intersects the box `window`, or None if it has no edge.

    Ways may be missing near the edge of the window or the coverage, and in `incomplete_area`.
    """
    box = shapely.set_srid(window, 4326)
    ways = db.read_columns("osmq_internal.list_network_ways", arguments=[box])
    points = db.read_columns("osmq_internal.list_network_points", arguments=[box])
    projection = Projection(window.centroid.y)
    complete_area = _read_complete_area(db, window, projection)
    if incomplete_area:
        complete_area = complete_area.difference(projection.to_meters(incomplete_area))

    def project_points(degrees: np.ndarray) -> np.ndarray:
        # A way that crosses the antimeridian is treated as clipped there.
        return np.where(np.abs(degrees[:, :1] - window.centroid.x) < 90, degrees * projection.scale, np.nan)

    return build_network(db, ways, points, projection, project_points, complete_area)


def build_network(
    db: Database,
    ways: Columns,
    points: Columns,
    projection: Projection,
    project_points: Callable[[np.ndarray], np.ndarray],
    complete_area: shapely.Geometry | None = None,
) -> Network | None:
    """Split `ways` into edges, and read their coordinates and turn restrictions. Return None if there is no edge.

    `ways` has `way_id`, `node_ids` and the columns to copy to the edges. `points` has `node_id` and each mode's access.
    `project_points` converts degrees to metres, and returns NaN for a vertex that counts as missing.
    """
    if not len(ways["way_id"]):
        return None
    node_counts = np.fromiter(map(len, ways["node_ids"]), int)
    way_indices, node_ids = np.repeat(np.arange(len(node_counts)), node_counts), np.concatenate(ways["node_ids"])
    is_distinct = np.append(True, (np.diff(node_ids) != 0) | (np.diff(way_indices) != 0))
    sequence_numbers = expand_ranges(np.ones_like(node_counts), node_counts)[is_distinct]
    way_indices, node_ids = way_indices[is_distinct], node_ids[is_distinct]

    coordinates = project_points(_read_coordinates(db, node_ids))
    is_located, coordinates = ~np.isnan(coordinates[:, 0]), np.nan_to_num(coordinates)
    edge_vertices, is_clipped = split_ways(way_indices, node_ids, is_located, np.isin(node_ids, points["node_id"]))
    if not len(edge_vertices):
        return None

    ids, first_indices, edge_nodes = np.unique(node_ids[edge_vertices], return_index=True, return_inverse=True)
    nodes = _join_points(ids, points)
    nodes["coordinates"] = coordinates[edge_vertices.ravel()[first_indices]]
    is_outside = np.zeros(len(node_ids), bool)
    if complete_area is not None:
        shapely.prepare(complete_area)
        is_outside = ~shapely.contains_xy(complete_area, *coordinates.T)
    # An unknown way can also meet an edge between its ends.
    outside_counts = np.cumsum(is_outside)
    is_leaving = outside_counts[edge_vertices[:, 1]] > outside_counts[edge_vertices[:, 0]]
    is_excursion = is_leaving & ~is_outside[edge_vertices].any(axis=1)
    nodes["is_boundary"] = np.isin(ids, node_ids[is_outside | is_clipped])
    nodes["is_boundary"][edge_nodes[is_excursion]] = True

    offsets = np.append(0, np.cumsum(np.hypot(*np.diff(coordinates, axis=0).T)))
    edges = {name: column[way_indices[edge_vertices[:, 0]]] for name, column in ways.items() if name != "node_ids"}
    edges["seq"] = sequence_numbers[edge_vertices[:, 0]]
    restrictions = _read_restrictions(db, ids[np.bincount(edge_nodes.ravel()) > 1])
    via_way_restrictions = _read_via_way_restrictions(db, ways["way_id"])
    return Network(
        *(projection, node_ids, coordinates, offsets, edge_vertices, edge_nodes, edges, nodes),
        restrictions=restrictions,
        via_way_restrictions=via_way_restrictions,
        complete_area=complete_area,
    )


def _read_coordinates(db: Database, node_ids: np.ndarray) -> np.ndarray:
    """Return the longitude and latitude of each of `node_ids`, or NaN if the map lacks the node."""
    unique_ids, inverse = np.unique(node_ids, return_inverse=True)
    coordinates = np.full((len(unique_ids), 2), np.nan)
    for start in range(0, len(unique_ids), _NODE_BATCH_SIZE):
        rows = db.read_columns(
            "osmq_internal.get_node_positions", arguments=[unique_ids[start : start + _NODE_BATCH_SIZE]]
        )
        for found_ids, *axes in zip(*rows.values(), strict=True):
            coordinates[np.searchsorted(unique_ids, found_ids)] = np.column_stack(axes) / 1e7
    return coordinates[inverse]


def _join_points(node_ids: np.ndarray, points: Columns) -> Columns:
    """Return the columns of `points` for each of `node_ids`, with defaults for untagged nodes."""
    _, node_indices, point_indices = np.intersect1d(node_ids, points["node_id"], return_indices=True)
    access_names = [f"{mode}_access" for mode in MODES]
    nodes = {}
    for name, column in points.items():
        nodes[name] = np.full(len(node_ids), PUBLIC if name in access_names else 0, column.dtype)
        nodes[name][node_indices] = column[point_indices]
    return nodes | {"node_id": node_ids}


def _read_complete_area(db: Database, window: shapely.Geometry, projection: Projection) -> shapely.Geometry:
    """Return the projected part of `window` in which every way is known."""
    coverage = shapely.from_wkb(db.read_columns(tables.loaded_map, columns=["coverage"])["coverage"][0])
    return projection.to_meters(window.intersection(coverage or window)).buffer(-_COVERAGE_MARGIN_M)


def _read_restrictions(db: Database, node_ids: np.ndarray) -> list[TurnRestriction]:
    columns = db.read_columns("osmq_internal.turn_restrictions", node_ids)
    return [
        TurnRestriction(int(node_id), mode, bool(is_mandatory), from_ids.tolist(), to_ids.tolist())
        for node_id, mode, is_mandatory, from_ids, to_ids in zip(*columns.values(), strict=True)
    ]


def _read_via_way_restrictions(db: Database, way_ids: np.ndarray) -> list[ViaWayRestriction]:
    columns = db.read_columns("osmq_internal.via_way_restrictions", way_ids)
    return [
        ViaWayRestriction(mode, bool(is_mandatory), *(ids.tolist() for ids in id_lists))
        for _, mode, is_mandatory, *id_lists in zip(*columns.values(), strict=True)
    ]
