"""Simulates traces on a real network, with autocorrelated GPS errors."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from osmq.stages.traces.hmm.graph import compute_cumulative_distance, interpolate_points
from osmq.stages.traces.hmm.legs import LEG
from osmq.stages.traces.hmm.matcher import Matcher, Route
from osmq.stages.traces.hmm.search import NO_NODE, run_dijkstra

TOUR_LEG_M = {"foot": 1200.0, "bike": 1800.0, "car": 3000.0}
SPEED_RANGE_KMH = {"foot": (4.0, 13.0), "bike": (12.0, 30.0)}
ACCELERATION = {"foot": 1.0, "bike": 0.8, "car": 2.0}  # m/s², longitudinal and lateral
MAX_LATERAL_OFFSET_M = {"foot": 6.0, "bike": 3.5, "car": 5.0}  # from the mapped line
INTERVALS_S = (1, 1, 1, 1, 1, 1, 2, 3, 5, 5, 10)
START_S = 1.7e9
POOR_RECEPTION_SECTIONS_PER_KM = {"foot": 0.3, "bike": 0.12, "car": 0.06}


@dataclass
class ReferenceTrace:
    """Fixes in metres, with the true route."""

    xy: np.ndarray
    seconds: np.ndarray
    route: Route
    group: int  # the same for all copies of a trace
    simulated: bool
    reference: list[np.ndarray] | None = None  # a route from another source, against which the fixes are checked


def sample_gauss_markov(rng: np.random.Generator, count: int, correlation_length: float) -> np.ndarray:
    """Return `count` samples of two unit-variance Gauss-Markov processes. `correlation_length` is in samples."""
    correlation = np.exp(-1 / correlation_length)
    start = correlation * rng.normal(size=(1, 2))
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], rng.normal(size=(count, 2)), axis=0, zi=start)[0]


def sample_log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def simulate_traces(
    matcher: Matcher, distance_km: float, rng: np.random.Generator, intervals_s: tuple[int, ...] = INTERVALS_S
) -> list[ReferenceTrace]:
    """Simulate permitted tours of a few kilometres each, up to `distance_km` in total if the network allows it."""
    traces: list[ReferenceTrace] = []
    graph = matcher.graph
    starts = np.flatnonzero((graph.violation == 0) & (graph.penalty <= 0.01))
    for _ in range(int(3 * distance_km) + 10 if len(starts) else 0):
        legs = _sample_tour(matcher, int(rng.choice(starts)), rng)
        if np.sum(legs["end"] - legs["start"]) > 800:
            traces.append(_simulate_fixes(matcher, legs, rng, intervals_s))
            distance_km -= traces[-1].route.bounds[-1] / 1000
        if distance_km <= 0:
            break
    return traces


def _sample_tour(matcher: Matcher, arc: int, rng: np.random.Generator) -> np.ndarray:
    graph, node_labels = matcher.graph, matcher.workspace.node_labels
    random_penalties = rng.exponential(0.3, len(graph.penalty)) + 40 * graph.penalty * rng.random()
    if matcher.mode == "car":
        random_penalties += 100 * np.repeat(graph.seconds_per_meter - graph.seconds_per_meter.min(), 2)
    arcs = [arc]
    with matcher.exclude_arcs(np.flatnonzero(graph.violation)):
        for _ in range(rng.integers(2, 6)):
            if len(arcs) > 1 and rng.random() < 0.1 and not graph.violation[arcs[-1] ^ 1]:
                arcs.append(arcs[-1] ^ 1)
            limit_m = TOUR_LEG_M[matcher.mode]
            search_id = run_dijkstra(
                graph._replace(penalty=random_penalties), matcher.workspace, arcs[-1], limit_m, 1.0, NO_NODE
            )
            nodes = np.flatnonzero(node_labels["search_id"][:-1] == search_id)
            distant_nodes = nodes[node_labels["length_m"][nodes] >= 0.7 * node_labels["length_m"][nodes].max()]
            # The sampled target with the lowest penalty per metre wins, so drivers prefer fast roads.
            targets = rng.choice(distant_nodes, 12 if matcher.mode == "car" else 2)
            node = targets[np.argmin(node_labels["penalty"][targets] / (node_labels["length_m"][targets] + 1))]
            path_arcs = []
            while node != graph.head[arcs[-1]]:
                path_arcs.append(int(node_labels["arc"][node]))
                node = graph.head[path_arcs[-1] ^ 1]
            arcs += reversed(path_arcs)
    legs = np.zeros(len(arcs), LEG)
    legs["arc"], legs["end"] = arcs, graph.length[np.array(arcs) >> 1]
    return legs


def _simulate_fixes(
    matcher: Matcher, legs: np.ndarray, rng: np.random.Generator, intervals_s: tuple[int, ...]
) -> ReferenceTrace:
    route = Route(matcher.graph, legs, np.empty(0))
    [line] = route.clip_lines()
    offsets = np.arange(0, route.bounds[-1], 2.0)
    path = gaussian_filter1d(
        interpolate_points(line, compute_cumulative_distance(line), offsets), rng.uniform(1, 4), axis=0, mode="nearest"
    )
    heading = np.unwrap(np.arctan2(*np.gradient(path, axis=0).T[::-1]))
    lateral_offsets = (
        np.column_stack([np.sin(heading), -np.cos(heading)]) * rng.uniform(-1, 1) * MAX_LATERAL_OFFSET_M[matcher.mode]
    )
    # The map's own error depends on the position and not on the time.
    path += gaussian_filter1d(lateral_offsets, 4, axis=0) + rng.uniform(0.5, 3) * _sample_smooth_error(
        rng, len(offsets), 150, 10
    )

    times = _simulate_times(matcher, route, offsets, heading, rng)
    progress = np.interp(np.arange(0, times[-1]), times, offsets)
    count = len(progress)
    error_scale = np.exp(0.35 * sample_gauss_markov(rng, count, 100)[:, :1]) * sample_log_uniform(rng, 1.0, 6.0)
    xy = interpolate_points(path, offsets, progress) + error_scale * _sample_smooth_error(
        rng, count, sample_log_uniform(rng, 15, 150), rng.uniform(0.7, 6)
    )
    xy += sample_log_uniform(rng, 0.02, 0.5) * (6 if rng.random() < 0.25 else 1) * rng.normal(size=xy.shape)
    xy += interpolate_points(_sample_poor_reception(matcher.mode, offsets, rng), offsets, progress)

    interval = rng.choice(intervals_s)
    is_recorded = np.arange(count) % interval == 0 if rng.random() < 0.7 else rng.random(count) < 1 / interval
    for _ in range(rng.poisson(0.1 * offsets[-1] / 1000)):
        dropout_start = rng.uniform(0, offsets[-1])
        is_recorded &= (progress < dropout_start) | (progress > dropout_start + sample_log_uniform(rng, 40, 500))
    is_recorded[[0, -1]] = True
    for _ in range(rng.poisson(0.03 * offsets[-1] / 1000)):
        xy[rng.integers(1, count - 1)] += rng.normal(0, 100, 2)
    seconds = START_S + np.flatnonzero(is_recorded) + (np.nan if rng.random() < 0.1 else 0)
    return ReferenceTrace(
        xy[is_recorded],
        seconds,
        Route(matcher.graph, legs, progress[is_recorded]),
        int(rng.integers(2**48)),
        simulated=True,
    )


def _sample_smooth_error(
    rng: np.random.Generator, count: int, correlation_length: float, smoothing_sigma: float
) -> np.ndarray:
    """Return a Gauss-Markov process after a low-pass filter, as receivers apply one."""
    return gaussian_filter1d(sample_gauss_markov(rng, count, correlation_length), smoothing_sigma, axis=0)


def _sample_poor_reception(mode: str, offsets: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the error at each of `offsets` from sections under trees or between buildings, where it drifts."""
    scales_m = np.zeros(len(offsets))
    for _ in range(rng.poisson(POOR_RECEPTION_SECTIONS_PER_KM[mode] * offsets[-1] / 1000)):
        is_in_section = np.abs(offsets - rng.uniform(0, offsets[-1])) < sample_log_uniform(rng, 75, 500)
        scales_m[is_in_section] = rng.uniform(4, 14)
    error = _sample_smooth_error(rng, len(offsets), sample_log_uniform(rng, 40, 200), 8)
    return gaussian_filter1d(scales_m, 15)[:, None] * error


