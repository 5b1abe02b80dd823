"""Computes the features that explain why a trace fits the map badly.

A match with relaxed costs violates a restriction whenever that fits better. Each segment on which it does, or which
has a parallel way, is matched again without its way. The increase in cost is the feature "gain".
"""

import math
from dataclasses import dataclass, field

import numpy as np

from osmq.stages.traces.causes import EVIDENCE_BITS
from osmq.stages.traces.hmm.graph import (
    ACCESS_VIOLATION,
    ONEWAY_VIOLATION,
    SEARCH_RADIUS_M,
    compute_cumulative_distance,
)
from osmq.stages.traces.hmm.matcher import Matcher
from osmq.stages.traces.hmm.nearby_ways import measure_nearby_ways
from osmq.stages.traces.hmm.viterbi import OFF_NETWORK, Costs, decode_states
from osmq.stages.traces.series import compute_median, compute_moving_average, compute_roughness, find_true_runs

RELAXED_COSTS = Costs(noise_m=7.0, penalty_weight=0.6, violation=2.0, off_network_m=20.0, network_exit=5.0, skip=12.0)
ON_NETWORK_COSTS = RELAXED_COSTS._replace(off_network_m=200.0, network_exit=30.0, beam=50.0)
REMATCH_CONTEXT_M = 120.0
MIN_VIOLATION_LENGTH_M = 10.0
MIN_PARALLEL_LENGTH_M = 50.0
MIN_EXCESS_M = 50.0
PARALLEL_MARGIN_M = 10.0  # beyond the distance to the matched way
CLOSE_MARGIN_M = 2.0
NOISE_CONTEXT_M = 1500.0
# A parallel way is evidence for competing_road up to this cost increase, even if another segment is more significant.
MAX_COMPETING_COST_DELTA = 3.0
# In a slice with poor GPS, a fix is evidence from these values on, and so are the fixes within NOISE_MARGIN_M of it.
MIN_NOISY_ERROR_M = 18.0
MIN_NOISY_STEP_M = 150.0
MIN_NOISY_ROUGHNESS_FRACTION = 0.5  # of the slice's maximum
NOISE_MARGIN_M = 25.0
# An off-network segment runs along mapped ways if a permitted route of similar length is this close on average.
# GPS cuts the corners of switchbacks, so the route can be much the longer.
MAX_ALONG_WAY_DISTANCE_M = 20.0
ALONG_WAY_LENGTH_RATIOS = (0.7, 1.7)


@dataclass
class AnomalySegment:
    cause: str
    first: int  # fix index
    last: int
    legs: np.ndarray
    features: dict[str, float] = field(default_factory=dict)

    @property
    def is_along_way(self) -> bool:
        min_ratio, max_ratio = ALONG_WAY_LENGTH_RATIOS
        return bool(
            self.cause == "missing_segment"
            and not self.features["other_violates"]
            and self.features["other_distance"] < MAX_ALONG_WAY_DISTANCE_M
            and min_ratio < self.features["detour"] < max_ratio
        )


