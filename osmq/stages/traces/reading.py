"""Reads the network and the slices from the database into arrays."""

from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np
import shapely

from osmq.db import Database, Row
from osmq.stages.traces.hmm.graph import Edges, LocalProjection
from osmq.stages.traces.network import read_edges


@dataclass(frozen=True)
class TraceGroup:
    """Traces with one mode and projection, and the edges near them."""

    trace_ids: list[int]
    edges: Edges
    projection: LocalProjection
    mode: str


@dataclass(frozen=True)
class TracePart:
    """Consecutive fixes without a gap, in metres. Slice i spans the fixes `slice_boundaries[i : i + 2]`."""

    trace_id: int
    xy: np.ndarray
    seconds: np.ndarray
    slice_boundaries: np.ndarray
    slice_ids: np.ndarray
    spike_counts: np.ndarray
    slice_lengths_m: np.ndarray  # on the ellipsoid

    @property
    def slice_ranges(self) -> list[tuple[int, int]]:
        return list(pairwise(self.slice_boundaries.tolist()))


def parse_geometries(hex_wkb: np.ndarray) -> np.ndarray:
    # Python decodes hexadecimal several times faster than GEOS.
    return shapely.from_wkb(np.array([text and bytes.fromhex(text) for text in hex_wkb], object))


def read_trace_groups(db: Database, traces: list[Row]) -> list[TraceGroup]:
    """Group `traces`, which are rows of `matching.list_traces`, and read each group's edges."""
    groups = []
    for (mode, lon, lat), rows in groupby(traces, lambda trace: (trace["mode"], trace["lon"], trace["lat"])):
        trace_ids = [row["trace_id"] for row in rows]
        groups.append(TraceGroup(trace_ids, read_edges(db, mode, trace_ids), LocalProjection(lon, lat), mode))
    return groups


def read_trace_parts(db: Database, group: TraceGroup) -> list[TracePart]:
    slices = db.read_columns("osmq_internal.slices_by_trace", group.trace_ids)
    lines = parse_geometries(slices["geom"])
    order = np.lexsort((slices["seq"], slices["trace_id"]))
    parts = []
    for (trace_id, _), part_rows in groupby(order, lambda row: (slices["trace_id"][row], slices["part"][row])):
        rows = list(part_rows)
        fix_counts = shapely.get_num_points(lines[rows])
        # Each slice starts with the last fix of the previous one.
        repeated_fixes = np.cumsum(fix_counts)[:-1]
        xy = group.projection.project_points(np.delete(shapely.get_coordinates(lines[rows]), repeated_fixes, axis=0))
        times = slices["seconds"][rows]
        has_times = times[0] is not None and len(times[0])
        seconds = np.delete(np.concatenate(times.tolist()), repeated_fixes) if has_times else np.full(len(xy), np.nan)
        boundaries = np.concatenate([[0], np.cumsum(fix_counts - 1)])
        slice_columns = (slices[name][rows] for name in ("slice_id", "spikes", "length_m"))
        parts.append(TracePart(int(trace_id), xy, seconds, boundaries, *slice_columns))
    return parts
