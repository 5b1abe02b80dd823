"""Applies one change file to the loaded map, in the caller's transaction."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from osmq.db import Database
from osmq.db.tables.history import history
from osmq.db.tables.map import loaded_map
from osmq.errors import OsmqError
from osmq.ingest.changes.selection import mark_new_versions, read_node_positions, select_regional_versions
from osmq.ingest.osm.file import OsmFile
from osmq.ingest.osm.geometry import NodePositions, build_way_geometry
from osmq.ingest.osm.history import HistoryRowBuilder, anonymize_erased_contributors
from osmq.ingest.osm.opl import Batch
from osmq.ingest.osm.rows import MapRowBuilder
from osmq.ingest.osm.source import read_change_file, select_current_versions
from osmq.ingest.osm.writers import stage_rows

_EDITOR_GENERATOR = re.compile(r"(JOSM|iD|Rapid|Vespucci|Go Map|Merkaartor|Level0|OsmAnd|Potlatch)\b", re.IGNORECASE)


def apply_change_file(db: Database, path: Path, server_timestamp: datetime | None = None) -> Counter[str]:
    """Return the object counts "applied", "known" and "outside". A replication diff has a `server_timestamp`."""
    if not (map_row := db.fetch_row(loaded_map)):
        raise OsmqError("changes need a map to apply to. Load an extract first: osmq run REGION.osm.pbf")
    file = OsmFile(path)
    all_batches = read_change_file(file)
    regional_batches = select_regional_versions(db, all_batches)
    new_batches, known_batches = [], []
    for batch in regional_batches:
        is_new = mark_new_versions(db, batch)
        new_batches += [batch.filter_rows(is_new)] if is_new.any() else []
        known_batches += [] if is_new.all() else [batch.filter_rows(~is_new)]
    if not server_timestamp and (evidence := _find_local_edit(db, file, all_batches, known_batches)):
        raise OsmqError(
            f"{path.name} holds an editor's changes that are not uploaded ({evidence}), so nothing was applied. "
            "Upload them and run `osmq update`, or save them as .osm and load that together with the extract."
        )
    edit_times = filter(None, (pc.max(batch.objects["edited_at"]).as_py() for batch in new_batches))
    # A deletion in an extract's diff never has a uid, and a single anonymous edit does not end the history.
    edits = [batch.objects.filter(batch.objects["visible"]) for batch in all_batches]
    has_uids = not any(map(len, edits)) or any(table["uid"].null_count < len(table) for table in edits)
    data_date = server_timestamp or max(edit_times, default=None)
    if new_batches:
        undated_at = max(filter(None, (data_date, map_row["data_date"])), default=datetime.now(UTC))
        _apply_batches(db, new_batches, undated_at, has_area=map_row["chosen_area"] is not None)
    db.execute_script("ingest/changes_advance_dates", data_date=data_date, has_uids=has_uids)
    total_count, regional_count, new_count = map(_count_objects, (all_batches, regional_batches, new_batches))
    return Counter(applied=new_count, known=regional_count - new_count, outside=total_count - regional_count)


def _count_objects(batches: Iterable[Batch]) -> int:
    return sum(len(np.unique(batch.ids)) for batch in batches)


def _find_local_edit(
    db: Database, file: OsmFile, all_batches: Sequence[Batch], known_batches: Sequence[Batch]
) -> str | None:
    """Return the evidence that an editor saved `file`, or None. Its edits keep the versions that they are based on."""
    for batch in all_batches:
        if batch.ids[0] < 0:
            return f"{batch.osm_type} {batch.ids[0]} has a placeholder id"
    if _EDITOR_GENERATOR.match(file.generator):
        return f"it was saved by {file.generator}"
    if not known_batches:
        return None
    with db.transaction() as savepoint:
        savepoint.force_rollback = True
        _stage_batches(db, known_batches, None)
        rows = db.execute_script("ingest/changes_find_local_edit")
    return f"{rows[0]['osm_type']} {rows[0]['osm_id']} is changed without a new version" if rows else None


def _apply_batches(db: Database, batches: Sequence[Batch], undated_at: datetime, has_area: bool) -> None:
    """Apply and log `batches`. An edit without a timestamp of its own is logged at `undated_at`."""
    history_builder = HistoryRowBuilder() if db.fetch_row(history) else None
    _stage_batches(db, batches, history_builder)
    db.execute_script("ingest/changes_find_affected_objects")
    db.execute_script("ingest/edit_log_capture_diff")
    if history_builder:
        db.execute_script("ingest/changes_extend_history")
    _replace_affected_objects(db)
    db.execute_script("ingest/edit_log_append", undated_at=undated_at, old_coverage=None)
    # A history keeps every object that was ever in the area, as a load of its file does.
    if has_area and not history_builder and db.execute_script("ingest/changes_stage_objects_outside_area"):
        db.execute_script("ingest/changes_find_affected_objects")
        _replace_affected_objects(db)


def _stage_batches(db: Database, batches: Sequence[Batch], history_builder: HistoryRowBuilder | None) -> None:
    """Fill pg_temp.changed_objects and the staging tables. The ways get their geometry later, from the stored nodes."""
    db.execute_script("ingest/osm_create_staging_tables")
    with closing(NodePositions()) as positions:
        builder = MapRowBuilder(positions)
        for batch in anonymize_erased_contributors(db, iter(batches)):
            db.copy_rows("pg_temp.changed_objects", _summarize_objects(batch))
            history_rows = history_builder.build_rows(batch) if history_builder else ()
            for table, columns in chain(builder.build_rows(select_current_versions(batch)), history_rows):
                stage_rows(db, table, columns)


def _summarize_objects(batch: Batch) -> dict[str, Any]:
    ids, first_indices = np.unique(batch.ids, return_index=True)
    last_versions = batch.objects.take(np.append(first_indices[1:], len(batch.ids)) - 1)
    return {
        "osm_type": [batch.osm_type] * len(ids),
        "osm_id": ids,
        "version": last_versions["version"],
        "first_edited_at": batch.objects["edited_at"].take(first_indices),
        "is_deleted": pc.invert(last_versions["visible"]),
    } | {name: last_versions[name] for name in ("edited_at", "uid", "changeset_id")}


def _replace_affected_objects(db: Database) -> None:
    db.execute_script("ingest/changes_replace_objects")
    stored_ways = db.read_columns("pg_temp.affected_ways")
    if len(stored_ways["way_id"]):
        node_lists = pa.array(stored_ways["node_ids"], pa.list_(pa.int64()))
        nodes = read_node_positions(db, node_lists.flatten().to_numpy())
        with closing(NodePositions()) as positions:
            positions.add(pa.table({"id": nodes.pop("node_id"), **nodes}))
            ways = pa.table({"node_ids": node_lists, "tags": stored_ways["tags"]})
            lines, areas, issues = build_way_geometry(ways, positions)
        geometries = {"issue": issues, "line": shapely.to_wkb(lines), "area": shapely.to_wkb(areas)}
        db.copy_rows("pg_temp.way_geometries", {"way_id": stored_ways["way_id"], **geometries})
    db.execute_script("ingest/changes_record_edits")