class Diagnosis:
    """The anomaly segments and signal statistics of one sequence of fixes."""

    def __init__(self, matcher: Matcher, xy: np.ndarray, seconds: np.ndarray) -> None:
        self.matcher, self.xy, self.seconds, self.distances = matcher, xy, seconds, compute_cumulative_distance(xy)
        match = matcher.match_fixes(xy, seconds, RELAXED_COSTS)
        self.route, self.states, self.fixes = match.route, match.states, match.fixes[match.states["fix"]]
        self.nearest_m, self.parallel_m = np.empty((2, len(self.fixes)))
        measure_nearby_ways(matcher.graph, xy[self.fixes], self.states, self.nearest_m, self.parallel_m)
        on_network = self.states["arc"] != OFF_NETWORK
        self.errors_m = np.where(on_network, np.hypot(self.states["dx"], self.states["dy"]), self.nearest_m)
        drift = np.hypot(np.diff(self.states["dx"], prepend=0), np.diff(self.states["dy"], prepend=0))
        self.drift = compute_moving_average(drift * (on_network & np.append(False, on_network[:-1])), 5)
        self.cost = compute_moving_average(np.diff(self.states["cost"], prepend=0), 7)
        self.roughness, self.jerk = compute_roughness(xy, self.distances, seconds)
        self.segments = [*self._find_violation_segments(), *self._find_parallel_segments()]
        for segment in self.segments:
            self._compute_segment_features(segment)

    def compute_slice_features(self, first: int, last: int) -> tuple[dict[str, float], list[AnomalySegment]]:
        """Return the features of the slice between the fixes `first` and `last`, and its segments by significance."""
        fixes, states = slice(first, last + 1), self._get_state_range(first, last)
        steps, length_m = np.diff(self.distances[fixes]), self.distances[last] - self.distances[first]
        decoded_m = compute_cumulative_distance(self.xy[[first, *self.fixes[states].clip(first, last)[::3], last]])[-1]
        context_distances = self.distances[[first, last]] + [-NOISE_CONTEXT_M, NOISE_CONTEXT_M]
        context_states = self._get_state_range(*self.distances.searchsorted(context_distances))
        features = {
            "context_distance": compute_median(self.errors_m[context_states]),
            "context_drift": compute_median(self.drift[context_states]),
            "step_m": compute_median(steps),
            "longest_step_m": steps.max(),
            "kmh": 3.6 * length_m / np.maximum(self.seconds[last] - self.seconds[first], 1.0),
            "roughness": compute_median(self.roughness[fixes]),
            "worst_roughness": compute_moving_average(self.roughness[fixes], 7).max(),
            "jerk": compute_median(self.jerk[fixes]),
            "worst_jerk": compute_moving_average(self.jerk[fixes], 7).max(),
            "zigzag": length_m - decoded_m,
            "distance": compute_median(self.errors_m[states]),
            "worst_distance": compute_moving_average(self.errors_m[states], 3).max(),
            "worst_drift": self.drift[states].max(),
            "worst_cost": self.cost[states].max(),
            "u_turns": self.states["is_u_turn"][states].sum(),
            "on_foot": self.matcher.mode == "foot",
            "by_car": self.matcher.mode == "car",
        }
        overlaps = [
            (self.distances[min(last, segment.last)] - self.distances[max(first, segment.first)], segment)
            for segment in self.segments
            if segment.first < last and segment.last > first
        ]
        overlaps.sort(key=lambda pair: -_compute_significance(*pair))
        for inside_m, segment in reversed(overlaps):
            total_name = f"{segment.cause}_total_m"
            features[total_name] = features.get(total_name, 0.0) + inside_m
            features |= {f"{segment.cause}_{name}": value for name, value in segment.features.items()}
            features[f"{segment.cause}_inside_m"] = inside_m
        return features, [segment for _, segment in overlaps]

    def locate_evidence(self, first: int, last: int, segments: list[AnomalySegment]) -> np.ndarray:
        """Return the EVIDENCE_BITS of each step between the fixes `first` and `last`, the slice with `segments`."""
        evidence = np.zeros(last - first, np.int16)
        errors_m = np.interp(np.arange(first, last + 1), self.fixes, self.errors_m)
        top_parallel = next((segment for segment in segments if segment.cause == "competing_road"), None)
        for segment in segments:
            is_ambiguous = segment is top_parallel or segment.features["gain"] < MAX_COMPETING_COST_DELTA
            if segment.cause != "competing_road" or is_ambiguous:
                steps = slice(max(0, segment.first - first), segment.last - first)
                is_evidence = errors_m[1:][steps] > MIN_NOISY_ERROR_M if segment.is_along_way else True
                evidence[steps] |= np.int16(EVIDENCE_BITS[segment.cause]) * is_evidence
        distances = self.distances[first : last + 1]
        roughness = compute_moving_average(self.roughness[first : last + 1], 7)
        is_noisy = (errors_m > MIN_NOISY_ERROR_M) | (roughness > MIN_NOISY_ROUGHNESS_FRACTION * roughness.max())
        noisy_distances = distances[is_noisy]
        low = noisy_distances.searchsorted(distances[:-1] - NOISE_MARGIN_M)
        high = noisy_distances.searchsorted(distances[1:] + NOISE_MARGIN_M)
        evidence[(low < high) | (np.diff(distances) > MIN_NOISY_STEP_M)] |= EVIDENCE_BITS["gps"]
        return evidence

    def compute_excess_m(self, first: int, last: int, matched_m: float) -> float:
        """Return how far an engine's route length `matched_m` is from the relaxed match's; 0 up to MIN_EXCESS_M."""
        excess = abs(matched_m - (self.route.progress[last] - self.route.progress[first]))
        return excess if excess > MIN_EXCESS_M else 0.0

    def _get_state_range(self, first: int, last: int) -> slice:
        low = min(int(self.fixes.searchsorted(first)), len(self.fixes) - 1)
        return slice(low, max(low + 1, int(self.fixes.searchsorted(last, "right"))))

    def _find_violation_segments(self) -> list[AnomalySegment]:
        legs, bounds, progress = self.route.legs, self.route.bounds, self.route.progress
        violation = np.append(self.matcher.graph.violation, 0)[legs["arc"]]
        masks = {
            "one_way": violation == ONEWAY_VIOLATION,
            "no_access": violation >= ACCESS_VIOLATION,
            "missing_segment": legs["arc"] == OFF_NETWORK,
        }
        return [
            AnomalySegment(
                cause,
                max(0, int(progress.searchsorted(bounds[low] + 0.01)) - 1),
                min(len(progress) - 1, int(progress.searchsorted(bounds[high] - 0.01))),
                legs[low:high],
            )
            for cause, mask in masks.items()
            for low, high in find_true_runs(mask)
            if bounds[high] - bounds[low] >= MIN_VIOLATION_LENGTH_M
        ]

    def _find_parallel_segments(self) -> list[AnomalySegment]:
        has_parallel_way = compute_moving_average(self.parallel_m < self.errors_m + PARALLEL_MARGIN_M, 3) > 0.5
        spans = [(int(self.fixes[low]), int(self.fixes[high - 1])) for low, high in find_true_runs(has_parallel_way)]
        return [
            AnomalySegment("competing_road", first, last, legs)
            for first, last in spans
            if self.distances[last] - self.distances[first] >= MIN_PARALLEL_LENGTH_M
            and len(legs := self.route.clip_legs(*self.route.progress[[first, last]]))
        ]

    def _compute_segment_features(self, segment: AnomalySegment) -> None:
        first, last, distances = segment.first, segment.last, self.distances
        states, fixes = self._get_state_range(first, last), slice(first, last + 1)
        length_m = distances[last] - distances[first]
        low = max(0, self.fixes.searchsorted(distances.searchsorted(distances[first] - REMATCH_CONTEXT_M)) - 2)
        context_fixes = self.fixes[
            low : self.fixes.searchsorted(distances.searchsorted(distances[last] + REMATCH_CONTEXT_M)) + 3
        ]
        xy, seconds = self.xy[context_fixes], self.seconds[context_fixes]
        graph, workspace = self.matcher.graph, self.matcher.workspace
        context_states = decode_states(graph, workspace, RELAXED_COSTS, xy, seconds)
        features = {
            "metres": length_m,
            "distance": self.errors_m[states].mean(),
            "roughness": self.roughness[fixes].mean(),
            "jerk": self.jerk[fixes].mean(),
            "at_end": first == 0 or last == len(distances) - 1,
        }
        if segment.cause == "missing_segment":
            on_network_match = self.matcher.match_fixes(xy, seconds, ON_NETWORK_COSTS)
            rematched_states = on_network_match.states
            ends = np.interp([first, last], context_fixes, on_network_match.route.progress)
            features["other_violates"] = np.append(graph.violation, 1)[on_network_match.route.legs["arc"]].any()
            features["farthest"] = self.nearest_m[states].max()
            features["straightness"] = math.dist(self.xy[first], self.xy[last]) / max(length_m, 1.0)
            features["detour"] = (
                np.nan if np.any(rematched_states["arc"] == OFF_NETWORK) else (ends[1] - ends[0]) / max(length_m, 1.0)
            )
        else:
            arcs = segment.legs["arc"]
            if segment.cause == "competing_road":
                margins_m = np.minimum(self.parallel_m[states] - self.errors_m[states], 2 * PARALLEL_MARGIN_M)
                features["margin"] = compute_median(margins_m)
                features["close_m"] = length_m * np.mean(margins_m < CLOSE_MARGIN_M)
                # The arc at which the parallel way is most competitive.
                window_margins_m = compute_moving_average(margins_m - 2 * PARALLEL_MARGIN_M, 7)
                arcs = self.states["arc"][states][[window_margins_m.argmin()]]
            with self.matcher.exclude_arcs(arcs[arcs != OFF_NETWORK]):
                rematched_states = decode_states(graph, workspace, RELAXED_COSTS, xy, seconds)
        rematched_fixes = context_fixes[rematched_states["fix"]]
        segment_states = rematched_states[(rematched_fixes >= first) & (rematched_fixes <= last)]
        offsets = np.where(
            segment_states["arc"] == OFF_NETWORK, SEARCH_RADIUS_M, np.hypot(segment_states["dx"], segment_states["dy"])
        )
        features["other_distance"] = offsets.mean() if len(offsets) else np.nan
        features["gain"] = rematched_states["cost"][-1] - context_states["cost"][-1]
        segment.features = features | _compare_matches(self.matcher, xy, context_states, rematched_states)
        segment.features["other_worst_distance"] = offsets.max() if len(offsets) else np.nan


