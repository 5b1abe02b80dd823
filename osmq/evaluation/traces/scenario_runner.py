"""Runs scenarios through the ordinary ingest and matching in a scratch database, and labels the resulting slices."""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import osmium
import shapely
from osmium.osm import mutable

from osmq.db import Database, Row
from osmq.db.connection import create_scratch_database
from osmq.db.tables import map as map_tables
from osmq.evaluation.traces.fault_injection import SAMPLE_SPACING_M, Scenario, SliceLabel
from osmq.ingest.osm.load import load_map
from osmq.ingest.traces import Trace, prepare_trace, store_traces
from osmq.ingest.traces.track import Track
from osmq.stages.traces.engines import Engine
from osmq.stages.traces.hmm.graph import LocalProjection
from osmq.stages.traces.hmm.matcher import Matcher
from osmq.stages.traces.match_rows import match_groups
from osmq.stages.traces.matching import list_traces
from osmq.stages.traces.reading import TraceGroup, read_trace_groups, read_trace_parts

CORRIDOR_M = 250.0
SCENARIO_BATCH_SIZE = 170  # each is moved to a separate longitude
# A simulated slice is also anomalous without an injected fault if this length is matched to another way.
MIN_MISMATCH_M = 100.0
MISMATCH_DISTANCE_M = {"bike": 5.0, "car": 5.0, "foot": 15.0}
LONG_STEP_M = 150.0

_ONEWAY_KEYS = {"bike": "oneway:bicycle", "foot": "oneway:foot", "car": "oneway"}
_ACCESS_KEYS = {"bike": "bicycle", "foot": "foot", "car": "motorcar"}
type WayTags = dict[int, dict[str, str]]


@dataclass
class LabeledSlice:
    """A slice of a scenario. Slices with the same `group` derive from the same trace."""

    slice_id: int
    group: int
    mode: str
    simulated: bool
    label: SliceLabel
    true_route: np.ndarray  # every few metres, in degrees
    longest_step_m: float
    results: dict[str, Any]

    @property
    def is_unambiguous(self) -> bool:
        if self.label.has_poor_fit and not self.simulated:
            return False
        return bool(self.label.causes) or not (self.label.minor_faults or self.label.has_poor_fit)


def read_way_tags(db: Database, way_ids: np.ndarray) -> WayTags:
    ways = db.read_columns(map_tables.ways, np.unique(way_ids), ["way_id", "tags"])
    return dict(zip(ways["way_id"].tolist(), ways["tags"], strict=True))


def run_scenarios(
    server_db: Database, scenarios: Iterable[tuple[Scenario, WayTags]], has_baseline: bool = False
) -> list[LabeledSlice]:
    """Match `scenarios`. With `has_baseline`, each slice's `results["baseline"]` has the measures of a strict match."""
    scenarios, slices = list(scenarios), []
    for start in range(0, len(scenarios), SCENARIO_BATCH_SIZE):
        slices += _run_scenario_batch(server_db, scenarios[start : start + SCENARIO_BATCH_SIZE], has_baseline)
    return slices


def _run_scenario_batch(
    server_db: Database, scenarios: list[tuple[Scenario, WayTags]], has_baseline: bool
) -> list[LabeledSlice]:
    projections = [
        LocalProjection(2 * index - SCENARIO_BATCH_SIZE, scenario.matcher.projection.lat)
        for index, (scenario, _) in enumerate(scenarios)
    ]
    slices: list[LabeledSlice] = []
    with create_scratch_database(server_db) as db, tempfile.TemporaryDirectory() as directory:
        _write_map(Path(directory, "scenarios.osm.pbf"), scenarios, projections)
        load_map(db, [Path(directory, "scenarios.osm.pbf")])
        traces = (
            trace
            for (scenario, _), projection in zip(scenarios, projections, strict=True)
            for trace in _iter_prepared_traces(scenario, projection, slices)
        )
        store_traces(db, traces)
        groups = read_trace_groups(db, list_traces(db))
        rows = match_groups(db, groups, Engine.OSMQ)
        edge_lines = {row["edge_id"]: row["geom"] for row in rows.edges}
        results = {
            row["slice_id"]: row | {"edge_lines": [edge_lines[edge_id] for edge_id in row["edge_ids"]]}
            for row in rows.matches
        }
        baselines = measure_strict_matches(db, groups) if has_baseline else {}
    for labeled_slice in slices:
        labeled_slice.results = results[labeled_slice.slice_id] | {"baseline": baselines.get(labeled_slice.slice_id)}
        if labeled_slice.simulated and not labeled_slice.label.causes and not labeled_slice.label.minor_faults:
            labeled_slice.label.causes = _find_mismatch_causes(labeled_slice)
    return slices


def measure_strict_matches(db: Database, groups: list[TraceGroup]) -> dict[int, Row]:
    """Return the paper's measures and the Error Indicator of a strict match, by slice id."""
    slice_ids, lines = [], []
    for group in groups:
        matcher = Matcher(group.edges, group.projection, group.mode)
        for part in read_trace_parts(db, group):
            route = matcher.match_strictly(part.xy, part.seconds).route
            slice_ids += part.slice_ids.tolist()
            for first, last in part.slice_ranges:
                line = shapely.MultiLineString(
                    list(map(group.projection.unproject_points, route.get_slice_lines(first, last)))
                )
                lines.append(None if line.is_empty else line.wkb_hex)
    rows = db.execute_script("evaluation/traces_measure_matches", slice_ids=slice_ids, lines=lines)
    return {row["slice_id"]: row for row in rows}


