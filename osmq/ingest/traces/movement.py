"""Distances, speeds and turns along a track."""

import numpy as np

from osmq.geodesy import METERS_PER_DEGREE

KMH_PER_METER_PER_SECOND = 3.6


def project_path(points: np.ndarray) -> np.ndarray:
    """Return metres east and north of the first point. Steps are projected singly, so local distances are true."""
    mean_latitudes = np.radians(points[1:, 1] + points[:-1, 1]) / 2
    east_steps = ((np.diff(points[:, 0]) + 180) % 360 - 180) * np.cos(mean_latitudes)
    xy = np.zeros((len(points), 2))
    xy[1:, 0], xy[:, 1] = np.cumsum(east_steps), points[:, 1] - points[:1, 1]
    return xy * METERS_PER_DEGREE


def compute_step_lengths_m(xy: np.ndarray) -> np.ndarray:
    return np.hypot(*np.diff(xy, axis=0).T)


def compute_turn_angles(xy: np.ndarray) -> np.ndarray:
    """Return the change of heading between consecutive nonzero steps, from 0 to 180 degrees."""
    steps = np.diff(xy, axis=0)
    headings = np.degrees(np.arctan2(*steps[steps.any(axis=1)].T))
    return np.abs((np.diff(headings) + 180) % 360 - 180)


def compute_sustained_speeds_kmh(xy: np.ndarray, seconds: np.ndarray, window_s: float) -> np.ndarray:
    """Return, per step, the straight-line speed over the `window_s` around it, which is robust to position noise."""
    seconds = np.maximum.accumulate(seconds)
    starts = np.minimum(seconds.searchsorted(seconds[:-1] - window_s / 2), np.arange(len(seconds) - 1))
    ends = seconds.searchsorted(seconds[1:] + window_s / 2, "right") - 1
    durations_s = np.maximum(seconds[ends] - seconds[starts], 1.0)
    return KMH_PER_METER_PER_SECOND * np.hypot(*(xy[ends] - xy[starts]).T) / durations_s
