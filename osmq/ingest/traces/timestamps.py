"""Validation and repair of a track's timestamps."""

import numpy as np
lazy from scipy.ndimage import median_filter

from osmq.ingest.tabular.dates import MAX_UNIX_SECONDS

SECONDS_PER_DAY = 86_400

_MAX_OUTLIER_RUN_LENGTH = 10
_MAX_OUTLIER_FRACTION = 0.2
_MIN_OUTLIER_DEVIATION_S = 300
_MAX_PLAUSIBLE_PAUSE_S = 30 * SECONDS_PER_DAY
_MIN_INCREASING_FRACTION = 0.05
_MAX_DECREASING_FRACTION = 0.2
_MAX_SORTED_LENGTH_RATIO = 2


def repair_times(points: np.ndarray) -> np.ndarray:
    """Repair the time column of `points` in place, and return the indices of the points in travel order.

    Missing and implausible times are interpolated. If too few are usable, all become NaN.
    """
    order = np.arange(len(points))
    seconds = mask_outlier_times(np.where(np.abs(points[:, 2]) < MAX_UNIX_SECONDS, points[:, 2], np.nan))
    known_indices = np.flatnonzero(~np.isnan(seconds))
    if len(known_indices) < max(2, len(points) / 2):
        points[:, 2] = np.nan
        return order
    points[:, 2] = np.interp(order, known_indices, seconds[known_indices])
    intervals = np.diff(seconds[known_indices])
    if np.mean(intervals < 0) > _MAX_DECREASING_FRACTION:
        if (time_order := find_time_order(points)) is not None:
            return time_order
        points[:, 2] = np.nan
    elif np.mean(intervals > 0) < _MIN_INCREASING_FRACTION:
        points[:, 2] = np.nan
    return order


def mask_outlier_times(seconds: np.ndarray) -> np.ndarray:
    """Return `seconds` with NaN for short runs far from their neighbors, such as 1970 before a clock is set."""
    known_indices = np.flatnonzero(~np.isnan(seconds))
    known_seconds = seconds[known_indices]
    intervals = np.diff(known_seconds)
    if not np.any((intervals < -_MIN_OUTLIER_DEVIATION_S) | (intervals > _MAX_PLAUSIBLE_PAUSE_S)):
        return seconds
    # A median filter leaves a monotonic sequence unchanged, real pauses included, except at its ends.
    radius = min(_MAX_OUTLIER_RUN_LENGTH, len(known_seconds) // 2)
    medians = median_filter(known_seconds, 2 * radius + 1, mode="mirror")
    is_outlier = np.abs(known_seconds - medians) > _MIN_OUTLIER_DEVIATION_S + 2 * radius * np.median(np.abs(intervals))
    if is_outlier.mean() > _MAX_OUTLIER_FRACTION:
        return seconds
    masked_seconds = seconds.copy()
    masked_seconds[known_indices[is_outlier]] = np.nan
    return masked_seconds


def find_time_order(points: np.ndarray) -> np.ndarray | None:
    """Return the indices that sort `points` by time, or None if sorting makes the path much longer."""
    order = np.argsort(points[:, 2], kind="stable")
    length, sorted_length = (np.nansum(np.abs(np.diff(rows[:, :2], axis=0))) for rows in (points, points[order]))
    return None if sorted_length > _MAX_SORTED_LENGTH_RATIO * length else order