def _iter_prepared_traces(
    scenario: Scenario, projection: LocalProjection, slices: list[LabeledSlice]
) -> Iterator[Trace]:
    """Yield the traces of `scenario`, and append their labeled slices to `slices`."""
    mode = scenario.matcher.mode
    for index, (trace, samples) in enumerate(zip(scenario.traces, scenario.samples, strict=True)):
        # Cleaning preserves the fourth column, which identifies the fixes of each slice.
        points = np.column_stack([projection.unproject_points(trace.xy), trace.seconds, np.arange(len(trace.xy))])
        prepared_trace = prepare_trace(Track(points), "trial", "", mode)
        for slice_id, trace_slice in zip(prepared_trace.slice_ids, prepared_trace.slices, strict=True):
            fixes = trace_slice.points[:, 3].astype(int)
            route = projection.unproject_points(
                samples.xy[slice(*samples.offsets_m.searchsorted(trace.route.progress[fixes[[0, -1]]]))]
            )
            label, max_step_m = scenario.label_slice(index, fixes), float(np.diff(trace.route.progress[fixes]).max())
            slices.append(LabeledSlice(slice_id, trace.group, mode, trace.simulated, label, route, max_step_m, {}))
        yield prepared_trace


def _find_mismatch_causes(labeled_slice: LabeledSlice) -> list[str]:
    if labeled_slice.results["geom"] is None or not len(labeled_slice.true_route):
        return []
    projection = LocalProjection(*labeled_slice.true_route[0])
    matched_route = shapely.transform(labeled_slice.results["geom"], projection.project_points)
    shapely.prepare(matched_route)
    true_points = shapely.points(projection.project_points(labeled_slice.true_route))
    is_matched = shapely.dwithin(matched_route, true_points, MISMATCH_DISTANCE_M[labeled_slice.mode])
    if np.sum(~is_matched) * SAMPLE_SPACING_M < MIN_MISMATCH_M:
        return []
    return [
        "gps" if labeled_slice.label.has_poor_fit or labeled_slice.longest_step_m > LONG_STEP_M else "competing_road"
    ]


def _write_map(path: Path, scenarios: list[tuple[Scenario, WayTags]], projections: list[LocalProjection]) -> None:
    ways: list[tuple[list[int], dict[str, str]]] = []
    node_count = 0
    with osmium.SimpleWriter(str(path)) as writer:
        for (scenario, tags), projection in zip(scenarios, projections, strict=True):
            positions, lines = _build_faulty_map(scenario, tags)
            for node_id, position in enumerate(projection.unproject_points(positions).tolist(), node_count + 1):
                writer.add_node(mutable.Node(id=node_id, location=position))
            ways += [((line + node_count + 1).tolist(), way_tags) for line, way_tags in lines]
            node_count += len(positions)
        for way_id, (node_ids, way_tags) in enumerate(ways, 1):
            writer.add_way(mutable.Way(id=way_id, nodes=node_ids, tags=way_tags))


def _build_faulty_map(scenario: Scenario, tags: WayTags) -> tuple[np.ndarray, list[tuple[np.ndarray, dict[str, str]]]]:
    """Return the node positions, and each way's node indices and tags."""
    graph, mode = scenario.matcher.graph, scenario.matcher.mode
    node_indices = len(graph.out_starts) + np.arange(len(graph.xy))
    node_indices[graph.vertex_starts[:-1]], node_indices[graph.vertex_starts[1:] - 1] = (
        graph.head[1::2],
        graph.head[::2],
    )
    vertices = np.flatnonzero(scenario.mark_vertices_near_traces(CORRIDOR_M))
    _, first_indices, node_indices[vertices] = np.unique(node_indices[vertices], return_index=True, return_inverse=True)
    positions = [graph.xy[vertices[first_indices]]]

    def get_vertex_tags(vertex: int) -> dict[str, str]:
        return tags[scenario.matcher.edges.way_id[graph.vertex_edges[vertex]]] | {"area": "no"}

    segments = vertices[:-1][graph.vertex_edges[vertices[:-1]] == graph.vertex_edges[vertices[1:]]]
    faults, backward = scenario.fault[segments], scenario.forbids_backward[segments]
    is_way_boundary = (np.diff(segments) > 1) | (faults[1:] != faults[:-1]) | np.diff(backward)
    lines = []
    for way_segments in np.split(segments, np.flatnonzero(is_way_boundary) + 1):
        fault_tags = {
            "one_way": {_ONEWAY_KEYS[mode]: "yes" if scenario.forbids_backward[way_segments[0]] else "-1"},
            "no_access": {_ACCESS_KEYS[mode]: "no"},
        }
        if scenario.fault[way_segments[0]] != "missing_segment":
            way_tags = get_vertex_tags(way_segments[0]) | fault_tags.get(scenario.fault[way_segments[0]], {})
            lines.append((node_indices[way_segments[0] : way_segments[-1] + 2], way_tags))
    for parallel_way in scenario.parallel_ways:
        inner_indices = sum(map(len, positions)) + np.arange(len(parallel_way.line) - 2)
        positions.append(parallel_way.line[1:-1])
        line = np.array([node_indices[parallel_way.ends[0]], *inner_indices, node_indices[parallel_way.ends[1]]])
        lines.append((line, get_vertex_tags(parallel_way.adjacent_segments[0]) | {_ONEWAY_KEYS[mode]: "no"}))
    return np.vstack(positions), lines
