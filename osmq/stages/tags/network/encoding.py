"""Encodes examples as the network's inputs."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from osmq.stages.tags.network.examples import (
    CategorySets,
    Examples,
    Role,
    flatten_lists,
    get_key_prefix,
    rank_within_groups,
)
from osmq.stages.tags.network.layers import NetworkInputs

_MAX_VOCABULARY_SIZE = 20_000
# A token's bits above 32 hold its namespace.
_NAME_NAMESPACE = 0 << 32
_SECONDARY_TAG_NAMESPACE = 1 << 32
_NEIGHBOR_NAMESPACE = 2 << 32


@dataclass
class Encoder:
    """`classes` holds the output categories, then the other classes of neighbors. `vocabulary` holds sorted tokens."""

    classes: np.ndarray
    vocabulary: np.ndarray

    @classmethod
    def fit(cls, examples: Examples, categories: list[str]) -> Self:
        uncategorized_classes = set(examples.neighbors["label"][~examples.neighbors["has_category"]])
        classes = np.array([*categories, *sorted(set(map(get_key_prefix, categories)) | uncategorized_classes)])
        tokens, counts = np.unique_counts(_extract_tokens(examples, _encode_neighbor_classes(examples, classes))[1])
        most_frequent = np.argsort(-counts, kind="stable")[:_MAX_VOCABULARY_SIZE]
        return cls(classes, np.sort(tokens[most_frequent[counts[most_frequent] > 1]]))

    def transform(self, examples: Examples) -> NetworkInputs:
        neighbor_classes = _encode_neighbor_classes(examples, self.classes)
        rows, tokens, weights = _extract_tokens(examples, neighbor_classes)
        columns = np.searchsorted(self.vocabulary, tokens)
        is_known = np.append(self.vocabulary, -1)[columns] == tokens
        shape = len(examples), len(self.vocabulary)
        token_weights = sparse.csr_array((weights[is_known], (rows[is_known], columns[is_known])), shape).sqrt()
        geometry, pair_features = _encode_geometry(examples.objects), _encode_pairs(examples)
        return NetworkInputs(geometry, token_weights, examples.pairs["object_index"], pair_features, neighbor_classes)


def _encode_piecewise_linear(values: np.ndarray, minimum: float, maximum: float, bin_count: int) -> np.ndarray:
    """Return one column per bin, which rises from 0 to 1 within the bin, so that one layer can fit any curve."""
    position = ((values - minimum) * (bin_count / (maximum - minimum))).astype(np.float32)
    return np.clip(position[:, None] - np.arange(bin_count, dtype=np.float32), 0, 1)


def _encode_geometry(objects: dict[str, np.ndarray]) -> np.ndarray:
    is_line, is_area = objects["dimension"] == 1, objects["dimension"] == 2
    area, length, point_count = objects["area_m2"], objects["length_m"] + 0.01, objects["points"]
    box_area, semiperimeter = np.nan_to_num(objects["box_area_m2"]), np.nan_to_num(objects["box_perimeter_m"]) / 2
    width = (semiperimeter - np.sqrt(np.maximum(semiperimeter**2 - 4 * box_area, 0))) / 2
    line_features = [
        _encode_piecewise_linear(np.log(length), 0, 8, 12),
        _encode_piecewise_linear(np.log(point_count), 0.7, 5, 7),
        _encode_piecewise_linear(np.log(length / point_count), 0, 5, 7),
        _encode_piecewise_linear(np.log(1.001 - np.nan_to_num(objects["span_m"] / length).clip(max=1)), -7, 0, 6),
    ]
    area_features = [
        _encode_piecewise_linear(np.log1p(area), 1, 7, 15),
        _encode_piecewise_linear(np.log1p(area), 7, 15, 6),
        _encode_piecewise_linear(np.log(point_count), 1.4, 5, 9),
        _encode_piecewise_linear(np.log1p(length / point_count), 0, 4, 6),
        _encode_piecewise_linear(np.log1p(width), 0, 4, 10),
        _encode_piecewise_linear(np.log1p((semiperimeter - width) / (width + 0.01)), 0.7, 3, 6),
        _encode_piecewise_linear(np.log(1.005 - (area / (box_area + 0.01)).clip(max=1)), -5, 0, 6),
        _encode_piecewise_linear(4 * np.pi * area / length**2, 0, 1, 8),
    ]
    flags = np.column_stack([objects["dimension"] == 0, is_line, is_area, objects["name_hash"] != 0])
    blocks = (np.hstack(line_features) - 0.5) * is_line[:, None], (np.hstack(area_features) - 0.5) * is_area[:, None]
    return np.hstack([flags, *blocks], dtype=np.float32)


def _gather_pair_values(
    examples: Examples, name: str, transform: np.ufunc = np.positive
) -> tuple[np.ndarray, np.ndarray]:
    """Return the transformed column `name` of each pair's object, and that of its neighbor."""
    return (
        transform(examples.objects[name]).take(examples.pairs["object_index"]),
        transform(examples.neighbors[name]).take(examples.pairs["neighbor_index"]),
    )


