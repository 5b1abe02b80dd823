"""Finds each target's connected, enclosing and nearby objects, with array operations on a whole batch.

The result for a target depends only on the objects in its search boxes, so it is the same in every batch.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import shapely
from scipy import sparse

from osmq.db import Columns
from osmq.geodesy import METERS_PER_DEGREE
from osmq.learn.matrices import build_indicator_matrix
from osmq.stages.tags.network.examples import PAIR_COLUMNS, Role, flatten_lists, rank_within_groups

_LINE_SEARCH_RADIUS_M = 25
# A larger target is searched within this distance of its center, and at its endpoints.
_MAX_SEARCH_RADIUS_M = 300
_TOLERANCE_DEGREES = 1e-6
_CELL_DEGREES = 0.004
_MAX_CONNECTED_LINES = 10
_MAX_NEARBY_LINES = 3
_MAX_AREAS = 12
_MAX_POINTS = 6
# Further objects with the same bounding box are ignored, so that coincident objects do not give quadratic pairs.
_MAX_COINCIDENT_OBJECTS = 13
_MIN_PREPARED_VERTEX_COUNT = 40


@dataclass(frozen=True)
class Shapes:
    """One value per object in `keys` and `geometries`, and one per occurrence of a node in the others."""

    keys: np.ndarray
    geometries: np.ndarray
    node_rows: np.ndarray
    node_ids: np.ndarray
    is_first: np.ndarray
    is_last: np.ndarray

    @classmethod
    def from_columns(cls, columns: Columns) -> Self:
        rows, node_ids = flatten_lists(columns["node_ids"])
        geometries = shapely.from_wkb(np.array(list(map(bytes.fromhex, columns["geom"])), object))
        is_boundary = np.diff(rows, prepend=-1, append=-1) != 0
        return cls(columns["object_key"], geometries, rows, node_ids, is_boundary[:-1], is_boundary[1:])

    def add_inner_nodes(self, rows: np.ndarray, node_ids: np.ndarray) -> Self:
        is_end = np.zeros(len(rows), bool)
        additions = {"node_rows": rows, "node_ids": node_ids, "is_first": is_end, "is_last": is_end}
        return replace(self, **{name: np.append(getattr(self, name), values) for name, values in additions.items()})

    @cached_property
    def dimensions(self) -> np.ndarray:
        return shapely.get_dimensions(self.geometries)

    @cached_property
    def bounds(self) -> np.ndarray:
        return shapely.bounds(self.geometries)

    @cached_property
    def vertex_counts(self) -> np.ndarray:
        return shapely.get_num_coordinates(self.geometries)

    @cached_property
    def end_segments(self) -> np.ndarray:
        """Indexed by line, end (first, last), vertex (the end, the adjacent one) and axis. NaN for other objects."""
        is_line = self.dimensions == 1
        stops, segments = np.cumsum(self.vertex_counts[is_line]), np.full((len(self.keys), 2, 2, 2), np.nan)
        starts = stops - self.vertex_counts[is_line]
        indices = np.column_stack([starts, starts + 1, stops - 1, stops - 2]).reshape(-1, 2, 2)
        segments[is_line] = shapely.get_coordinates(self.geometries[is_line])[indices]
        return segments

    def compute_end_bearings(self, rows: np.ndarray, is_last: np.ndarray, latitudes: np.ndarray) -> np.ndarray:
        """Return the bearing in degrees from an endpoint of each line in `rows` to its adjacent vertex."""
        east, north = np.diff(self.end_segments[rows, is_last.astype(int)], axis=1)[:, 0].T
        return np.degrees(np.arctan2(east * np.cos(np.radians(latitudes)), north))


class SearchBoxes(NamedTuple):
    """Each box's target, and its west, south, east and north."""

    rows: np.ndarray
    bounds: np.ndarray

    def merge_by_cell(self) -> np.ndarray:
        """Return fewer boxes that cover these."""
        cells = np.floor((self.bounds[:, :2] + self.bounds[:, 2:]) / 2 / _CELL_DEGREES) @ [1, 1e6]
        order = np.argsort(cells)
        starts = np.flatnonzero(np.diff(cells[order], prepend=np.inf))
        lower, upper = np.hsplit(self.bounds[order], 2)
        return np.hstack([np.minimum.reduceat(lower, starts), np.maximum.reduceat(upper, starts)])


def compute_search_boxes(targets: Shapes, centers: np.ndarray, searches_lines: bool) -> SearchBoxes:
    limits = _build_boxes(centers, _MAX_SEARCH_RADIUS_M)
    minimums = _build_boxes(centers, _LINE_SEARCH_RADIUS_M * searches_lines)
    lower = np.clip(targets.bounds[:, :2], limits[:, :2], minimums[:, :2])
    upper = np.clip(targets.bounds[:, 2:], minimums[:, 2:], limits[:, 2:])
    long_lines = np.flatnonzero((targets.dimensions == 1) & ~_contains_box(limits, targets.bounds))
    endpoints = targets.end_segments[long_lines, :, 0].reshape(-1, 2)
    bounds = np.vstack([np.hstack([lower, upper]), np.tile(endpoints, 2)])
    rows = np.append(np.arange(len(centers)), np.repeat(long_lines, 2))
    return SearchBoxes(rows, bounds + np.array([-1, -1, 1, 1]) * _TOLERANCE_DEGREES)


