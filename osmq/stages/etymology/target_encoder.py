"""Target encoding: in how many training cities a person, a name, or the pair of both had each label."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

_TOKEN_TYPES = ("person", "pair", "name")
FEATURE_NAMES = tuple(f"{token}_{label}_city_count" for token in _TOKEN_TYPES for label in ("positive", "negative"))
_KNUTH_MULTIPLIER = np.uint64(2_654_435_761)

# One array per column of osmq_internal.compute_etymology_features, with one row per street and candidate person.
type Candidates = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class TargetEncoder:
    """For each token hash, bitsets of the cities where it was positive, and of those where it was only negative.

    Bitsets instead of counts allow any city to be excluded, so that no city's labels encode its own rows.
    """

    token_hashes: np.ndarray
    positive_cities: np.ndarray
    negative_cities: np.ndarray

    @classmethod
    def fit(cls, candidates: Candidates, labels: np.ndarray, city_indices: np.ndarray) -> Self:
        """A name is positive if any candidate of its street is."""
        token_hashes, indices = np.unique(_hash_tokens(candidates), return_inverse=True)
        indices = indices.reshape(-1, len(_TOKEN_TYPES))
        street_ids = candidates["street_id"]
        is_positive = np.column_stack([labels, labels, np.isin(street_ids, street_ids[labels])])
        bitsets = np.broadcast_to(encode_city_bitsets(city_indices)[:, None], indices.shape)
        positive_cities, negative_cities = np.zeros((2, len(token_hashes)), np.uint64)
        np.bitwise_or.at(positive_cities, indices[is_positive], bitsets[is_positive])
        np.bitwise_or.at(negative_cities, indices[~is_positive], bitsets[~is_positive])
        return cls(token_hashes, positive_cities, negative_cities & ~positive_cities)

    def transform(self, candidates: Candidates, excluded_cities: np.ndarray) -> np.ndarray:
        """Return the columns FEATURE_NAMES. `excluded_cities` has, per row, a bitset of the cities not to count."""
        hashes = _hash_tokens(candidates)
        indices = np.searchsorted(self.token_hashes, hashes).clip(max=len(self.token_hashes) - 1)
        masks = np.where(self.token_hashes[indices] == hashes, ~excluded_cities[:, None], np.uint64(0))
        counts = [np.bitwise_count(cities[indices] & masks) for cities in (self.positive_cities, self.negative_cities)]
        return np.stack(counts, axis=2).reshape(len(hashes), len(FEATURE_NAMES)).astype(np.float32)


def encode_city_bitsets(city_indices: np.ndarray) -> np.ndarray:
    """Return the bitset that contains only each of `city_indices`, or the empty one for -1."""
    return np.where(city_indices >= 0, np.uint64(1) << city_indices.clip(0).astype(np.uint64), np.uint64(0))


def _hash_tokens(candidates: Candidates) -> np.ndarray:
    """Return one row per candidate, and one column for each of _TOKEN_TYPES."""
    names = candidates["normalized_name"]
    name_hashes = np.fromiter((zlib.crc32(name.encode()) for name in names), np.uint32, len(names))
    person_hashes = (candidates["qid"].astype(np.uint64) * _KNUTH_MULTIPLIER).astype(np.uint32)
    return np.column_stack([person_hashes, person_hashes ^ name_hashes, name_hashes])
