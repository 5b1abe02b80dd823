"""Statistics on the series of values along a trace."""

import numpy as np


def find_true_runs(mask: np.ndarray) -> list[list[int]]:
    """Return the start and end index of each run of True in `mask`."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist()


def compute_median(values: np.ndarray) -> float:
    # For a few hundred values, np.median's argument handling dominates its run time.
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def compute_moving_average(values: np.ndarray, width: int) -> np.ndarray:
    return np.convolve(values, np.full(width, 1 / width))[width // 2 : width // 2 + len(values)]


def compute_roughness(xy: np.ndarray, distances: np.ndarray, seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return per fix its residual from the interpolation of its neighbors, and the residual's change, in metres."""
    times = distances if np.isnan(seconds[0]) else seconds
    fractions = np.clip(np.diff(times)[:-1] / np.maximum(times[2:] - times[:-2], 1e-3), 0, 1)[:, None]
    residuals = np.zeros_like(xy)
    residuals[1:-1] = xy[1:-1] - (xy[:-2] * (1 - fractions) + xy[2:] * fractions)
    return np.hypot(*residuals.T), np.hypot(*np.diff(residuals, axis=0, prepend=0).T)
