"""Pseudo-random values and samples that depend only on integer keys, so that results are reproducible."""

import numpy as np


def mix_hash(bits: np.ndarray) -> np.ndarray:
    """Apply the SplitMix64 finalizer to an array of uint64."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def hash_to_uniform(keys: np.ndarray, seed: int = 0) -> np.ndarray:
    """Map each of `keys` to a value in [0, 1)."""
    bits = np.asarray(keys, np.int64).view(np.uint64) + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    return (mix_hash(bits) >> np.uint64(11)) / 2.0**53


def draw_stratified_sample(
    keys: np.ndarray, max_size: int, strata: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of about `max_size` rows, and their inverse-probability weights.

    Every stratum has the same quota, so small strata are included completely.
    """
    strata = np.zeros(len(keys)) if strata is None else strata
    _, stratum_indices, sizes = np.unique(strata, return_inverse=True, return_counts=True)
    sorted_sizes = np.sort(sizes)
    smaller_strata_totals = np.cumsum(sorted_sizes) - sorted_sizes
    quota = ((max_size - smaller_strata_totals) / np.arange(len(sizes), 0, -1)).max(initial=1.0)
    probabilities = np.minimum(quota / sizes, 1.0)[stratum_indices] if len(keys) > max_size else np.ones(len(keys))
    indices = np.flatnonzero(hash_to_uniform(keys) < probabilities)
    return indices, 1 / probabilities[indices]
