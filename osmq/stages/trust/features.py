"""Extracts each road's edits and tag values from its versions, through splits and merges, and the paper's scores."""

from datetime import datetime
from functools import partial

import numpy as np
lazy from scipy.sparse import csgraph, csr_array

from osmq.db import Columns, Database, Keys, batches
from osmq.db.tables import trust as tables
from osmq.db.tables.history import history

WAY_BATCH_SIZE = 20_000

# A way is read once per partition that has one of its contributors, so more partitions cost more.
_MAX_CONTRIBUTOR_PARTITIONS = 2
_EXTRACTION_INPUTS = {"map", "history", "code"}
_EXTRACTED_TABLES = tables.road_edits, tables.road_values


def materialize_inputs(db: Database, changed_inputs: set[str]) -> None:
    if changed_inputs & _EXTRACTION_INPUTS:
        way_batches = batches.split_keys(_read_highway_ids(db), WAY_BATCH_SIZE)
        _extract_lineage(db, None, min(len(way_batches), _MAX_CONTRIBUTOR_PARTITIONS))


def compute_features(db: Database, changed_inputs: set[str]) -> None:
    if changed_inputs & _EXTRACTION_INPUTS:
        _extract_edits(db, None, _split_by_lineage(_read_highway_ids(db), db.read_columns(tables.way_lineage)))
    if changed_inputs & {*_EXTRACTION_INPUTS, "settings"}:
        db.execute_script("trust/store_scores")


def update_features(db: Database, edited_way_ids: list[int]) -> None:
    """Recompute the features of `edited_way_ids`, and the edits of all ways that share their lineage."""
    way_ids = db.read_columns("osmq_internal.find_related_ways", arguments=[edited_way_ids])["way_id"]
    _extract_lineage(db, way_ids, partition_count=1)
    _extract_edits(db, way_ids, _split_by_lineage(way_ids, db.read_columns(tables.way_lineage, way_ids)))
    db.execute_script("trust/update_scores", way_ids=edited_way_ids)


def get_history_end(db: Database) -> datetime | None:
    """Return the time up to which the history is complete, or None for a snapshot."""
    row = db.fetch_row(history)
    return row["complete_until"] if row else None


def read_tag_features(db: Database, as_of: datetime, way_ids: Keys = None) -> Columns:
    """Read a row for each tracked tag of each road, sorted by way_id. `as_of` is the date of the map."""
    return add_class_suspicions(db, db.read_columns("osmq_internal.compute_risk_features", way_ids, arguments=[as_of]))


def read_tag_examples(db: Database, as_of: datetime, until: datetime) -> Columns:
    """Read the features at an earlier time, with the labels `corrected` and `corrected_by` as of `until`."""
    tags = db.read_columns("osmq_internal.compute_risk_examples", arguments=[as_of, until])
    # The road-type stage scores only the current map.
    return tags | {"class_suspicion": np.zeros(len(tags["way_id"]))}


def add_class_suspicions(db: Database, tags: Columns) -> Columns:
    """Return `tags` with the road-type stage's suspicion in `db` on the rows of highway=*, and else 0."""
    roads = db.read_columns("osmq_internal.class_suspicions", np.unique(tags["way_id"]))
    is_scored = np.isin(tags["way_id"], roads["way_id"]) & (tags["key"] == "highway")
    suspicions = np.zeros(len(is_scored))
    suspicions[is_scored] = roads["class_suspicion"][np.searchsorted(roads["way_id"], tags["way_id"][is_scored])]
    return tags | {"class_suspicion": suspicions}


def _read_highway_ids(db: Database) -> np.ndarray:
    return db.read_columns("osmq_internal.all_time_highways")["way_id"]


def _extract_lineage(db: Database, way_ids: Keys, partition_count: int) -> None:
    """Replace the lineage of `way_ids`, or of all highways. Only the latter is committed, and can use workers."""
    db.delete_rows(tables.way_lineage, way_ids)
    if get_history_end(db):
        process_batch = partial(_find_lineage, way_ids, partition_count)
        title, partitions = "trust: finding splits and merges", range(partition_count)
        batches.run_batches(db, title, process_batch, partitions, [tables.way_lineage], in_process=way_ids is not None)
        db.analyze_table(tables.way_lineage, way_ids)


def _find_lineage(
    way_ids: Keys, partition_count: int, db: Database, writer: batches.StagingWriter, partition: int
) -> None:
    """Both sides of a split or merge are by one contributor, so the contributors can be partitioned."""
    if way_ids is None:
        arguments = [partition, partition_count]
        way_ids = db.read_columns("osmq_internal.list_partition_highways", arguments=arguments)["way_id"]
    db.execute_script("trust/pair_versions", way_ids=way_ids)
    db.execute_script("trust/find_lineage", partition=partition, partition_count=partition_count)
    writer.insert_from(tables.way_lineage, "pg_temp.lineage")
    db.execute_script("trust/drop_temporary_tables")


def _split_by_lineage(way_ids: np.ndarray, lineage: Columns) -> list[np.ndarray]:
    """Split `way_ids` into batches of whole connected components. Round robin spreads the old ways' many versions."""
    way_batches = batches.split_keys(way_ids, WAY_BATCH_SIZE)
    if len(way_batches) < 2 or not len(lineage["source_way_id"]):
        return way_batches
    edges = tuple(
        np.searchsorted(way_ids, lineage[name]).astype(np.int32) for name in ("source_way_id", "target_way_id")
    )
    graph = csr_array((np.ones(len(edges[0])), edges), shape=(len(way_ids),) * 2)
    _, components = csgraph.connected_components(graph, directed=False)
    return [way_ids[components % len(way_batches) == index] for index in range(len(way_batches))]


def _extract_edits(db: Database, way_ids: Keys, way_batches: list[np.ndarray]) -> None:
    for table in _EXTRACTED_TABLES:
        db.delete_rows(table, way_ids)
    title = "trust: extracting edits"
    batches.run_batches(db, title, _extract_batch_edits, way_batches, _EXTRACTED_TABLES, in_process=way_ids is not None)


def _extract_batch_edits(db: Database, writer: batches.StagingWriter, way_ids: np.ndarray) -> None:
    for script in ("pair_versions", "find_parents", "find_moves", "classify_edits"):
        db.execute_script(f"trust/{script}", way_ids=way_ids)
    writer.insert_from(tables.road_edits, "pg_temp.extracted_edits")
    # Only the risks and the reputations read the values, and a snapshot has neither.
    if get_history_end(db):
        writer.insert_from(tables.road_values, "pg_temp.extracted_values")
    db.execute_script("trust/drop_temporary_tables")
