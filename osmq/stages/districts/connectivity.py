"""Finds the fragments and the dangling ends of one mode's network, ignoring directions."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, csgraph

# A component of this length is a network of its own, as on an island.
MIN_MAIN_LENGTH_M = 10_000
PUBLIC_LEVEL = 2  # Of osmq_internal.get_mode_level.


@dataclass(frozen=True)
class Vertices:
    """One value per occurrence of a node in a way. `node_indices` are indices of the distinct `node_ids`."""

    way_indices: np.ndarray
    node_indices: np.ndarray
    node_ids: np.ndarray
    is_end: np.ndarray

    @classmethod
    def from_node_lists(cls, node_id_lists: np.ndarray) -> Vertices:
        way_indices = np.repeat(np.arange(len(node_id_lists)), [len(node_ids) for node_ids in node_id_lists])
        node_ids, node_indices = np.unique(np.concatenate(node_id_lists), return_inverse=True)
        is_way_boundary = np.diff(way_indices, prepend=-1, append=-1) != 0
        is_end = is_way_boundary[:-1] | is_way_boundary[1:]
        # The other vertices affect neither components nor ends.
        mask = is_end | (np.bincount(node_indices)[node_indices] > 1)
        return cls(way_indices[mask], node_indices[mask], node_ids, is_end[mask])


def find_fragments(
    vertices: Vertices, levels: np.ndarray, lengths_m: np.ndarray, is_leaving: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the passable ways outside the main network, and of the first way of each one's component.

    The arrays have one value per way. The main network is the longest component, each that has at least
    MIN_MAIN_LENGTH_M of public ways, and each with a way that leaves the tile.
    """
    way_count, mask = len(levels), levels[vertices.way_indices] > 0
    size = way_count + len(vertices.node_ids)
    links = vertices.way_indices[mask], way_count + vertices.node_indices[mask]
    matrix = coo_array((np.ones(mask.sum(), bool), links), shape=(size, size))
    labels = csgraph.connected_components(matrix, directed=False)[1][:way_count]
    component_lengths = np.bincount(labels, np.where(levels == PUBLIC_LEVEL, lengths_m, 0))
    is_main = component_lengths >= MIN_MAIN_LENGTH_M
    is_main[component_lengths.argmax()] = True
    is_main[labels[is_leaving]] = True
    indices = np.flatnonzero((levels > 0) & ~is_main[labels] & (component_lengths[labels] > 0))
    _, first_indices, inverse = np.unique(labels[indices], return_index=True, return_inverse=True)
    return indices, indices[first_indices][inverse]


def find_dangling_ends(vertices: Vertices, levels: np.ndarray, way_mask: np.ndarray) -> np.ndarray:
    """Return the ids of the nodes at which a public way in `way_mask` ends without meeting a passable way."""
    vertex_levels = levels[vertices.way_indices]
    counts = np.bincount(vertices.node_indices[vertex_levels > 0], minlength=len(vertices.node_ids))
    is_dangling = vertices.is_end & (vertex_levels == PUBLIC_LEVEL) & (counts[vertices.node_indices] == 1)
    return vertices.node_ids[vertices.node_indices[is_dangling & way_mask[vertices.way_indices]]]
