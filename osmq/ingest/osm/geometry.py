"""Builds the geometry of ways, for extracts, change files and drafts alike."""

import tempfile
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from shapely import GeometryType

_AREA_KEYS = (
    "building|building:part|landuse|amenity|leisure|shop|tourism|office|craft|historic|healthcare|military|place"
    "|natural|water|wetland|landcover|man_made|aeroway|power|public_transport|indoor|golf|emergency|area:highway"
)
_AREA_TAGS = "waterway=(riverbank|dock|boatyard)|highway=(services|rest_area)|railway=(station|platform)"
_AREA_PATTERN = f"(^|,)(({_AREA_KEYS})=|({_AREA_TAGS})(,|$))"
_LINE_PATTERN = (
    "(^|,)(area=no|natural=(coastline|cliff|ridge|tree_row)|man_made=(embankment|pipeline|cutline)"
    "|aeroway=(taxiway|runway)|power=(line|minor_line|cable))(,|$)"
)


class NodePositions:
    """Positions by node id, stored in temporary files so that a country's nodes need not fit in memory."""

    def __init__(self) -> None:
        self._id_file = tempfile.TemporaryFile()  # noqa: SIM115
        self._position_file = tempfile.TemporaryFile()  # noqa: SIM115

    def close(self) -> None:
        self._id_file.close()
        self._position_file.close()

    def add(self, nodes: pa.Table) -> None:
        """Append `nodes`, whose ids must be ascending and above all earlier ones."""
        nodes = nodes.select(["id", "lon_e7", "lat_e7"]).drop_null()
        self._id_file.write(nodes["id"].to_numpy().tobytes())
        self._position_file.write(np.column_stack([nodes["lon_e7"], nodes["lat_e7"]]).tobytes())

    def get_coordinates(self, node_ids: np.ndarray) -> np.ndarray:
        """Return the longitude and latitude of each of `node_ids`; NaN for a missing node."""
        degrees = np.full((len(node_ids), 2), np.nan)
        if self._id_file.seek(0, 2) and self._position_file.seek(0, 2):
            ids = np.memmap(self._id_file, np.int64, "r")
            positions = np.memmap(self._position_file, np.int32, "r").reshape(-1, 2)
            indices = np.searchsorted(ids, node_ids).clip(max=len(ids) - 1)
            np.divide(positions.take(indices, axis=0), 1e7, out=degrees, where=(ids.take(indices) == node_ids)[:, None])
        return degrees


class WayGeometry(NamedTuple):
    """Per way: a MultiLineString or a MultiPolygon, and "clipped", "no_length" or "repaired". Each may be None."""

    lines: np.ndarray
    areas: np.ndarray
    issues: np.ndarray


def build_way_geometry(ways: pa.Table, positions: NodePositions) -> WayGeometry:
    node_lists = ways["node_ids"].combine_chunks()
    node_ids = node_lists.flatten().to_numpy()
    way_indices = pc.list_parent_indices(node_lists).to_numpy()
    points = positions.get_coordinates(node_ids)
    is_known = ~np.isnan(points[:, 0])
    node_counts = np.bincount(way_indices, minlength=len(ways))
    is_clipped = np.bincount(way_indices[~is_known], minlength=len(ways)) > 0

    is_area = _is_tagged_as_area(ways["tags"]) & ~is_clipped & (node_counts >= 4)
    last_indices = np.cumsum(node_counts)[is_area] - 1
    is_area[is_area] = node_ids[last_indices] == node_ids[last_indices - node_counts[is_area] + 1]

    lines, areas, issues = (np.full(len(ways), None) for _ in range(3))
    areas[is_area], is_repaired = _build_polygons(points[is_area[way_indices]], node_counts[is_area])
    issues[np.flatnonzero(is_area)[is_repaired]] = "repaired"
    is_line_vertex = shapely.is_missing(areas)[way_indices]
    line_indices, built_lines = _build_lines(points[is_line_vertex], way_indices[is_line_vertex])
    lines[line_indices] = built_lines
    issues[shapely.is_missing(lines) & shapely.is_missing(areas)] = "no_length"
    issues[is_clipped] = "clipped"
    return WayGeometry(lines, areas, issues)


def _is_tagged_as_area(tags: pa.ChunkedArray) -> np.ndarray:
    def matches_tags(pattern: str) -> np.ndarray:
        return pc.match_substring_regex(tags, pattern).to_numpy()

    # A closed highway is a loop, whatever its other tags, unless it has area=yes.
    is_loop = matches_tags("(^|,)highway=") & ~matches_tags("(^|,)highway=(services|rest_area)(,|$)")
    return matches_tags("(^|,)area=yes(,|$)") | (matches_tags(_AREA_PATTERN) & ~matches_tags(_LINE_PATTERN) & ~is_loop)


def _build_polygons(points: np.ndarray, node_counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a valid multipolygon or None for each ring, and a mask of those that were invalid."""
    unit_offsets = np.arange(len(node_counts) + 1)
    ring_offsets = np.concatenate([[0], np.cumsum(node_counts)])
    polygons = shapely.from_ragged_array(GeometryType.MULTIPOLYGON, points, (ring_offsets, unit_offsets, unit_offsets))
    is_invalid = ~shapely.is_valid(polygons)
    for index in np.flatnonzero(is_invalid):
        repaired = shapely.make_valid(polygons[index], method="structure", keep_collapsed=False)
        polygons[index] = None if repaired.is_empty else shapely.multipolygons(shapely.get_parts(repaired))
    return polygons, is_invalid


def _build_lines(points: np.ndarray, way_indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the ways that have a line, and those lines. A missing node ends a part."""
    is_known = ~np.isnan(points[:, 0])
    continues_part = np.zeros(len(points), bool)
    continues_part[1:] = (way_indices[1:] == way_indices[:-1]) & is_known[1:] & is_known[:-1]
    part_indices = np.cumsum(~continues_part) - 1
    has_step = continues_part & (points != np.roll(points, 1, axis=0)).any(axis=1)
    has_length = np.bincount(part_indices, has_step) > 0
    part_ends = np.concatenate([[0], np.cumsum(np.bincount(part_indices)[has_length])])
    line_indices, first_parts = np.unique(way_indices[~continues_part][has_length], return_index=True)
    offsets = part_ends, np.append(first_parts, has_length.sum())
    return line_indices, shapely.from_ragged_array(
        GeometryType.MULTILINESTRING, points[has_length[part_indices]], offsets
    )
