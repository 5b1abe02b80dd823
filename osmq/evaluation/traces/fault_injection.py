"""Injects faults into the map under traces, and derives each slice's label from them, without any model."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import shapely
from scipy.spatial import KDTree

from osmq.evaluation.traces.simulation import ReferenceTrace, sample_gauss_markov, sample_log_uniform
from osmq.stages.traces.hmm.graph import Graph, compute_cumulative_distance, interpolate_points
from osmq.stages.traces.hmm.matcher import Matcher
from osmq.stages.traces.hmm.viterbi import OFF_NETWORK

SAMPLE_SPACING_M = 5.0
# Approximately the class distribution in the paper.
FAULT_PROBABILITIES = {
    "ok": 0.42,
    "one_way": 0.15,
    "competing_road": 0.11,
    "missing_segment": 0.13,
    "no_access": 0.09,
    "gps": 0.1,
}
SECOND_FAULT_PROBABILITY = 0.08
MIN_FAULT_LENGTH_M = 40.0
# A fault has no effect where a permitted parallel way is within this distance.
PARALLEL_DISTANCE_M = 15.0
MAX_NORMAL_ERROR_M = 25.0
# A parallel way's margin is its distance from the fixes minus that of the true route. Below the first value it is a
# competing road, and from the second on it is no fault.
PARALLEL_MARGINS_M = (2.0, 7.0)


@dataclass(frozen=True)
class ParallelWay:
    line: np.ndarray  # starts and ends on vertices of the map
    ends: tuple[int, int]
    adjacent_segments: np.ndarray


@dataclass(frozen=True)
class RouteSamples:
    """A trace's true route, sampled every SAMPLE_SPACING_M."""

    offsets_m: np.ndarray
    segment: np.ndarray  # by its first vertex; OFF_NETWORK where the route is not known
    backward: np.ndarray
    xy: np.ndarray
    heading: np.ndarray


@dataclass
class SliceLabel:
    """`minor_faults` are in the slice, but too short or too close to another way to have an effect."""

    causes: list[str] = field(default_factory=list)
    minor_faults: list[str] = field(default_factory=list)
    has_poor_fit: bool = False  # the fixes deviate from the route without injected noise


