"""Splits ways into edges between junctions. Coordinates are metres in a local projection."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from osmq.geodesy import METERS_PER_DEGREE

type Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Projection:
    """An equirectangular projection. Within half a degree of `latitude`, its error is under 2% up to 66°."""

    latitude: float

    @property
    def scale(self) -> np.ndarray:
        return METERS_PER_DEGREE * np.array([math.cos(math.radians(self.latitude)), 1])

    def to_meters[Geometries](self, geometries: Geometries) -> Geometries:
        return shapely.transform(geometries, lambda coordinates: coordinates * self.scale)

    def to_degrees[Geometries](self, geometries: Geometries) -> Geometries:
        return shapely.transform(geometries, lambda coordinates: coordinates / self.scale)


@dataclass(frozen=True)
class TurnRestriction:
    node_id: int
    mode: str
    is_mandatory: bool
    from_way_ids: list[int]
    to_way_ids: list[int]


@dataclass(frozen=True)
class ViaWayRestriction:
    mode: str
    is_mandatory: bool
    from_way_ids: list[int]
    via_way_ids: list[int]
    to_way_ids: list[int]


@dataclass(frozen=True)
class Network:
    """A vertex is one occurrence of an OSM node in a way. A node is a vertex at which edges end."""

    projection: Projection
    vertex_node_ids: np.ndarray
    vertex_coordinates: np.ndarray
    # Within an edge, the difference of two values is the distance along it.
    vertex_offsets: np.ndarray
    # Per edge: the indices of its first and last vertex, and of its first and last node.
    edge_vertices: np.ndarray
    edge_nodes: np.ndarray
    # Per edge, the columns of osmq_internal.list_network_ways, sorted by way_id, and `seq`: the 1-based index of its
    # first vertex in the way.
    edges: Columns
    # Per node, the columns of osmq_internal.list_network_points, and `is_boundary`: unknown ways may meet it.
    nodes: Columns
    restrictions: list[TurnRestriction]
    via_way_restrictions: list[ViaWayRestriction]
    # The projected area in which every way is known, or None for everywhere.
    complete_area: shapely.Geometry | None

    @property
    def node_count(self) -> int:
        return len(self.nodes["node_id"])

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.vertex_offsets[self.edge_vertices]).ravel()

    @cached_property
    def node_degrees(self) -> np.ndarray:
        return np.bincount(self.edge_nodes.ravel(), minlength=self.node_count)

    @cached_property
    def lines(self) -> np.ndarray:
        return self.build_lines()

    @cached_property
    def line_index(self) -> shapely.STRtree:
        return shapely.STRtree(self.lines)

    @cached_property
    def edge_bounds(self) -> np.ndarray:
        return shapely.bounds(self.lines)

    def compute_box(self, edges: np.ndarray, margin_m: float = 1.0) -> shapely.Polygon:
        """Return the bounding box of `edges`, expanded by `margin_m`."""
        bounds = self.edge_bounds[edges]
        return shapely.box(*bounds[:, :2].min(axis=0) - margin_m, *bounds[:, 2:].max(axis=0) + margin_m)

    def build_lines(self, trim_m: float = 0.0) -> np.ndarray:
        """Return a LineString per edge, shortened by `trim_m` at both ends."""
        counts = self.edge_vertices[:, 1] - self.edge_vertices[:, 0] + 1
        coordinates = self.vertex_coordinates[expand_ranges(self.edge_vertices[:, 0], counts)]
        last_indices = np.cumsum(counts) - 1
        for indices, step in ((last_indices - counts + 1, 1), (last_indices, -1)):
            vectors = coordinates[indices + step] - coordinates[indices]
            coordinates[indices] += vectors * trim_m / np.maximum(np.hypot(*vectors.T), 3 * trim_m + 1e-9)[:, None]
        return shapely.linestrings(coordinates, indices=np.repeat(np.arange(len(counts)), counts))

    def get_vertices(self, edge: int) -> tuple[slice, np.ndarray]:
        """Return the vertex range of `edge`, and each vertex's distance from the start of the edge."""
        first, last = self.edge_vertices[edge]
        return slice(first, last + 1), self.vertex_offsets[first : last + 1] - self.vertex_offsets[first]

    def find_nearest_node_id(self, edge: int, offset_m: float) -> int:
        vertices, offsets = self.get_vertices(edge)
        return int(self.vertex_node_ids[vertices][np.abs(offsets - offset_m).argmin()])


def expand_ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return the concatenation of range(start, start + count) for all pairs."""
    return np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())


def split_ways(
    way_indices: np.ndarray, node_ids: np.ndarray, is_located: np.ndarray, is_split_node: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and last vertex of each edge, and whether each vertex adjoins one without a location.

    Each parameter has one value per vertex. An edge ends at a shared node, or where `is_split_node` is true.
    """
    is_same_way = way_indices[:-1] == way_indices[1:]
    is_segment = is_same_way & is_located[:-1] & is_located[1:]
    has_next, has_previous = np.append(is_segment, False), np.append(False, is_segment)
    is_gap = is_same_way & ~is_segment
    _, inverse, counts = np.unique(node_ids, return_inverse=True, return_counts=True)
    is_node = (counts[inverse] > 1) | is_split_node | ~has_next | ~has_previous
    edge_vertices = np.column_stack([np.flatnonzero(is_node & has_next), np.flatnonzero(is_node & has_previous)])
    return edge_vertices, np.append(is_gap, False) | np.append(False, is_gap)