def _encode_pairs(examples: Examples) -> np.ndarray:
    """Return each pair's features of topology, distance and similarity."""
    pairs = examples.pairs
    endpoint_codes, angles = pairs["endpoint_codes"], pairs["turn_angles"]
    log_distances = np.log1p(pairs["distances_dm"].astype(np.float32) / 10)
    columns: list[np.ndarray] = [pairs["roles"] == role for role in Role]
    columns += [log_distances / 2, np.exp(-log_distances) * (pairs["distances_dm"] > 0)]
    columns += [np.log1p(_rank_within_roles(examples)) / 2, np.log1p(pairs["shared_node_counts"])]
    columns += [endpoint_codes % 3 == 1, endpoint_codes % 3 == 2, endpoint_codes >= 3]
    columns += [angles >= 0, (angles >= 0) / (1 + np.abs(angles) / np.float32(15))]
    for name in ("area_m2", "length_m", "points"):
        size, neighbor_size = _gather_pair_values(examples, name, np.log1p)
        difference = np.abs(size - neighbor_size).astype(np.float32)
        columns += [(neighbor_size - size) / 3, np.exp(-2 * difference), np.exp(-15 * difference.clip(max=1))]
    name_hash, neighbor_hash = _gather_pair_values(examples, "name_hash")
    are_named = (name_hash != 0) & (neighbor_hash != 0)
    columns += [are_named & (name_hash == neighbor_hash), are_named & (name_hash != neighbor_hash), neighbor_hash != 0]
    dimension, neighbor_dimension = _gather_pair_values(examples, "dimension")
    columns += [dimension == neighbor_dimension, neighbor_dimension == 1, neighbor_dimension == 2]
    bearing_difference = np.subtract(*_gather_pair_values(examples, "bearing", np.radians))
    columns += [np.nan_to_num(np.cos(2 * bearing_difference)), np.nan_to_num(np.cos(bearing_difference))]
    return np.array(columns, np.float32).T


def _encode_topology(examples: Examples) -> tuple[np.ndarray, np.ndarray]:
    """Return each pair's topology code, and a weight that decreases with distance."""
    pairs, roles = examples.pairs, examples.pairs["roles"]
    name_hash, neighbor_hash = _gather_pair_values(examples, "name_hash")
    length, neighbor_length = _gather_pair_values(examples, "length_m")
    is_straight = (pairs["turn_angles"] >= 0) & (pairs["turn_angles"] < 30)
    subtypes = np.select(
        [(name_hash != 0) & (name_hash == neighbor_hash), roles == Role.CONNECTED, roles == Role.ENCLOSING],
        [3, is_straight, np.digitize(neighbor_length / (1 + length), [3, 12])],
    )
    dimensions = examples.objects["dimension"][pairs["object_index"]]
    codes = ((roles * 6 + pairs["endpoint_codes"]) * 3 + dimensions) * 4 + subtypes
    weights = [0.5 / (1 + _rank_within_roles(examples)), 30 / (30 + pairs["distances_dm"])]
    return codes, np.select([roles == Role.PEER, roles == Role.NEARBY_LINE], weights, 1)


def _rank_within_roles(examples: Examples) -> np.ndarray:
    """Return each pair's index among the consecutive pairs with the same object and role."""
    return rank_within_groups(examples.pairs["object_index"] * len(Role) + examples.pairs["roles"])


def _encode_neighbor_classes(examples: Examples, classes: np.ndarray) -> sparse.csr_array:
    return CategorySets(examples.neighbors["label"]).to_indicator_matrix(classes)[examples.pairs["neighbor_index"]]


def _extract_tokens(examples: Examples, neighbor_classes: sparse.csr_array) -> tuple[np.ndarray, ...]:
    """Return the row index, value and weight of each token."""
    blocks = []
    for namespace, name in ((_NAME_NAMESPACE, "name_ngrams"), (_SECONDARY_TAG_NAMESPACE, "secondary_tags")):
        rows, hashes = flatten_lists(examples.objects[name])
        # The total weight per object is bounded, so that a long name does not dominate.
        blocks.append((rows, namespace + (hashes & 0xFFFFFFFF), np.minimum(8 / np.bincount(rows)[rows], 1)))
    pair_indices, class_indices = neighbor_classes.tocoo().coords
    codes, pair_weights = _encode_topology(examples)
    neighbor_tokens = _NEIGHBOR_NAMESPACE + (codes[pair_indices].astype(np.int64) << 16) + class_indices
    blocks.append((examples.pairs["object_index"][pair_indices], neighbor_tokens, pair_weights[pair_indices] / 2))
    rows, tokens, weights = map(np.concatenate, zip(*blocks, strict=True))
    return rows, tokens, weights.astype(np.float32)
