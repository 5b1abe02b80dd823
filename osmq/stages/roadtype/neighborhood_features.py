"""Aggregates of features over each road's neighbors: the rows of osmq_data.road_neighborhoods."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from osmq.db import Columns
from osmq.db.batches import split_keys
from osmq.db.tables.roadtype import END_FEATURES, MEAN_FEATURES
from osmq.learn.matrices import build_feature_matrix
from osmq.stages.roadtype.model_inputs import divide_or_nan
from osmq.stages.roadtype.neighbors import RoadNeighbors, build_membership_matrix

_BATCH_SIZE = 50_000


def iter_neighborhood_features(neighbors: RoadNeighbors, inputs: Columns, indices: np.ndarray) -> Iterator[Columns]:
    """Yield the features of the roads at `indices`, in batches. `inputs` is osmq_internal.road_neighborhood_inputs."""
    inputs = inputs | {"log_stroke": np.log1p(inputs["stroke_m"]), "log_length": np.log1p(inputs["length_m"])}
    # Per scope, each road's values with 0 for NaN, followed by their weights. A group's row holds its weighted sums.
    terms = {}
    for scope, names in MEAN_FEATURES.items():
        values = build_feature_matrix(inputs, names)
        terms[scope] = np.hstack([np.nan_to_num(values), ~np.isnan(values)])
        if scope in neighbors.groups:
            terms[scope] = (build_membership_matrix(neighbors.groups[scope]) * inputs["length_m"]) @ terms[scope]

    for batch in split_keys(indices, _BATCH_SIZE):
        pairs = neighbors.find_neighbors(batch)
        features = {"way_id": neighbors.way_ids[batch], "spread_m": neighbors.measure_spread(batch)}
        for scope, names in MEAN_FEATURES.items():
            sums = pairs[scope] @ terms[scope] if scope in pairs else terms[scope][neighbors.groups[scope][batch]]
            means = divide_or_nan(*np.hsplit(sums, 2))
            features |= {f"{scope}_{name}": column for name, column in zip(names, means.T, strict=True)}
        for name in END_FEATURES:
            maxima = [_compute_neighbor_maxima(pairs[end], inputs[name]) for end in ("first_end", "last_end")]
            features |= {f"higher_end_{name}": np.fmax(*maxima), f"lower_end_{name}": np.minimum(*maxima)}
        traffic = inputs["regional_traffic"]
        yield features | {"traffic_above_nearby": traffic[batch] - _compute_neighbor_maxima(pairs["nearby"], traffic)}


def _compute_neighbor_maxima(pairs: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    maxima = np.full(pairs.shape[0], np.nan)
    rows, neighbors = pairs.nonzero()
    np.fmax.at(maxima, rows, values[neighbors].astype(float))
    return maxima
