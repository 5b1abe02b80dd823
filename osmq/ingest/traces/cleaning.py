"""From a track to slices: removes spikes and stationary drift, splits at gaps and pauses, and cuts the parts evenly."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numba import njit

from osmq.ingest.traces.movement import (
    KMH_PER_METER_PER_SECOND,
    compute_step_lengths_m,
    compute_sustained_speeds_kmh,
    project_path,
)
from osmq.ingest.traces.timestamps import repair_times
from osmq.ingest.traces.track import Track

_SLICE_LENGTH_M = 1000.0
_MIN_PART_LENGTH_M = 30.0
_MAX_GAP_M = 2500.0
_MAX_PAUSE_S = 1800.0
_MIN_PAUSE_S = 300.0
_MAX_RESUME_DISTANCE_M = 200.0  # After a restart or a pause, the route to a more distant point is unknown.
_SPEED_WINDOW_S = 60.0
_MAX_SPEED_KMH = {"foot": 40.0, "bike": 100.0, "car": 400.0}  # A higher sustained speed implies another vehicle.
_MIN_SPIKE_DISTANCE_M = 60.0
_MIN_SPIKE_STEP_RATIO = 6  # Relative to the median step.
_MAX_SPIKE_FIX_COUNT = 4
_MAX_SPIKE_RETURN_RATIO = 0.6  # The distance across a spike, relative to the shorter of its two jumps.
_STOP_CRITERIA = ((15.0, 30.0), (50.0, 240.0))  # (radius in m, minimum duration in s): outdoors, then indoors.
_MIN_STOP_SINUOSITY = 1.5  # A slow climb also stays within the radius, but its path is straight.


@dataclass(frozen=True)
class Slice:
    """About a kilometre of a track. Consecutive slices of one part share their end points."""

    part_index: int
    points: np.ndarray
    spike_count: int


def extract_valid_points(track: Track) -> tuple[np.ndarray, np.ndarray]:
    """Return the points that have a valid position, in travel order with repaired times, and their segment numbers.

    The segment number changes at each restart of the recorder.
    """
    lon, lat = track.points[:, 0], track.points[:, 1]
    indices = np.flatnonzero((np.abs(lon) <= 180) & (np.abs(lat) <= 90) & ((lon != 0) | (lat != 0)))
    points = track.points[indices]
    order = repair_times(points)
    return points[order], np.searchsorted(np.sort(track.restart_indices), indices[order], "right")


def split_into_slices(track: Track, mode: str) -> list[Slice]:
    points, segment_numbers = extract_valid_points(track)
    if len(points) < 2:
        return []
    xy = project_path(points)
    seconds = np.arange(len(points), dtype=float) if np.isnan(points[0, 2]) else np.maximum.accumulate(points[:, 2])
    step_lengths = compute_step_lengths_m(xy)
    median_step_m = float(np.median(step_lengths[step_lengths > 0])) if step_lengths.any() else 0.0
    is_spike = _detect_spikes(xy, max(_MIN_SPIKE_DISTANCE_M, _MIN_SPIKE_STEP_RATIO * median_step_m))
    indices = np.flatnonzero(~is_spike)
    for radius_m, min_duration_s in _STOP_CRITERIA:
        indices = indices[~_detect_drift(xy[indices], seconds[indices], radius_m, min_duration_s)]
    indices = indices[np.concatenate([[True], compute_step_lengths_m(xy[indices]) > 0])]

    is_gap = _detect_gaps(xy[indices], points[indices, 2], seconds[indices], segment_numbers[indices], mode)
    distances = np.concatenate([[0.0], np.cumsum(compute_step_lengths_m(xy[indices]))])
    spike_counts = np.cumsum(is_spike)[indices]
    slices: list[Slice] = []
    for start, end in pairwise([0, *(np.flatnonzero(is_gap) + 1), len(indices)]):
        length_m = distances[end - 1] - distances[start]
        if length_m < _MIN_PART_LENGTH_M:
            continue
        # Equal lengths avoid a short last slice, whose measures would be noise.
        cuts = np.linspace(distances[start], distances[end - 1], max(1, round(length_m / _SLICE_LENGTH_M)) + 1)[1:-1]
        part_index = slices[-1].part_index + 1 if slices else 0
        for first, last in pairwise(np.unique([start, *distances.searchsorted(cuts), end - 1])):
            spike_count = int(spike_counts[last] - spike_counts[first])
            slices.append(Slice(part_index, points[indices[first : last + 1]], spike_count))
    return slices


def _detect_gaps(
    xy: np.ndarray, seconds: np.ndarray, monotonic_seconds: np.ndarray, segment_numbers: np.ndarray, mode: str
) -> np.ndarray:
    """Return, per step, whether the route along it is unknown or was not travelled in `mode`."""
    step_lengths, durations = compute_step_lengths_m(xy), np.diff(seconds)
    is_distant = step_lengths > _MAX_RESUME_DISTANCE_M
    is_pause = (np.diff(segment_numbers) != 0) | ((durations > _MIN_PAUSE_S) & (step_lengths < durations))
    is_gap = (step_lengths > _MAX_GAP_M) | (is_pause & is_distant) | (np.abs(durations) > _MAX_PAUSE_S)
    if len(xy) > 1 and not np.isnan(seconds[0]):
        max_speed = _MAX_SPEED_KMH[mode]
        is_gap |= compute_sustained_speeds_kmh(xy, monotonic_seconds, _SPEED_WINDOW_S) > max_speed
        is_gap |= is_distant & (KMH_PER_METER_PER_SECOND * step_lengths > 2 * max_speed * np.maximum(durations, 1.0))
    return is_gap


@njit(cache=True, nogil=True)
def _compute_distance(xy: np.ndarray, index: int, other_index: int) -> float:
    return math.hypot(xy[index, 0] - xy[other_index, 0], xy[index, 1] - xy[other_index, 1])


@njit(cache=True, nogil=True)
def _detect_spikes(xy: np.ndarray, min_jump_m: float) -> np.ndarray:
    """Return, per fix, whether it is in a short run that a jump enters and a jump back leaves."""
    is_spike = np.zeros(len(xy), np.bool_)
    index = 1
    while index < len(xy):
        previous = index - 1
        entry_m = _compute_distance(xy, previous, index)
        if entry_m > min_jump_m:
            for end in range(index + 1, min(index + _MAX_SPIKE_FIX_COUNT + 1, len(xy))):
                exit_m = _compute_distance(xy, end - 1, end)
                max_offset_m = _MAX_SPIKE_RETURN_RATIO * min(entry_m, exit_m)
                if exit_m > min_jump_m and _compute_distance(xy, previous, end) < max_offset_m:
                    while index < end:
                        is_spike[index] = True
                        index += 1
                    break
        index += 1
    return is_spike


@njit(cache=True, nogil=True)
def _detect_drift(xy: np.ndarray, seconds: np.ndarray, radius_m: float, min_duration_s: float) -> np.ndarray:
    """Return, per fix, whether it lies between the arrival at the center of a stop and the last departure from it."""
    is_drift = np.zeros(len(xy), np.bool_)
    start = 0
    while start < len(xy):
        end, center_x, center_y = start + 1, xy[start, 0], xy[start, 1]
        while end < len(xy) and math.hypot(xy[end, 0] - center_x, xy[end, 1] - center_y) < radius_m:
            end += 1
            center_x += (xy[end - 1, 0] - center_x) / (end - start)
            center_y += (xy[end - 1, 1] - center_y) / (end - start)
        path_length_m = 0.0
        for index in range(start + 1, end):
            path_length_m += _compute_distance(xy, index - 1, index)
        is_straight = path_length_m < _MIN_STOP_SINUOSITY * _compute_distance(xy, start, end - 1)
        if seconds[end - 1] - seconds[start] < min_duration_s or is_straight:
            start += max(1, (end - start) // 4)
            continue
        arrival, departure = start, end - 1
        while arrival < departure and math.hypot(xy[arrival, 0] - center_x, xy[arrival, 1] - center_y) > radius_m / 3:
            arrival += 1
        while (
            departure > arrival and math.hypot(xy[departure, 0] - center_x, xy[departure, 1] - center_y) > radius_m / 3
        ):
            departure -= 1
        for index in range(arrival + 1, departure):
            is_drift[index] = True
        start = end
    return is_drift
