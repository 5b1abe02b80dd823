"""Matches traces with any engine, and converts the routes to rows of the stage's tables."""

from dataclasses import dataclass, field

import numpy as np
import shapely

from osmq.db import Database, Row
from osmq.stages.traces.causes import EVIDENCE_BITS
from osmq.stages.traces.diagnosis import AnomalySegment, Diagnosis
from osmq.stages.traces.engines import Engine
from osmq.stages.traces.feature_names import FEATURE_NAMES
from osmq.stages.traces.hmm.graph import Edges, compute_cumulative_distance, interpolate_points
from osmq.stages.traces.hmm.matcher import Matcher, build_line
from osmq.stages.traces.hmm.viterbi import OFF_NETWORK
from osmq.stages.traces.network import build_edge_lines
from osmq.stages.traces.passes import MatchedPart, mark_near_end
from osmq.stages.traces.pgmapmatch import PgMapMatch
from osmq.stages.traces.reading import TraceGroup, TracePart, read_trace_parts
from osmq.stages.traces.trips import iter_trips

PROBE_SPACING_M = 20.0
# An off-network segment is probed up to this distance beyond its slice, to detect that it leaves the map.
PROBE_CONTEXT_M = 1500.0
MAX_MISSING_LINK_M = 3000.0
MIN_WAY_OVERLAP_M = 25.0
# A segment that is not the most significant of its cause is stored only above both thresholds.
MIN_SECONDARY_LENGTH_M = 50.0
MIN_SECONDARY_COST_DELTA = 9.0


@dataclass
class MatchRows:
    """Rows of the temporary tables in the script create_match_views."""

    matches: list[Row] = field(default_factory=list)
    segments: list[Row] = field(default_factory=list)
    trips: list[Row] = field(default_factory=list)
    edges: list[Row] = field(default_factory=list)


def create_match_views(db: Database, rows: MatchRows) -> None:
    """Expose `rows` in this transaction, as the temporary tables and views of the script create_match_views."""
    db.execute_script("traces/create_match_views", probe_spacing_m=PROBE_SPACING_M)
    for table_name, table_rows in vars(rows).items():
        if table_rows:
            db.copy_rows(
                f"pg_temp.raw_{table_name}", {name: [row[name] for row in table_rows] for name in table_rows[0]}
            )


def match_groups(db: Database, groups: list[TraceGroup], engine: Engine) -> MatchRows:
    rows = MatchRows()
    for group in groups:
        matcher, first_index = Matcher(group.edges, group.projection, group.mode), len(rows.matches)
        pgmapmatch = PgMapMatch(db, matcher, group.trace_ids) if engine == Engine.PGMAPMATCH else None
        match_fixes = matcher.match_strictly if engine == Engine.STRICT else matcher.match_fixes
        for part in read_trace_parts(db, group):
            route = pgmapmatch.match_part(part) if pgmapmatch else match_fixes(part.xy, part.seconds).route
            _append_part_rows(rows, MatchedPart(matcher, part, route))
        rows.edges += _assign_edge_ids(db, group.edges, rows.matches[first_index:])
    return rows


def _append_part_rows(rows: MatchRows, matched_part: MatchedPart) -> None:
    matcher, part, route = matched_part.matcher, matched_part.part, matched_part.route
    diagnosis, unproject_points = Diagnosis(matcher, part.xy, part.seconds), matcher.projection.unproject_points
    is_near_end, off_network_m = mark_near_end(part, part.xy), matched_part.compute_off_network_m()
    match_rows, step_evidence = [], []
    for index, (first, last) in enumerate(part.slice_ranges):
        slice_id, lines = part.slice_ids[index], route.get_slice_lines(first, last)
        features, segments = diagnosis.compute_slice_features(first, last)
        features["spikes"] = part.spike_counts[index]
        matched_m = sum(compute_cumulative_distance(line)[-1] for line in lines)
        features["excess_m"] = diagnosis.compute_excess_m(first, last, matched_m)
        arcs = route.clip_legs(route.progress[first], route.progress[last])["arc"]
        way_ids = matcher.edges.way_id[arcs[arcs != OFF_NETWORK] >> 1]
        geometries = [shapely.linestrings(unproject_points(line)) for line in lines]
        gap = next((segment for segment in segments if segment.cause == "missing_segment"), None)
        step_evidence.append(diagnosis.locate_evidence(first, last, segments))
        match_rows.append(
            {
                "slice_id": slice_id,
                "features": np.array([features.get(name, np.nan) for name in FEATURE_NAMES], np.float32),
                "way_ids": way_ids[np.diff(way_ids, prepend=0) != 0],
                "geom": shapely.multilinestrings(geometries) if lines else None,
                "probes": gap and shapely.multipoints(unproject_points(_sample_probes(diagnosis, gap, first, last))),
                "slice_evidence": np.bitwise_or.reduce(
                    step_evidence[-1], initial=EVIDENCE_BITS["missing_segment"] if gap else 0
                ),
                "off_network_m": off_network_m[index],
                "trip_id": None,
            }
        )
        rows.segments += [
            {
                "slice_id": slice_id,
                "cause": segment.cause,
                "way_id": way_id,
                "geom": shapely.linestrings(unproject_points(line)),
                "near_end": bool(mark_near_end(part, line).all()),
                "is_along_way": segment.is_along_way,
            }
            for segment in _select_reportable_segments(segments, is_near_end)
            for way_id, line in _split_by_way(matcher, part, segment)
        ]
    for slice_indices, trip_row in iter_trips(matched_part):
        rows.trips.append(trip_row)
        for index in slice_indices:
            match_rows[index]["trip_id"] = trip_row["trip_id"]
    slice_passes = matched_part.compute_passes(np.concatenate(step_evidence))
    rows.matches += [row | passes for row, passes in zip(match_rows, slice_passes, strict=True)]


