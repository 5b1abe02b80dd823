"""Measures how rare an edit's damage is among real edits. It needs no harmful examples, so it extends to new types."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

# The negative decimal logarithms of the tail probabilities. The training data has about 10^5 edits.
_RARITY_STEP = 0.05
_RARITY_LEVELS = np.arange(1, 85) * _RARITY_STEP


def compute_damage_measures(columns: Mapping[str, np.ndarray]) -> np.ndarray:
    """Return one column per way in which an edit can damage an object. Each is 0 for most edits."""

    def get_feature(name: str) -> np.ndarray:
        return np.nan_to_num(columns[name].astype(float))

    names = "level_change", "new_speed_kmh", "new_lane_count", "max_number_ratio", "unknown_value_count"
    importance, unreplaced_fraction = get_feature("importance"), get_feature("unreplaced_fraction")
    is_name_lost = columns["loses_name"] & ~columns["keeps_old_value"] & (columns["old_name_letter_count"] > 0)
    return np.column_stack(
        [
            *map(get_feature, (*names, "reverses_oneway", "closes_road", "breaks_area")),
            get_feature("name_surprisal").clip(min=0) * (columns["name_distance"] > 0),
            importance * is_name_lost,
            importance * unreplaced_fraction * columns["has_category"],
            importance * columns["loses_category_key"] * (columns["lost_fraction"] > 0),
            get_feature("highway_level") * unreplaced_fraction * get_feature("continued_end_count"),
            get_feature("displacement_m") * (columns["dimension"] > 0),
            get_feature("displacement_m") * (columns["dimension"] == 0),
        ]
    )


@dataclass(frozen=True)
class RarityModel:
    # Per rarity level and measure, the value that this fraction of real edits exceeds.
    quantiles: np.ndarray

    @classmethod
    def fit(cls, measures: np.ndarray, weights: np.ndarray) -> Self:
        return cls(np.quantile(measures, 1 - 10**-_RARITY_LEVELS, axis=0, method="inverted_cdf", weights=weights))

    def compute_rarities(self, measures: np.ndarray) -> np.ndarray:
        """Return -log10 of the tail probability of each row's rarest measure."""
        levels = [np.searchsorted(*pair) for pair in zip(self.quantiles.T, measures.T, strict=True)]
        return _RARITY_STEP * np.max(levels, axis=0)