class Scenario:
    """A map, traces on it, and the injected faults."""

    def __init__(self, matcher: Matcher, traces: list[ReferenceTrace]) -> None:
        self.matcher, self.traces = matcher, traces
        graph = matcher.graph
        self.fault = np.full(len(graph.xy), "", object)  # per segment
        self.forbids_backward = np.zeros(len(graph.xy), bool)
        self.parallel_ways: list[ParallelWay] = []
        self.samples = [_sample_route(graph, trace) for trace in traces]
        self.original_xy = [trace.xy.copy() for trace in traces]
        self.segments = np.flatnonzero(
            (graph.vertex_edges[1:] == graph.vertex_edges[:-1]) & (np.diff(graph.vertex_offsets) > 0)
        )
        self._tree = shapely.STRtree(shapely.linestrings(graph.xy[np.add.outer(self.segments, [0, 1])]))

    @classmethod
    def with_injected_faults(cls, matcher: Matcher, traces: list[ReferenceTrace], rng: np.random.Generator) -> Scenario:
        """Inject faults into copies of `traces`."""
        scenario = cls(matcher, [replace(trace, xy=trace.xy.copy()) for trace in traces])
        scenario._inject_faults(rng)
        return scenario

    def _inject_faults(self, rng: np.random.Generator) -> None:
        kinds = [kind for kind in FAULT_PROBABILITIES if kind != "one_way" or self.matcher.mode != "foot"]
        probabilities = np.array([FAULT_PROBABILITIES[kind] for kind in kinds])
        for trace, samples in zip(self.traces, self.samples, strict=True):
            count = len(samples.offsets_m)
            kilometer_count = max(1, round(count * SAMPLE_SPACING_M / 1000))
            for low, high in pairwise(np.linspace(0, count, kilometer_count + 1).astype(int)):
                if any(self.fault[samples.segment[low:high]]):
                    continue
                fault_count = 1 + (rng.random() < SECOND_FAULT_PROBABILITY)
                for kind in rng.choice(kinds, fault_count, p=probabilities / probabilities.sum()):
                    min_length_m = 120 if kind in ("gps", "competing_road") else 50
                    size = int(sample_log_uniform(rng, min_length_m, 400) / SAMPLE_SPACING_M)
                    if kind != "ok" and low + 10 < high - size - 10:
                        start = int(rng.integers(low + 10, high - size - 10))
                        self._inject_fault(str(kind), trace, samples, slice(start, start + size), rng)

    def _inject_fault(
        self, kind: str, trace: ReferenceTrace, samples: RouteSamples, sample_range: slice, rng: np.random.Generator
    ) -> None:
        if kind == "gps":
            _add_noise_burst(trace, samples.offsets_m[sample_range], rng)
            return
        graph = self.matcher.graph
        covers_whole_edges = kind != "competing_road" and rng.random() < 0.5
        sample_range = _expand_range(
            sample_range, graph.vertex_edges[samples.segment] if covers_whole_edges else samples.segment
        )
        traveled_segments, backward = samples.segment[sample_range], samples.backward[sample_range]
        has_u_turn = np.any((np.diff(traveled_segments) == 0) & np.diff(backward))
        if (
            len(traveled_segments) * SAMPLE_SPACING_M > 700
            or np.any(traveled_segments == OFF_NETWORK)
            or any(self.fault[traveled_segments])
            or has_u_turn
        ):
            return
        for edge in np.unique(graph.vertex_edges[traveled_segments]):
            on_edge = graph.vertex_edges[traveled_segments] == edge
            segments = slice(traveled_segments[on_edge].min(), traveled_segments[on_edge].max() + 1)
            self.fault[segments], self.forbids_backward[segments] = kind, backward[on_edge][0]
        if kind == "competing_road":
            ends = (int(traveled_segments[0] + backward[0]), int(traveled_segments[-1] + 1 - backward[-1]))
            line = np.vstack(
                [graph.xy[ends[0]], _build_parallel_line(trace, samples, sample_range, rng), graph.xy[ends[1]]]
            )
            self.parallel_ways.append(ParallelWay(line, ends, np.unique(traveled_segments)))

    def label_slice(self, index: int, fixes: np.ndarray) -> SliceLabel:
        """Label the slice that consists of `fixes` of the trace at `index`."""
        trace, samples, label = self.traces[index], self.samples[index], SliceLabel()
        progress = trace.route.progress[fixes]
        sample_range = slice(*samples.offsets_m.searchsorted(progress[[0, -1]]))
        segments = samples.segment[sample_range]
        faults = np.where(segments == OFF_NETWORK, "", self.fault[segments])
        faults[(faults == "one_way") & (samples.backward[sample_range] != self.forbids_backward[segments])] = ""
        for kind in ("missing_segment", "one_way", "no_access"):
            if len(fault_indices := sample_range.start + np.flatnonzero(faults == kind)):
                exposed_m = SAMPLE_SPACING_M * (
                    len(fault_indices) - self._count_samples_with_parallel_way(samples, fault_indices)
                )
                (label.causes if exposed_m >= MIN_FAULT_LENGTH_M else label.minor_faults).append(kind)

        injected_errors = np.hypot(*(trace.xy[fixes] - self.original_xy[index][fixes]).T)
        if injected_errors.any():
            is_significant = (
                np.sum(injected_errors > MAX_NORMAL_ERROR_M / 2) >= 3
                and np.ptp(progress[injected_errors > 0]) >= MIN_FAULT_LENGTH_M
                and injected_errors.max() > MAX_NORMAL_ERROR_M
            )
            (label.causes if is_significant else label.minor_faults).append("gps")

        true_line = shapely.MultiLineString(
            trace.reference or trace.route.clip_lines(progress[0] - 50, progress[-1] + 50)
        )
        points = shapely.points(self.original_xy[index][fixes])
        shapely.prepare(true_line)
        label.has_poor_fit = not shapely.dwithin(true_line, points, MAX_NORMAL_ERROR_M).all()
        violations = np.append(self.matcher.graph.violation, 1)[trace.route.clip_legs(*progress[[0, -1]])["arc"]]
        label.has_poor_fit |= bool(not trace.reference and violations.any())

        for parallel_way in self.parallel_ways if "competing_road" in faults else ():
            if len(offsets_m := samples.offsets_m[sample_range][np.isin(segments, parallel_way.adjacent_segments)]):
                nearby_points = points[
                    max(0, progress.searchsorted(offsets_m[0]) - 1) : progress.searchsorted(offsets_m[-1]) + 1
                ]
                margin = np.median(
                    shapely.distance(nearby_points, shapely.LineString(parallel_way.line))
                    - shapely.distance(nearby_points, true_line)
                )
                if margin < PARALLEL_MARGINS_M[0] and len(offsets_m) * SAMPLE_SPACING_M >= 2 * MIN_FAULT_LENGTH_M:
                    label.causes.append("competing_road")
                elif margin < PARALLEL_MARGINS_M[1]:
                    label.minor_faults.append("competing_road")
        label.causes = list(dict.fromkeys(label.causes))
        return label

    def _count_samples_with_parallel_way(self, samples: RouteSamples, fault_indices: np.ndarray) -> int:
        graph = self.matcher.graph
        sample_indices, segment_indices = self._tree.query(
            shapely.points(samples.xy[fault_indices]), "dwithin", PARALLEL_DISTANCE_M
        )
        segments = self.segments[segment_indices]
        step = graph.xy[segments + 1] - graph.xy[segments]
        length = np.hypot(*step.T)
        alignment = np.sum(step * samples.heading[fault_indices][sample_indices], axis=1) / length
        center_offsets = np.abs(
            np.sum((samples.xy[fault_indices][sample_indices] - graph.xy[segments]) * step, axis=1) / length
            - length / 2
        )
        backward, fault = alignment < 0, self.fault[segments]
        is_permitted = (graph.violation[2 * graph.vertex_edges[segments] + backward] == 0) & (
            (fault == "")
            | (fault == "competing_road")
            | (fault == "one_way") & (backward != self.forbids_backward[segments])
        )
        return len(
            np.unique(sample_indices[is_permitted & (np.abs(alignment) > 0.7) & (center_offsets < length / 2 + 2)])
        )

    def mark_vertices_near_traces(self, radius_m: float) -> np.ndarray:
        """Return a mask of the vertices of all edges that are on a route or within `radius_m` of a fix."""
        fixes = np.vstack([*self.original_xy, *(samples.xy[::4] for samples in self.samples)])
        graph = self.matcher.graph
        is_nearby = KDTree(fixes).query(graph.xy, distance_upper_bound=radius_m)[0] < radius_m
        is_selected = np.zeros(len(graph.length), bool)
        is_selected[graph.vertex_edges[is_nearby]] = True
        is_selected[graph.vertex_edges[np.concatenate([samples.segment for samples in self.samples])]] = True
        return is_selected[graph.vertex_edges]