def _simulate_times(
    matcher: Matcher, route: Route, offsets: np.ndarray, heading: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return the time at which each of `offsets` is passed, with lower speed in bends and stops at some junctions."""
    if matcher.mode == "car":
        edges = route.legs["arc"][route.bounds.searchsorted(offsets, "right") - 1] >> 1
        speed = rng.uniform(0.4, 1.3) / matcher.graph.seconds_per_meter[edges]
    else:
        speed = np.full(len(offsets), rng.uniform(*SPEED_RANGE_KMH[matcher.mode]) / 3.6)
    acceleration = ACCELERATION[matcher.mode]
    speed *= np.exp(0.15 * sample_gauss_markov(rng, len(offsets), 100)[:, 0])
    speed = np.minimum(speed, np.sqrt(2 * acceleration / np.maximum(np.abs(np.gradient(heading, offsets)), 1e-6)))
    stops = offsets.searchsorted(rng.choice(route.bounds[:-1], rng.poisson(0.6 * offsets[-1] / 1000))).clip(
        0, len(offsets) - 1
    )
    speed[stops] = 0.5
    speed_gain = 2 * acceleration * offsets
    squared_speed = np.minimum.accumulate(speed**2 - speed_gain) + speed_gain
    squared_speed = np.minimum.accumulate((squared_speed + speed_gain)[::-1])[::-1] - speed_gain
    seconds = 2.0 / np.sqrt(np.maximum(squared_speed, 0.25))
    seconds[stops] += rng.exponential(25, len(stops))
    return np.cumsum(seconds) - seconds[0]
