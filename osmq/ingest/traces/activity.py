"""Determines a track's travel mode, and whether the track is excluded from matching."""

import re
import tomllib
import unicodedata
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from osmq.ingest.traces.movement import (
    compute_step_lengths_m,
    compute_sustained_speeds_kmh,
    compute_turn_angles,
    project_path,
)
from osmq.ingest.traces.track import Track

MODES = ("bike", "foot", "car")
UNKNOWN_ACTIVITY = "unknown"

_STRAVA_TYPE_CODES = {"1": "bike", "4": "foot", "9": "foot", "10": "foot"}
# Values of a type field that say nothing about the activity.
_PLACEHOLDERS = {
    "generic", "unknown", "undefined", "unspecified", "default", "none", "null", "nan", "n", "a",
    "track", "trk", "trackpoint", "trkpt", "point", "line", "string", "linestring", "feature", "location",
    "gps", "dgps", "fix", "2d", "3d",
}  # fmt: skip
_VIRTUAL_CREATOR = re.compile(r"zwift|rouvy|mywhoosh|trainerroad|bkool|fulgaz|kinomap", re.IGNORECASE)
_OSM_API_CREATOR = "OpenStreetMap.org"
_SPEED_WINDOW_S = 20.0
_MAX_MEDIAN_SPEED_KMH = {"bike": 50.0, "foot": 25.0}  # Weighted by distance. A faster track is motorised.
_MAX_RUNNING_SPEED_KMH = 14.0  # Applies to the 90th percentile of a track that states no activity.
_MIN_ORDER_TEST_TURN_COUNT = 15
# Shorter steps reverse at random while the receiver stands still, and longer ones zigzag through a street grid.
_MAX_DENSE_STEP_M = 30.0
_REVERSAL_DEGREES = 120
_MAX_REVERSAL_FRACTION = 0.4
_ZIGZAG_DEGREES = 45
_MAX_ZIGZAG_FRACTION = 0.3


class Classification(NamedTuple):
    mode: str
    exclusion_reason: str | None = None


def classify_activity_type(activity: str) -> str | None:
    """Return a category of activity_types.toml, UNKNOWN_ACTIVITY if none matches, or None if no type is stated."""
    activity = unicodedata.normalize("NFKC", activity)
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", activity).casefold())
    if _PLACEHOLDERS.issuperset(words):
        return None
    text = " ".join(words)
    categories = (category for category, pattern in _load_activity_patterns().items() if pattern.search(text))
    return _STRAVA_TYPE_CODES.get(text) or next(categories, UNKNOWN_ACTIVITY)


def classify_track(track: Track, points: np.ndarray, default_mode: str | None) -> Classification:
    """Classify `track`, whose valid points are `points`. A known activity type takes precedence over `default_mode`."""
    category = "virtual" if _VIRTUAL_CREATOR.search(track.creator) else classify_activity_type(track.activity)
    mode = category if category in MODES else default_mode or "bike"
    if category in ("planned", "virtual", "other"):
        return Classification(mode, category)
    if category == UNKNOWN_ACTIVITY and not default_mode:
        return Classification(mode, "other")
    if mode == "car" and default_mode != "car":
        return Classification(mode, "motorised")
    if len(points) < 3:
        return Classification(mode)
    xy = project_path(points)
    step_lengths = compute_step_lengths_m(xy)
    if np.isnan(points[0, 2]):
        # OSM's trackpoints API omits the times of exactly those points that it does not return in travel order.
        is_unordered = track.creator == _OSM_API_CREATOR or _is_unordered(points, xy)
        return Classification(mode, "unordered" if is_unordered else None)
    if mode == "car" or not step_lengths.any():
        return Classification(mode)
    if "komoot" in track.creator.casefold() and _has_computed_times(step_lengths, np.diff(points[:, 2])):
        return Classification(mode, "planned")
    # The cap limits the weight of an outlier fix.
    weights = np.minimum(step_lengths, np.quantile(step_lengths[step_lengths > 0], 0.9))
    speeds = compute_sustained_speeds_kmh(xy, points[:, 2], _SPEED_WINDOW_S)
    median_speed, high_speed = np.quantile(speeds, [0.5, 0.9], weights=weights, method="inverted_cdf")
    if median_speed > _MAX_MEDIAN_SPEED_KMH[mode]:
        return Classification(mode, "motorised")
    return Classification("foot" if not (category or default_mode) and high_speed < _MAX_RUNNING_SPEED_KMH else mode)


@cache
def _load_activity_patterns() -> dict[str, re.Pattern[str]]:
    patterns = tomllib.loads(Path(__file__).with_name("activity_types.toml").read_text())
    return {category: re.compile("|".join(alternatives)) for category, alternatives in patterns.items()}


def _is_unordered(points: np.ndarray, xy: np.ndarray) -> bool:
    """Return whether the untimed `points` are shuffled, or sorted by longitude or latitude."""
    angles = compute_turn_angles(xy)
    if len(angles) < _MIN_ORDER_TEST_TURN_COUNT:
        return False
    steps = np.diff(points[:, :2], axis=0)
    if np.median(compute_step_lengths_m(xy)) > _MAX_DENSE_STEP_M:
        return bool(np.mean(angles > _REVERSAL_DEGREES) > _MAX_REVERSAL_FRACTION)
    is_monotonic = np.any(np.all(steps >= 0, axis=0) | np.all(steps <= 0, axis=0))
    return bool(is_monotonic and np.mean(angles > _ZIGZAG_DEGREES) > _MAX_ZIGZAG_FRACTION)


def _has_computed_times(step_lengths: np.ndarray, durations: np.ndarray) -> bool:
    """Komoot gives a planned tour times too. Some intervals are shorter than a receiver's, and there is no stop."""
    return bool(np.any(durations < 0.5) and np.all(step_lengths > 0.3 * durations))
