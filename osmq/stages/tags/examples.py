"""Reads the network's examples: the features of each target, and its neighbors."""

from dataclasses import replace
from functools import partial

import numpy as np

from osmq.db import Columns, Database, batches
from osmq.stages.tags.neighbors import NeighborSearch, Shapes, compute_search_boxes
from osmq.stages.tags.network.examples import PAIR_COLUMNS, Examples, Role, flatten_lists

EXAMPLE_BATCH_SIZE = 14_000
_SEARCH_COLUMNS = ("geom", "node_ids", "lon", "lat", "inserted_nodes", "peer_keys", "peer_distances_dm")
# Below the ids of all nodes, including those that an editor has not uploaded.
_FIRST_INSERTED_NODE_ID = -(1 << 60)


def split_spatially(db: Database, keys: np.ndarray) -> list[np.ndarray]:
    """Split the sorted `keys` into batches of nearby objects, which share their surroundings."""
    if len(keys) > EXAMPLE_BATCH_SIZE:
        keys = keys[np.argsort(db.read_columns("osmq_internal.tag_object_cells", keys)["cell_id"], kind="stable")]
    return list(map(np.sort, batches.split_keys(keys, EXAMPLE_BATCH_SIZE)))


def read_examples(db: Database, keys: np.ndarray, is_building_type: bool) -> Examples:
    targets = db.read_columns("osmq_internal.compute_tag_targets", arguments=[keys, is_building_type])
    return build_examples(db, targets, is_building_type)


def read_examples_in_batches(db: Database, keys: np.ndarray, is_building_type: bool) -> Examples:
    key_batches = split_spatially(db, keys) or [keys]
    results = batches.run_batches(db, "tags: describing objects", partial(_read_batch, is_building_type), key_batches)
    examples = Examples.concatenate(results)
    return examples.select_rows(np.argsort(examples.objects["object_key"]))


def build_examples(db: Database, targets: Columns, is_building_type: bool) -> Examples:
    """Join `targets`, rows of the type tag_target, with their neighbors. Untagged neighbors are dropped.

    With `is_building_type`, lines and multipolygons are not searched, since they do not predict the type.
    """
    rows, peer_keys = flatten_lists(targets["peer_keys"])
    zeros, distances_dm = np.zeros_like(rows), flatten_lists(targets["peer_distances_dm"])[1]
    peers = rows, peer_keys, zeros + Role.PEER, distances_dm, zeros, zeros, zeros - 1
    groups = [dict(zip(PAIR_COLUMNS, peers, strict=True))]
    if len(targets["object_key"]):
        groups += _search_surroundings(db, targets, not is_building_type)
    pairs = {name: np.concatenate([group[name] for group in groups]) for name in PAIR_COLUMNS}
    neighbor_keys, key_indices = np.unique(pairs.pop("neighbor_key"), return_inverse=True)
    neighbors = db.read_columns("osmq_internal.tag_neighbor_features", neighbor_keys)
    is_tagged = np.isin(neighbor_keys, neighbors["object_key"])
    pairs["neighbor_index"] = (np.cumsum(is_tagged) - 1)[key_indices]
    order = np.argsort(pairs["object_index"], kind="stable")
    order = order[is_tagged[key_indices[order]]]
    return Examples(
        {name: column for name, column in targets.items() if name not in _SEARCH_COLUMNS},
        {name: column[order].astype(np.int32) for name, column in pairs.items()},
        neighbors,
    )


def _read_batch(is_building_type: bool, db: Database, _: batches.StagingWriter, keys: np.ndarray) -> Examples:
    return read_examples(db, keys, is_building_type)


def _search_surroundings(db: Database, targets: Columns, includes_all: bool) -> list[Columns]:
    shapes, centers = Shapes.from_columns(targets), np.column_stack([targets["lon"], targets["lat"]])
    boxes = compute_search_boxes(shapes, centers, includes_all)
    columns = db.read_columns("osmq_internal.list_tag_surroundings", arguments=[*boxes.merge_by_cell().T, includes_all])
    shapes, others = _insert_draft_nodes(shapes, Shapes.from_columns(columns), targets["inserted_nodes"])
    search = NeighborSearch(shapes, centers, boxes, others)
    return [search.find_lines(columns["is_road"]), search.find_areas(), search.find_points()]


def _insert_draft_nodes(targets: Shapes, others: Shapes, inserted_nodes: np.ndarray) -> tuple[Shapes, Shapes]:
    """Add each draft's new nodes to the ways that they lie on. They get ids that no other draft has."""
    node_ids, other_rows, new_ids = targets.node_ids.copy(), list[int](), list[int]()
    for row in np.flatnonzero(inserted_nodes):
        for way_id, draft_ids in inserted_nodes[row].items():
            indices = np.flatnonzero((targets.node_rows == row) & np.isin(targets.node_ids, draft_ids))
            node_ids[indices] = _FIRST_INSERTED_NODE_ID + (row << 32) + targets.node_ids[indices]
            for other_row in np.flatnonzero(others.keys == int(way_id) * 4 + 2).tolist():
                other_rows += [other_row] * len(indices)
                new_ids += node_ids[indices].tolist()
    others = others.add_inner_nodes(np.array(other_rows, int), np.array(new_ids, int))
    return replace(targets, node_ids=node_ids), others
