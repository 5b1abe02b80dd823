"""The network as flat arrays in metres, with a spatial index."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from osmq.geodesy import EARTH_RADIUS_M

SEARCH_RADIUS_M = 50.0
CELL_SIZE_M = 50.0

# The bits of Graph.violation.
ONEWAY_VIOLATION = 1
ACCESS_VIOLATION = 2

# Python can call a kernel, and only compiled code a helper. Numba spends most of its time on a small function in the
# wrappers that convert its arguments.
_OPTIONS: dict[str, Any] = {"no_cfunc_wrapper": True, "error_model": "numpy"}
_HELPER_OPTIONS: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
compile_kernel = njit(cache=True, nogil=True, **_OPTIONS)
compile_helper = njit(**_HELPER_OPTIONS)


@dataclass(frozen=True)
class LocalProjection:
    """A stereographic projection: accurate to 0.01% within 125 km of (lon, lat), and continuous at 180°."""

    lon: float
    lat: float

    @classmethod
    def from_position(cls, lon: float, lat: float) -> LocalProjection:
        return cls(round(lon), round(lat))

    def project_points(self, lonlat: np.ndarray) -> np.ndarray:
        delta_lon, lat, center_lat = np.radians(lonlat[:, 0] - self.lon), np.radians(lonlat[:, 1]), np.radians(self.lat)
        sin_lat, cos_lat = np.sin(lat), np.cos(lat)
        meridional = cos_lat * np.cos(delta_lon)
        scale = (
            2 * EARTH_RADIUS_M / np.maximum(1 + np.sin(center_lat) * sin_lat + np.cos(center_lat) * meridional, 1e-3)
        )
        return np.column_stack(
            [
                scale * cos_lat * np.sin(delta_lon),
                scale * (np.cos(center_lat) * sin_lat - np.sin(center_lat) * meridional),
            ]
        )

    def unproject_points(self, xy: np.ndarray) -> np.ndarray:
        u, v = xy.T / (2 * EARTH_RADIUS_M)
        center_lat, squared_radius = np.radians(self.lat), u * u + v * v
        meridional = (1 - squared_radius) * np.cos(center_lat) - 2 * v * np.sin(center_lat)
        sin_lat = (1 - squared_radius) * np.sin(center_lat) + 2 * v * np.cos(center_lat)
        lon = self.lon + np.degrees(np.arctan2(2 * u, meridional))
        return np.column_stack([(lon + 180) % 360 - 180, np.degrees(np.arctan2(sin_lat, np.hypot(2 * u, meridional)))])


@dataclass(frozen=True)
class Edges:
    """Edges between junctions or barriers, with their attributes for one travel mode, one array element per edge."""

    way_id: np.ndarray
    seq: np.ndarray  # the index of its first node in the way, from 1
    source: np.ndarray
    target: np.ndarray
    oneway: np.ndarray  # -1, 0 or 1
    is_closed: np.ndarray
    mode_penalty: np.ndarray  # from 0 (built for the mode) to 1 (last resort)
    max_kmh: np.ndarray
    is_sidewalk: np.ndarray
    is_street: np.ndarray
    vertex_counts: np.ndarray  # the number of rows in `lonlat`
    lonlat: np.ndarray
    banned_turns: np.ndarray  # pairs of arcs that a barrier or a turn restriction separates, sorted by the first


class Graph(NamedTuple):
    """Edge e has two arcs: 2e in the direction of its geometry, and 2e + 1 in reverse."""

    xy: np.ndarray  # per vertex
    vertex_offsets: np.ndarray  # per vertex: metres from the start of its edge
    vertex_edges: np.ndarray  # per vertex
    vertex_starts: np.ndarray  # per edge, plus an end index
    length: np.ndarray  # per edge
    seconds_per_meter: np.ndarray  # per edge, at its maximum speed
    is_sidewalk: np.ndarray  # per edge
    head: np.ndarray  # per arc: its end node
    violation: np.ndarray  # per arc
    penalty: np.ndarray  # per arc: cost per metre
    out_starts: np.ndarray  # per node, plus an end index: into `out_arcs`
    out_arcs: np.ndarray
    banned_starts: np.ndarray  # per arc, plus an end index: into `banned_arcs`
    banned_arcs: np.ndarray  # the arcs that must not follow it
    bucket_starts: np.ndarray  # per hash bucket, plus an end index: into `bucket_segments`
    bucket_segments: np.ndarray  # segments within the search radius of the cell, by their first vertex


def build_graph(
    edges: Edges, projection: LocalProjection, mode_penalty_weight: float, violation_penalty: float
) -> Graph:
    xy = projection.project_points(edges.lonlat)
    vertex_starts = np.concatenate([[0], np.cumsum(edges.vertex_counts)]).astype(np.int32)
    vertex_edges = np.repeat(np.arange(len(edges.vertex_counts), dtype=np.int32), edges.vertex_counts)
    distances = compute_cumulative_distance(xy)
    vertex_offsets = distances - distances[vertex_starts[vertex_edges]]
    nodes, head = np.unique(np.column_stack([edges.target, edges.source]).ravel(), return_inverse=True)
    tail = head.reshape(-1, 2)[:, ::-1].ravel()
    is_contraflow = np.column_stack([edges.oneway < 0, edges.oneway > 0]).ravel()
    violation = (is_contraflow * ONEWAY_VIOLATION + np.repeat(edges.is_closed, 2) * ACCESS_VIOLATION).astype(np.uint8)
    penalty = (
        np.repeat(edges.mode_penalty * mode_penalty_weight, 2) * (1 - (violation > 0) / 2)
        + (violation > 0) * violation_penalty
    )
    segments = np.flatnonzero((vertex_edges[1:] == vertex_edges[:-1]) & (vertex_offsets[1:] > vertex_offsets[:-1]))
    return Graph(
        xy,
        vertex_offsets,
        vertex_edges,
        vertex_starts,
        vertex_offsets[vertex_starts[1:] - 1],
        3.6 / edges.max_kmh.astype(np.float64),
        edges.is_sidewalk.astype(np.bool_),
        head.astype(np.int32),
        violation,
        penalty.astype(np.float64),
        np.concatenate([[0], np.cumsum(np.bincount(tail, minlength=len(nodes)))]).astype(np.int32),
        np.argsort(tail, kind="stable").astype(np.int32),
        edges.banned_turns[:, 0].searchsorted(np.arange(len(head) + 1)).astype(np.int32),
        edges.banned_turns[:, 1].astype(np.int32),
        *_build_spatial_index(xy, segments),
    )


def compute_cumulative_distance(xy: np.ndarray) -> np.ndarray:
    """Return the distance along the line `xy` from its first point to each point."""
    distances = np.zeros(len(xy))
    step = xy[1:] - xy[:-1]
    np.cumsum(np.sqrt(step[:, 0] ** 2 + step[:, 1] ** 2), out=distances[1:])
    return distances


def interpolate_points(xy: np.ndarray, distances: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    return np.column_stack([np.interp(offsets, distances, xy[:, 0]), np.interp(offsets, distances, xy[:, 1])])


@compile_helper
def hash_cell(column: int, row: int, bucket_count: int) -> int:
    # With hashing, the index size depends on the segment count and not on the extent.
    return (column * 7919 + row) & (bucket_count - 1)


def _build_spatial_index(xy: np.ndarray, segments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    bucket_starts = np.zeros((1 << len(segments).bit_length() + 1) + 1, np.int64)
    _distribute_segments(xy, segments, bucket_starts, np.empty(0, np.int32))
    np.cumsum(bucket_starts, out=bucket_starts)
    bucket_segments = np.empty(bucket_starts[-1], np.int32)
    _distribute_segments(xy, segments, bucket_starts, bucket_segments)
    return bucket_starts, bucket_segments


@compile_kernel
def _distribute_segments(
    xy: np.ndarray, segments: np.ndarray, bucket_starts: np.ndarray, bucket_segments: np.ndarray
) -> None:
    """Run one pass of a counting sort: count into `bucket_starts` if `bucket_segments` is empty, else fill that."""
    for vertex in segments:
        west, east = (vertex, vertex + 1) if xy[vertex, 0] <= xy[vertex + 1, 0] else (vertex + 1, vertex)
        x0, y0, x1, y1 = xy[west, 0], xy[west, 1], xy[east, 0], xy[east, 1]
        width = max(x1 - x0, 1e-9)
        for column in range(int((x0 - SEARCH_RADIUS_M) // CELL_SIZE_M), int((x1 + SEARCH_RADIUS_M) // CELL_SIZE_M) + 1):
            start_y = y0 + (y1 - y0) * max(0.0, (column * CELL_SIZE_M - SEARCH_RADIUS_M - x0) / width)
            end_y = y0 + (y1 - y0) * min(1.0, ((column + 1) * CELL_SIZE_M + SEARCH_RADIUS_M - x0) / width)
            low, high = min(start_y, end_y) - SEARCH_RADIUS_M, max(start_y, end_y) + SEARCH_RADIUS_M
            for row in range(int(low // CELL_SIZE_M), int(high // CELL_SIZE_M) + 1):
                bucket = hash_cell(column, row, len(bucket_starts) - 1)
                if len(bucket_segments):
                    bucket_starts[bucket] -= 1
                    bucket_segments[bucket_starts[bucket]] = vertex
                else:
                    bucket_starts[bucket] += 1
