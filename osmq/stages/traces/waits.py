"""Finds the stops on a matched route, and assigns each to a junction."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from osmq.stages.traces.hmm.matcher import Matcher, Route
from osmq.stages.traces.hmm.viterbi import OFF_NETWORK
from osmq.stages.traces.series import find_true_runs

# A longer stop is a pause, which counts towards neither waits nor speeds.
MIN_PAUSE_S = 120.0
INTERVAL_M = 5.0
# The free-flow duration of an interval is the median over this many intervals.
FREE_FLOW_INTERVAL_COUNT = 61
# An interval is part of a stop if it is travelled below both speeds.
MAX_STOP_SPEED_FRACTION = 0.5
MAX_STOP_METERS_PER_SECOND = 2.0
# A stop belongs to a junction up to this distance ahead, as traffic queues, or behind, as GPS errs.
MAX_QUEUE_M = 60.0
MAX_OVERSHOOT_M = 15.0


def compute_waits_s(matcher: Matcher, route: Route, seconds: np.ndarray, leg_indices: np.ndarray) -> np.ndarray:
    """Return the wait at the junction that ends each leg in `leg_indices`; NaN without one, or without times."""
    waits_s = np.full(len(leg_indices), np.nan)
    if np.isnan(seconds[0]) or not len(leg_indices):
        return waits_s
    arcs, graph = route.legs["arc"][leg_indices], matcher.graph
    next_arcs = np.append(route.legs["arc"], OFF_NETWORK)[leg_indices + 1]
    nodes = graph.head[arcs]
    degrees = graph.out_starts[nodes + 1] - graph.out_starts[nodes]
    junctions = np.flatnonzero((degrees > 2) & (next_arcs != OFF_NETWORK) & (next_arcs != arcs ^ 1))
    waits_s[junctions] = 0
    junction_offsets_m, street_degrees = (
        route.bounds[leg_indices[junctions] + 1],
        matcher.street_degrees[nodes[junctions]],
    )
    for offset_m, delay_s in _find_stops(route, seconds):
        low, high = junction_offsets_m.searchsorted([offset_m - MAX_OVERSHOOT_M, offset_m + MAX_QUEUE_M])
        if low < high:
            # Crossings and driveways surround a junction of streets, so the node with the most streets wins.
            order = np.lexsort((np.abs(junction_offsets_m[low:high] - offset_m), -street_degrees[low:high].clip(max=3)))
            waits_s[junctions[low + order[0]]] += delay_s
    return np.where(waits_s > MIN_PAUSE_S, np.nan, waits_s)


def _find_stops(route: Route, seconds: np.ndarray) -> list[tuple[float, float]]:
    """Return each stop's offset along `route`, and its delay against free flow in seconds."""
    offsets_m = np.arange(0, route.bounds[-1], INTERVAL_M)
    durations_s = np.diff(np.interp(offsets_m, route.progress, seconds))
    slow_indices = np.flatnonzero(durations_s > INTERVAL_M / MAX_STOP_METERS_PER_SECOND)
    if not len(slow_indices):
        return []
    padded_s = np.pad(durations_s, FREE_FLOW_INTERVAL_COUNT // 2, "reflect")
    free_flow_s = np.median(sliding_window_view(padded_s, FREE_FLOW_INTERVAL_COUNT)[slow_indices], axis=1)
    slow_s, delays_s = durations_s[slow_indices], np.zeros(len(durations_s))
    delays_s[slow_indices] = np.where(slow_s * MAX_STOP_SPEED_FRACTION > free_flow_s, slow_s - free_flow_s, 0)
    return [
        (offsets_m[low + delays_s[low:high].argmax()] + INTERVAL_M / 2, delays_s[low:high].sum())
        for low, high in find_true_runs(delays_s > 0)
    ]
