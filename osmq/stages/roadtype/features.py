"""Fills the tables behind osmq.road_features, for the whole map or for the roads near some edits."""

from collections.abc import Sequence

import numpy as np

from osmq.db import Columns, Database, Keys, Row, batches
from osmq.db.key_batches import KeyBatches
from osmq.db.tables import roadtype as tables
from osmq.stages.roadtype.classes import CLASSES, IS_LINK, RANKS
from osmq.stages.roadtype.dataset import read_graph
from osmq.stages.roadtype.graph import RoadGraph
from osmq.stages.roadtype.neighborhood_features import iter_neighborhood_features
from osmq.stages.roadtype.neighbors import RoadNeighbors
from osmq.stages.roadtype.tiles import iter_tiles

DESCRIPTION_BATCH_SIZE = 3_000
# Each batch of junctions scans all roads.
_MAX_JUNCTION_BATCH_COUNT = 4
_DESCRIBE_ROADS = "osmq_internal.describe_roads"
_FIND_JUNCTIONS = "osmq_internal.find_junctions"
_FEATURE_TABLES = (
    *(tables.road_junctions, tables.road_streets, tables.road_descriptions),
    *(tables.road_network, tables.road_neighborhoods),
)


def materialize_inputs(db: Database, changed_inputs: set[str]) -> None:
    """Do nothing: workers read only the map, and receive the features to score in their batches."""


def compute_features(db: Database, changed_inputs: set[str]) -> None:
    if "map" not in changed_inputs:
        return
    db.replace_rows(tables.road_classes, {"highway": list(CLASSES), "rank": RANKS, "is_link": IS_LINK})
    id_batches = KeyBatches(db, "osmq_internal.road_batch_order", DESCRIPTION_BATCH_SIZE)
    batch_count = min(len(id_batches), _MAX_JUNCTION_BATCH_COUNT)
    arguments: list[list] = [[None, index, batch_count] for index in range(batch_count)]
    batches.materialize_function(db, "roadtype: finding junctions", tables.road_junctions, _FIND_JUNCTIONS, arguments)
    db.materialize_view(tables.road_streets, "osmq_internal.road_streets")
    batches.materialize_function(
        db, "roadtype: describing roads", tables.road_descriptions, _DESCRIBE_ROADS, id_batches
    )
    db.delete_rows(tables.road_network)
    for way_ids, context_ids in iter_tiles(db):
        roads = db.read_columns("osmq_internal.road_costs", context_ids)
        graph = read_graph(db, roads, context_ids)
        features = _compute_local_graph_features(graph, roads["way_id"])
        features |= graph.compute_global_features(roads["oneway"], roads["cost_per_meter"])
        mask = slice(None) if way_ids is None else np.isin(roads["way_id"], way_ids)
        db.copy_rows(tables.road_network, {name: column[mask] for name, column in features.items()})
    db.analyze_table(tables.road_network)
    db.delete_rows(tables.road_neighborhoods)
    # These features include the graph features of roads in the adjacent tiles.
    for way_ids, context_ids in iter_tiles(db):
        graph = read_graph(db, db.read_columns("osmq_internal.road_costs", context_ids), context_ids)
        _write_neighborhood_features(db, graph, way_ids, context_ids)
    db.analyze_table(tables.road_neighborhoods)


def update_features(db: Database, scope: Row) -> None:
    """Update the features of the roads in `scope`, the result of the script find_edited_roads."""
    edited_ids, context_ids = scope["edited_ids"], scope["context_ids"]
    for table in _FEATURE_TABLES:
        db.delete_rows(table, scope["deleted_ids"])
    if edited_ids:
        db.execute_script("roadtype/update_junctions_and_streets", **scope)
        db.delete_rows(tables.road_descriptions, edited_ids)
        db.insert_from(tables.road_descriptions, _DESCRIBE_ROADS, [edited_ids])
        roads = db.read_columns("osmq_internal.road_costs", context_ids)
        graph = read_graph(db, roads, context_ids)
        _update_graph_features(db, graph, roads["way_id"], edited_ids)
        db.delete_rows(tables.road_neighborhoods, edited_ids)
        _write_neighborhood_features(db, graph, edited_ids, context_ids)


def _compute_local_graph_features(graph: RoadGraph, way_ids: np.ndarray) -> Columns:
    continuations = np.fromiter((way_ids[indices] for indices in graph.list_continuations()), object, len(way_ids))
    return {"way_id": way_ids, "continues_way_ids": continuations, **graph.compute_end_features()}


def _update_graph_features(db: Database, graph: RoadGraph, context_ids: np.ndarray, edited_ids: Sequence[int]) -> None:
    """Keep the stored global features. A new way copies them from a road that it continues, as after a split.

    A new way that continues no road has NULL until the next full refresh.
    """
    is_edited = np.isin(context_ids, edited_ids)
    features = {name: column[is_edited] for name, column in _compute_local_graph_features(graph, context_ids).items()}
    stored = db.read_columns(tables.road_network, context_ids)
    stored_indices = {way_id: index for index, way_id in enumerate(stored["way_id"].tolist())}
    indices = [
        next((stored_indices[source_id] for source_id in (way_id, *continued_ids) if source_id in stored_indices), -1)
        for way_id, continued_ids in zip(features["way_id"], features["continues_way_ids"], strict=True)
    ]
    global_features = {name: np.append(stored[name], np.nan)[indices] for name in stored.keys() - features.keys()}
    db.replace_rows(tables.road_network, features | global_features, edited_ids)


def _write_neighborhood_features(db: Database, graph: RoadGraph, way_ids: Keys, context_ids: Keys) -> None:
    neighbors = RoadNeighbors(db.read_columns("osmq_internal.road_labels", context_ids), graph)
    inputs = db.read_columns("osmq_internal.road_neighborhood_inputs", context_ids)
    indices = np.arange(graph.road_count) if way_ids is None else np.searchsorted(neighbors.way_ids, way_ids)
    for features in iter_neighborhood_features(neighbors, inputs, indices):
        db.copy_rows(tables.road_neighborhoods, features)
