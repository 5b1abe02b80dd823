"""Finds the shortest permitted route between the ends of each trip, on the shared network."""

from collections.abc import Iterator

import numpy as np
import shapely

from osmq.db import Columns, Database, batches
from osmq.db.tables import traces as tables
from osmq.geodesy import compute_distances_m
from osmq.network.graph import Network
from osmq.network.reader import read_network
from osmq.network.search import Position, Router
from osmq.network.turns import build_turn_graph
from osmq.network.via_ways import apply_via_way_restrictions
from osmq.stages.traces.reading import parse_geometries

# A batch has trips whose search areas are centred in one tile, which bounds the size of its network.
TILE_DEGREES = 0.25
PROJECTION_TOLERANCE = 1.02
MIN_DETOUR_M = 1.0


def update_shortest_routes(db: Database) -> None:
    """Search for the trips that have no shortest route yet."""
    trips = db.read_columns("osmq_internal.unrouted_trips")
    if len(trips["trip_id"]):
        batches.run_batches(
            db,
            "traces: finding shortest routes",
            _route_trips,
            list(_split_trips(trips)),
            [tables.trace_shortest_routes],
        )


def _split_trips(trips: Columns) -> Iterator[Columns]:
    """Yield the trips of each tile, in groups whose search areas overlap."""
    boxes = parse_geometries(trips["search_box"])
    centers = shapely.centroid(boxes)
    tile_indices = np.unique(shapely.get_coordinates(centers) // TILE_DEGREES, axis=0, return_inverse=True)[1]
    order = np.argsort(tile_indices, kind="stable")
    for indices in np.split(order, np.flatnonzero(np.diff(tile_indices[order])) + 1):
        for area in shapely.get_parts(shapely.union_all(boxes[indices])):
            group = indices[shapely.intersects(area, centers[indices])]
            yield {name: column[group] for name, column in trips.items()}


def _route_trips(db: Database, writer: batches.StagingWriter, trips: Columns) -> None:
    """Where no permitted route is shorter than a trip, its own length is stored, without a line."""
    lengths_m, lines = trips["length_m"].astype(float), np.full(len(trips["trip_id"]), None)
    if network := read_network(db, shapely.box(*shapely.total_bounds(parse_geometries(trips["search_box"])))):
        ends = network.projection.to_meters(parse_geometries(trips["ends"]))
        for mode in np.unique(trips["mode"]):
            router = Router(network, apply_via_way_restrictions(network, build_turn_graph(network, mode), mode))
            for index in np.flatnonzero(trips["mode"] == mode):
                start = _find_position(network, trips["start_way_id"][index], shapely.get_point(ends[index], 0))
                end = _find_position(network, trips["end_way_id"][index], shapely.get_point(ends[index], 1))
                if start and end and (route := router.find_route(start, end, PROJECTION_TOLERANCE * lengths_m[index])):
                    # The network's projection depends on the batch, so the line is rounded and measured on the sphere.
                    coordinates = shapely.get_coordinates(network.projection.to_degrees(route)).round(7)
                    route_m = compute_distances_m(*coordinates[:-1].T, *coordinates[1:].T).sum()
                    if 0 < route_m < lengths_m[index] - MIN_DETOUR_M:
                        lengths_m[index], lines[index] = route_m, shapely.linestrings(coordinates)
    writer.copy_rows(
        tables.trace_shortest_routes, {"trip_id": trips["trip_id"], "length_m": lengths_m, "geom": lines.tolist()}
    )


def _find_position(network: Network, way_id: int, point: shapely.Point) -> Position | None:
    edges = np.arange(*network.edges["way_id"].searchsorted([way_id, way_id + 1]))
    if not len(edges):
        return None
    edge = int(edges[shapely.distance(network.lines[edges], point).argmin()])
    return Position(edge, network.lines[edge].project(point))