def _assign_edge_ids(db: Database, edges: Edges, match_rows: list[Row]) -> list[Row]:
    """Replace the edge indices in `match_rows` with ids, and return the rows of those edges."""
    indices = np.unique(np.concatenate([row["edge_indices"] for row in match_rows]))
    columns = {name: getattr(edges, name)[indices] for name in ("way_id", "seq", "source", "target")}
    edge_ids = np.array(db.call_function("osmq_internal.compute_edge_ids", *columns.values()), np.int64)
    for row in match_rows:
        row["edge_ids"] = edge_ids[indices.searchsorted(row.pop("edge_indices"))]
    columns |= {"edge_id": edge_ids, "geom": build_edge_lines(edges, indices)}
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def _sample_probes(diagnosis: Diagnosis, gap: AnomalySegment, first: int, last: int) -> np.ndarray:
    """Return evenly spaced points on `gap`, near the slice from fix `first` to fix `last`."""
    distances = diagnosis.distances
    start_m = max(distances[gap.first], distances[first] - PROBE_CONTEXT_M)
    end_m = min(distances[gap.last], distances[last] + PROBE_CONTEXT_M)
    offsets = np.linspace(start_m, end_m, int((end_m - start_m) / PROBE_SPACING_M) + 3)[1:-1]
    return interpolate_points(diagnosis.xy, distances, offsets)


def _select_reportable_segments(segments: list[AnomalySegment], is_near_end: np.ndarray) -> list[AnomalySegment]:
    """Select from `segments`, which are sorted by descending significance. Driveways at a trace's ends are omitted."""
    top_segments = {segment.cause: segment for segment in reversed(segments)}
    return [
        segment
        for segment in segments
        if segment.cause != "competing_road"
        and (segment.cause == "one_way" or not is_near_end[segment.first : segment.last + 1].any())
        and (segment.cause != "missing_segment" or segment.features["metres"] < MAX_MISSING_LINK_M)
        and (
            segment is top_segments[segment.cause]
            or (
                segment.features["metres"] > MIN_SECONDARY_LENGTH_M
                and segment.features["gain"] > MIN_SECONDARY_COST_DELTA
            )
        )
    ]


def _split_by_way(matcher: Matcher, part: TracePart, segment: AnomalySegment) -> list[tuple[int | None, np.ndarray]]:
    """Return the longest leg on each way of `segment` or, if it is off the network, its simplified fixes."""
    if segment.cause == "missing_segment":
        line = shapely.simplify(shapely.linestrings(part.xy[segment.first : segment.last + 1]), 3.0)
        return [(None, shapely.get_coordinates(line))]
    legs = segment.legs[np.argsort(segment.legs["end"] - segment.legs["start"])]
    leg_lengths, way_ids = legs["end"] - legs["start"], matcher.edges.way_id[legs["arc"] >> 1]
    overlaps_m = {way_id: leg_lengths[way_ids == way_id].sum() for way_id in way_ids.tolist()}
    longest_leg_indices = {way_id: index for index, way_id in enumerate(way_ids.tolist())}
    return [
        (way_id, build_line(matcher.graph, legs[index : index + 1]))
        for way_id, index in longest_leg_indices.items()
        if overlaps_m[way_id] >= min(MIN_WAY_OVERLAP_M, max(overlaps_m.values()))
    ]