def _sample_route(graph: Graph, trace: ReferenceTrace) -> RouteSamples:
    route = trace.route
    offsets_m = np.arange(SAMPLE_SPACING_M / 2, route.bounds[-1], SAMPLE_SPACING_M)
    leg = route.bounds.searchsorted(offsets_m, "right") - 1
    arc, arc_offsets = route.legs["arc"][leg], route.legs["start"][leg] + offsets_m - route.bounds[leg]
    edge, backward, distances = arc.clip(0) >> 1, arc & 1, compute_cumulative_distance(graph.xy)
    arc_offsets = distances[graph.vertex_starts[edge]] + np.where(
        backward, graph.length[edge] - arc_offsets, arc_offsets
    )
    segment = np.clip(
        distances.searchsorted(arc_offsets) - 1, graph.vertex_starts[edge], graph.vertex_starts[edge + 1] - 2
    )
    step = (graph.xy[segment + 1] - graph.xy[segment]) * (1 - 2 * backward)[:, None]
    heading = step / np.maximum(np.hypot(*step.T), 1e-9)[:, None]
    xy = np.where(
        arc[:, None] == OFF_NETWORK,
        interpolate_points(trace.xy, route.progress, offsets_m),
        interpolate_points(graph.xy, distances, arc_offsets),
    )
    return RouteSamples(
        offsets_m, np.where(arc == OFF_NETWORK, OFF_NETWORK, segment), backward.astype(bool), xy, heading
    )


def _expand_range(sample_range: slice, group_ids: np.ndarray) -> slice:
    start, stop = sample_range.start, sample_range.stop
    while start and group_ids[start - 1] == group_ids[start]:
        start -= 1
    while stop < len(group_ids) and group_ids[stop] == group_ids[stop - 1]:
        stop += 1
    return slice(start, stop)


def _build_parallel_line(
    trace: ReferenceTrace, samples: RouteSamples, sample_range: slice, rng: np.random.Generator
) -> np.ndarray:
    """Return a parallel line: usually close and on the side of the GPS bias, otherwise distant and opposite."""
    xy, heading = samples.xy[sample_range], samples.heading[sample_range]
    right_normals = np.column_stack([heading[:, 1], -heading[:, 0]])
    gps_errors = interpolate_points(trace.xy, trace.route.progress, samples.offsets_m[sample_range]) - xy
    bias = np.mean(np.sum(gps_errors * right_normals, axis=1))
    offset = np.sign(bias) * (rng.uniform(3, 10) if rng.random() < 0.8 else -rng.uniform(8, 25))
    return (xy + right_normals * offset + sample_gauss_markov(rng, len(xy), 20))[3:-2:4]


def _add_noise_burst(trace: ReferenceTrace, offsets_m: np.ndarray, rng: np.random.Generator) -> None:
    """Add a burst of GPS error, whose correlation ranges from white noise to slow multipath drift."""
    low, high = trace.route.progress.searchsorted(offsets_m[[0, -1]])
    if (count := high - low) >= 3:
        envelope = np.minimum(1, 5 * np.minimum(np.arange(1, count + 1), np.arange(count, 0, -1)) / count)
        error = sample_gauss_markov(rng, count, sample_log_uniform(rng, 0.2, max(1.0, count / 3)))
        trace.xy[low:high] += rng.uniform(15, 40) * envelope[:, None] * error
