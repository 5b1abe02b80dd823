"""Describes each pass of an edge on a matched route: its time, speed, wait and evidence of anomalies."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from osmq.db import Columns
from osmq.ingest.tabular import MIN_UNIX_SECONDS
from osmq.stages.traces.causes import EVIDENCE_BITS, WHOLE_SLICE_BIT
from osmq.stages.traces.hmm.graph import ACCESS_VIOLATION, ONEWAY_VIOLATION, compute_cumulative_distance
from osmq.stages.traces.hmm.matcher import Matcher, Route
from osmq.stages.traces.hmm.viterbi import OFF_NETWORK
from osmq.stages.traces.reading import TracePart
from osmq.stages.traces.waits import MIN_PAUSE_S, compute_waits_s

# The radius varies by trace, so that the trimmed ends of many traces do not form a circle around their start.
MIN_PRIVATE_RADIUS_M = 150
MAX_PRIVATE_RADIUS_M = 250
# A pass has the evidence that covers at least this fraction of it.
MIN_EVIDENCE_FRACTION = 0.3


def mark_near_end(part: TracePart, xy: np.ndarray) -> np.ndarray:
    """Return for each point in `xy` whether it is within the private radius of either end of `part`."""
    radius_m = MIN_PRIVATE_RADIUS_M + part.trace_id % (MAX_PRIVATE_RADIUS_M - MIN_PRIVATE_RADIUS_M)
    return np.minimum(np.hypot(*(xy - part.xy[0]).T), np.hypot(*(xy - part.xy[-1]).T)) < radius_m


@dataclass(frozen=True)
class MatchedPart:
    """A pass is a leg that covers at least half of its edge. It belongs to the slice that contains its midpoint."""

    matcher: Matcher
    part: TracePart
    route: Route

    @cached_property
    def fix_distances_m(self) -> np.ndarray:
        """Metres along the fixes, scaled so that each slice has its length on the ellipsoid."""
        distances = compute_cumulative_distance(self.part.xy)
        return np.interp(
            distances, distances[self.part.slice_boundaries], np.append(0, np.cumsum(self.part.slice_lengths_m))
        )

    @cached_property
    def leg_distances_m(self) -> np.ndarray:
        """The value of `fix_distances_m` at which each leg starts, followed by the last one."""
        distances = np.interp(self.route.bounds, self.route.progress, self.fix_distances_m)
        distances[[0, -1]] = self.fix_distances_m[[0, -1]]
        return distances

    def compute_off_network_m(self) -> np.ndarray:
        """Return per slice the distance along its fixes that is matched to no way."""
        totals = np.append(0, np.cumsum(np.diff(self.leg_distances_m) * (self.route.legs["arc"] == OFF_NETWORK)))
        return np.diff(np.interp(self.fix_distances_m[self.part.slice_boundaries], self.leg_distances_m, totals))

    def compute_passes(self, step_evidence: np.ndarray) -> list[Columns]:
        """Return the passes of each slice. `step_evidence` has the EVIDENCE_BITS of each step between two fixes."""
        part, route, legs = self.part, self.route, self.route.legs
        leg_lengths, edge_lengths = (
            legs["end"] - legs["start"],
            np.append(self.matcher.graph.length, np.inf)[legs["arc"] >> 1],
        )
        indices = np.flatnonzero((leg_lengths >= edge_lengths / 2) & (leg_lengths > 0))
        start_m, end_m = route.bounds[indices], route.bounds[indices + 1]
        intervals_s = np.diff(part.seconds)
        is_pause = (intervals_s > MIN_PAUSE_S) & (np.diff(self.fix_distances_m) < intervals_s / 2)
        moving_s = np.concatenate([[0], np.cumsum(np.where(is_pause, 0, intervals_s))])
        elapsed_s = np.interp(end_m, route.progress, moving_s) - np.interp(start_m, route.progress, moving_s)
        passed_at = np.interp(start_m, route.progress, part.seconds)
        near_end_totals = np.concatenate([[0], np.cumsum(mark_near_end(part, part.xy))])
        first, last = route.progress.searchsorted(start_m) - 1, route.progress.searchsorted(end_m, "right") + 1
        passes = {
            "edge_indices": legs["arc"][indices] >> 1,
            "forward": legs["arc"][indices] & 1 == 0,
            "passed_at": np.where(passed_at > MIN_UNIX_SECONDS, passed_at, np.nan),
            "speeds_kmh": 3.6 * leg_lengths[indices] / np.where(elapsed_s > 0, elapsed_s, np.nan),
            "near_end": near_end_totals[last.clip(max=len(part.xy))] > near_end_totals[first.clip(0)],
            "distances_m": np.diff(self.leg_distances_m)[indices],
            "waits_s": compute_waits_s(self.matcher, route, part.seconds, indices),
            "evidence": self._compute_pass_evidence(step_evidence, indices),
        }
        splits = ((start_m + end_m) / 2).searchsorted(route.progress[part.slice_boundaries[1:-1]])
        slice_columns = zip(*(np.split(column, splits) for column in passes.values()), strict=True)
        return [dict(zip(passes, columns, strict=True)) for columns in slice_columns]

    def _compute_pass_evidence(self, step_evidence: np.ndarray, indices: np.ndarray) -> np.ndarray:
        violation = self.matcher.graph.violation[self.route.legs["arc"][indices]]
        evidence = np.full(len(indices), WHOLE_SLICE_BIT, np.int16)
        evidence[violation & ONEWAY_VIOLATION > 0] |= EVIDENCE_BITS["one_way"]
        evidence[violation & ACCESS_VIOLATION > 0] |= EVIDENCE_BITS["no_access"]
        steps_m, leg_steps_m = np.diff(self.fix_distances_m), np.diff(self.leg_distances_m)
        for bit in EVIDENCE_BITS.values():
            totals = np.append(0, np.cumsum(steps_m * (step_evidence & bit > 0)))
            covered_m = np.diff(np.interp(self.leg_distances_m, self.fix_distances_m, totals))
            evidence[(covered_m > MIN_EVIDENCE_FRACTION * leg_steps_m)[indices]] |= bit
        return evidence
