"""The features and labels of a set of objects, as arrays."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy import sparse

from osmq.learn.matrices import build_indicator_matrix

CATEGORY_SEPARATOR = "\x1f"
# An endpoint code is the number of the object's endpoints that are shared, plus 3 if an endpoint of a line is shared.
PAIR_COLUMNS = (
    *("object_index", "neighbor_key", "roles", "distances_dm"),
    *("shared_node_counts", "endpoint_codes", "turn_angles"),
)


class Role(IntEnum):
    """How a neighbor relates to an object. Saved models depend on the values."""

    PEER = 1  # One of the nearest objects in the same layer.
    CONNECTED = 2
    ENCLOSING = 3
    NEARBY_LINE = 4
    NEAREST_ROAD = 5
    POINT = 6


def rank_within_groups(groups: np.ndarray) -> np.ndarray:
    """Return each element's index in its run of equal `groups`, which are not negative."""
    indices = np.arange(len(groups))
    return indices - np.maximum.accumulate(np.where(np.diff(groups, prepend=-1) != 0, indices, 0))


def flatten_lists(lists: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the row index and the value of each element in `lists`, a column of integer arrays or None."""
    arrays = pa.array(lists, pa.list_(pa.int64()))
    return arrays.value_parent_indices().to_numpy(), arrays.flatten().to_numpy()


def get_key_prefix(category: str) -> str:
    """Return "shop=" for "shop=bakery"."""
    return category[: category.find("=") + 1]


class CategorySets:
    """A dictionary-encoded column of labels. Each label is one or more categories, joined by CATEGORY_SEPARATOR."""

    def __init__(self, labels: np.ndarray) -> None:
        encoded = pa.array(labels, pa.string()).dictionary_encode()
        self.codes = encoded.indices.to_numpy()
        self.unique_sets = [set(label.split(CATEGORY_SEPARATOR)) for label in encoded.dictionary.to_pylist()]

    @cached_property
    def categories(self) -> list[str]:
        """All categories, by descending frequency."""
        counts: Counter[str] = Counter()
        for categories, row_count in zip(self.unique_sets, np.bincount(self.codes).tolist(), strict=True):
            counts.update(dict.fromkeys(categories, row_count))
        return sorted(counts, key=lambda category: (-counts[category], category))

    def find_rarest_categories(self) -> np.ndarray:
        """Return the index in `categories` of each row's least frequent category."""
        ranks = {category: rank for rank, category in enumerate(self.categories)}
        return np.array([max(map(ranks.__getitem__, categories)) for categories in self.unique_sets], int)[self.codes]

    def match_predictions(self, predictions: np.ndarray) -> np.ndarray:
        """Return whether each category in the matrix `predictions` is in the label of its row."""
        rows = zip(self.codes, predictions.tolist(), strict=True)
        is_correct = [category in self.unique_sets[code] for code, row in rows for category in row]
        return np.array(is_correct, bool).reshape(predictions.shape)

    def to_indicator_matrix(self, names: Sequence[str] | np.ndarray) -> sparse.csr_array:
        """Return a matrix with one column per name. A name such as "shop=" matches every category of that key."""
        column_indices = {name: index for index, name in enumerate(names)}
        entries = [
            (row, column_indices[name])
            for row, categories in enumerate(self.unique_sets)
            for category in categories
            for name in (category, get_key_prefix(category))
            if name in column_indices
        ]
        rows, columns = np.array(entries, int).reshape(-1, 2).T
        return build_indicator_matrix(rows, columns, (len(self.unique_sets), len(names)))[self.codes]


@dataclass
class Examples:
    """`pairs` has one row per object and neighbor, sorted by `object_index`. `neighbor_index` is in `neighbors`."""

    objects: dict[str, np.ndarray]
    pairs: dict[str, np.ndarray]
    neighbors: dict[str, np.ndarray]

    def __len__(self) -> int:
        return len(self.objects["dimension"])

    @classmethod
    def concatenate(cls, batches: Sequence[Examples]) -> Examples:
        objects, pairs, neighbors = (
            {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
            for tables in zip(*((batch.objects, batch.pairs, batch.neighbors) for batch in batches), strict=True)
        )
        sizes = np.array([(len(batch), len(batch.neighbors["label"])) for batch in batches])
        offsets = np.repeat(np.cumsum(sizes, axis=0) - sizes, [len(batch.pairs["roles"]) for batch in batches], axis=0)
        pairs["object_index"] += offsets[:, 0]
        pairs["neighbor_index"] += offsets[:, 1]
        return cls(objects, pairs, neighbors)

    def mask_secondary_tags(self, is_masked: np.ndarray | bool = True) -> Examples:
        secondary_tags = np.where(is_masked, np.array(None), self.objects["secondary_tags"])
        return replace(self, objects=self.objects | {"secondary_tags": secondary_tags})

    def select_rows(self, rows: np.ndarray) -> Examples:
        pair_counts = np.bincount(self.pairs["object_index"], minlength=len(self))
        object_indices = np.repeat(np.arange(len(rows)), pair_counts[rows])
        offsets = np.cumsum(pair_counts)[rows] - np.cumsum(pair_counts[rows])
        pair_indices = np.arange(len(object_indices)) + offsets[object_indices]
        pairs = {name: column[pair_indices] for name, column in self.pairs.items()} | {"object_index": object_indices}
        return Examples({name: column[rows] for name, column in self.objects.items()}, pairs, self.neighbors)
