"""Distances in metres on a sphere, for Python code. SQL uses sql/core/geography.sql."""

import math

lazy import numpy as np

EARTH_RADIUS_M = 6_371_008.8
METERS_PER_DEGREE = math.radians(EARTH_RADIUS_M)


def compute_distances_m(
    lon: np.ndarray, lat: np.ndarray, other_lon: np.ndarray | float, other_lat: np.ndarray | float
) -> np.ndarray:
    """Return the great-circle distance between each pair of positions, which are in degrees."""
    haversine = np.sin(np.radians(other_lat - lat) / 2) ** 2 + (
        np.cos(np.radians(lat)) * np.cos(np.radians(other_lat)) * np.sin(np.radians(other_lon - lon) / 2) ** 2
    )
    return 2 * EARTH_RADIUS_M * np.arcsin(np.sqrt(np.minimum(haversine, 1)))