def _compare_matches(
    matcher: Matcher, xy: np.ndarray, states: np.ndarray, other_states: np.ndarray
) -> dict[str, float]:
    """Return features of the fixes in `xy` at which `other_states` is on another edge than `states`."""
    other_states = other_states[other_states["fix"].searchsorted(states["fix"]).clip(max=len(other_states) - 1)]
    is_different = (states["fix"] == other_states["fix"]) & (states["arc"] >> 1 != other_states["arc"] >> 1)
    is_different &= other_states["arc"] != OFF_NETWORK
    if not is_different.any():
        return {}
    states, other_states = states[is_different], other_states[is_different]
    edges, other_edges = states["arc"] >> 1, other_states["arc"] >> 1
    errors, other_errors = (rows["dx"] + 1j * rows["dy"] for rows in (states, other_states))
    steps_m = np.diff(compute_cumulative_distance(xy), prepend=0)[states["fix"]]
    own_only, other_only = (
        set(edges.tolist()) - set(other_edges.tolist()),
        set(other_edges.tolist()) - set(edges.tolist()),
    )
    return {
        "other_m": steps_m.sum(),
        "other_margin": compute_median(np.abs(other_errors) - np.abs(errors)),
        "other_separation": compute_median(np.abs(other_errors - errors)),
        "other_drift": np.abs(np.diff(other_errors)).sum() / max(steps_m[1:].sum(), 1.0),
        "fewer_edges": min(len(own_only), len(other_only)),
        "more_edges": max(len(own_only), len(other_only)),
        "other_same_speed": np.mean(matcher.edges.max_kmh[edges] == matcher.edges.max_kmh[other_edges]),
        "other_same_class": np.mean(matcher.edges.is_street[edges] == matcher.edges.is_street[other_edges]),
    }


def _compute_significance(inside_m: float, segment: AnomalySegment) -> float:
    """A violation is more significant with a high cost delta, and a parallel way with a low one."""
    cost_delta = max(segment.features["gain"], 0.0)
    if segment.cause == "competing_road":
        return inside_m / (3 + cost_delta)
    return inside_m * cost_delta / segment.features["metres"]