class NeighborSearch:
    """The pairs of a target and another object that intersects one of its boxes, with their topology.

    `rows` indexes the targets, and `columns` the others. Each `find_` method returns PAIR_COLUMNS for some pairs.
    """

    def __init__(self, targets: Shapes, centers: np.ndarray, boxes: SearchBoxes, others: Shapes) -> None:
        self._targets, self._centers, self._others = targets, centers, others
        order = np.lexsort((others.keys, *others.bounds.T))
        groups = np.cumsum(np.diff(others.bounds[order], axis=0, prepend=np.nan).any(axis=1))
        included = order[rank_within_groups(groups) < _MAX_COINCIDENT_OBJECTS]
        box_indices, indices = shapely.STRtree(others.geometries[included]).query(shapely.box(*boxes.bounds.T))
        shape = len(targets.keys), len(others.keys)
        rows, columns = build_indicator_matrix(boxes.rows[box_indices], included[indices], shape).nonzero()
        is_other = targets.keys[rows] != others.keys[columns]
        self.rows, self.columns = rows[is_other], columns[is_other]

        node_ids, nodes = np.unique(np.append(targets.node_ids, others.node_ids), return_inverse=True)
        target_nodes, other_nodes = np.split(nodes, [len(targets.node_ids)])

        def count_shared_nodes(target_mask: np.ndarray | slice, other_mask: np.ndarray | slice) -> np.ndarray:
            entries = targets.node_rows[target_mask], target_nodes[target_mask]
            left = sparse.csr_array((np.ones(len(entries[0])), entries), (shape[0], len(node_ids)))
            entries = other_nodes[other_mask], others.node_rows[other_mask]
            right = build_indicator_matrix(*entries, (len(node_ids), shape[1]))
            return (left @ right)[self.rows, self.columns].astype(int) if len(self.rows) else self.rows

        all_nodes = slice(None)
        self._shared_counts = count_shared_nodes(all_nodes, all_nodes)
        self._shared_end_counts = count_shared_nodes(targets.is_first, all_nodes) + count_shared_nodes(
            targets.is_last, all_nodes
        )
        self._has_other_end = count_shared_nodes(all_nodes, others.is_first | others.is_last) > 0
        # Indexed by the target's end, the other's end and the pair.
        self._ends_meet = np.array(
            [
                [count_shared_nodes(own, other) > 0 for other in (others.is_first, others.is_last)]
                for own in (targets.is_first, targets.is_last)
            ]
        )
        self._is_copy = (targets.vertex_counts[self.rows] == others.vertex_counts[self.columns]) & (
            targets.bounds[self.rows] == others.bounds[self.columns]
        ).all(axis=1)

    def find_lines(self, is_road: np.ndarray) -> Columns:
        """Find the connected lines, those nearest to the center, and the nearest road. `is_road` is per other."""
        pairs = np.flatnonzero(self._others.dimensions[self.columns] == 1)
        boxes = _build_boxes(self._centers, _LINE_SEARCH_RADIUS_M)[self.rows[pairs]]
        bounds = self._others.bounds[self.columns[pairs]]
        is_near = ((boxes[:, :2] <= bounds[:, 2:]) & (bounds[:, :2] <= boxes[:, 2:])).all(axis=1)
        distances_m = np.full(len(pairs), np.inf)
        distances_m[is_near] = self._measure_distances(pairs[is_near])
        is_connected = self._shared_counts[pairs] > 0
        order = np.lexsort((distances_m, self._shared_end_counts[pairs] == 0, is_connected, self.rows[pairs]))
        order = order[np.where(is_connected, ~self._is_copy[pairs], is_near)[order]]
        pairs, distances_m, is_connected = pairs[order], distances_m[order], is_connected[order]

        groups = self.rows[pairs] * 2 + is_connected
        is_first_road = is_road[self.columns[pairs]]
        is_first_road[is_first_road] = rank_within_groups(groups[is_first_road]) == 0
        limits = np.where(is_connected, _MAX_CONNECTED_LINES, _MAX_NEARBY_LINES)
        mask = (rank_within_groups(groups) < limits) | is_first_road
        roles = np.select([is_connected, is_first_road], [Role.CONNECTED, Role.NEAREST_ROAD], Role.NEARBY_LINE)
        result = self._describe_pairs(pairs[mask], roles[mask])
        result["distances_dm"] = np.rint(np.where(is_connected, 0, distances_m)[mask] * 10).astype(int)
        result["endpoint_codes"] += 3 * self._has_other_end[pairs[mask]]
        result["turn_angles"] = self._measure_turns(pairs[mask])
        return result

    def find_areas(self) -> Columns:
        """Find the areas that enclose the target, then those that share a node, the smallest first."""
        pairs = np.flatnonzero((self._others.dimensions[self.columns] == 2) & ~self._is_copy)
        rows, columns, is_connected = self.rows[pairs], self.columns[pairs], self._shared_counts[pairs] > 0
        bounds = self._others.bounds[columns]
        encloses = ~is_connected & _contains_box(bounds, self._targets.bounds[rows])
        areas = self._others.geometries[columns[encloses]]
        shapely.prepare(areas[self._others.vertex_counts[columns[encloses]] >= _MIN_PREPARED_VERTEX_COUNT])
        encloses[encloses] = shapely.intersects_xy(areas, *self._centers[rows[encloses]].T)
        order = np.lexsort(((bounds[:, 2:] - bounds[:, :2]).prod(axis=1), is_connected, rows))
        order = order[(is_connected | encloses)[order]]
        order = order[rank_within_groups(rows[order]) < _MAX_AREAS]
        return self._describe_pairs(pairs[order], np.where(is_connected[order], Role.CONNECTED, Role.ENCLOSING))

    def find_points(self) -> Columns:
        """Find the tagged nodes of a way, and the points in an area."""
        dimensions = self._targets.dimensions[self.rows]
        pairs = np.flatnonzero((self._others.dimensions[self.columns] == 0) & (dimensions > 0))
        is_match = self._shared_counts[pairs] > 0
        needs_test = ~is_match & (dimensions[pairs] == 2)
        areas = self._targets.geometries[self.rows[pairs[needs_test]]]
        shapely.prepare(areas[shapely.get_num_coordinates(areas) >= _MIN_PREPARED_VERTEX_COUNT])
        is_match[needs_test] = shapely.intersects_xy(areas, *self._others.bounds[self.columns[pairs[needs_test]], :2].T)
        pairs = pairs[is_match][rank_within_groups(self.rows[pairs[is_match]]) < _MAX_POINTS]
        result = self._describe_pairs(pairs, np.full(len(pairs), Role.POINT))
        return result | {name: result[name].clip(max=1) for name in ("shared_node_counts", "endpoint_codes")}

    def _describe_pairs(self, pairs: np.ndarray, roles: np.ndarray) -> Columns:
        values = (
            *(self.rows[pairs], self._others.keys[self.columns[pairs]], roles, np.zeros_like(pairs)),
            *(self._shared_counts[pairs], self._shared_end_counts[pairs], np.full(len(pairs), -1)),
        )
        return dict(zip(PAIR_COLUMNS, values, strict=True))

    def _measure_distances(self, pairs: np.ndarray) -> np.ndarray:
        """Return the distance in meters from the target's center to the line."""
        columns, indices = np.unique(self.columns[pairs], return_inverse=True)
        lines = shapely.transform(self._others.geometries[columns], _project_to_mercator)
        centers = shapely.points(_project_to_mercator(self._centers))[self.rows[pairs]]
        return shapely.distance(centers, lines[indices]) * np.cos(np.radians(self._centers[self.rows[pairs], 1]))

    def _measure_turns(self, pairs: np.ndarray) -> np.ndarray:
        """Return the turn angle in degrees between two lines that share an endpoint, and otherwise -1."""
        rows, ends_meet = self.rows[pairs], self._ends_meet[..., pairs]
        at_last = ~ends_meet[0].any(axis=0)
        at_other_last = ~np.where(at_last, ends_meet[1, 0], ends_meet[0, 0])
        latitudes = self._centers[rows, 1]
        bearings = self._targets.compute_end_bearings(rows, at_last, latitudes)
        other_bearings = self._others.compute_end_bearings(self.columns[pairs], at_other_last, latitudes)
        angles = np.where(ends_meet.any(axis=(0, 1)), np.abs(180 - np.abs(bearings - other_bearings)), np.nan)
        return np.rint(np.nan_to_num(angles, nan=-1)).astype(int)


def _build_boxes(centers: np.ndarray, radius_m: float) -> np.ndarray:
    scales = np.column_stack([np.cos(np.radians(centers[:, 1])).clip(min=1e-3), np.ones(len(centers))])
    radii = radius_m / METERS_PER_DEGREE / scales
    return np.hstack([centers - radii, centers + radii])


def _contains_box(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    return ((outer[:, :2] <= inner[:, :2]) & (inner[:, 2:] <= outer[:, 2:])).all(axis=1)


def _project_to_mercator(coordinates: np.ndarray) -> np.ndarray:
    northings = np.degrees(np.arcsinh(np.tan(np.radians(coordinates[:, 1] * 0.9999999))))
    return np.column_stack([coordinates[:, 0], northings]) * METERS_PER_DEGREE
