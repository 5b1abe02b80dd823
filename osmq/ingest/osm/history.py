"""Converts the versions that are not current to rows of the history tables."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Table, delete, insert

from osmq.db import Database
from osmq.db.tables import history as tables
from osmq.db.tables.state import revisions
from osmq.ingest.osm import opl
from osmq.ingest.osm.opl import NODE, RELATION, WAY, Batch
from osmq.ingest.osm.rows import TableRows, find_last_edit_time
from osmq.ingest.osm.source import mark_current_versions
from osmq.progress import log_message

HISTORY_TABLES: dict[str, Table] = {
    NODE: tables.node_history,
    WAY: tables.way_history,
    RELATION: tables.relation_history,
}

_MAX_TIMESTAMP = 2**33  # Seconds since 1970; libosmium's timestamps have 32 bits.
_MEMBER_PREFIX_LENGTH = 300  # Characters searched for a relation's first way.


class HistoryRowBuilder:
    def __init__(self) -> None:
        self.last_edited_at: datetime | None = None
        self.has_uids = False
        self.version_count = 0
        self.object_with_gap_count = 0

    def build_rows(self, versions: Batch) -> Iterator[TableRows]:
        """`versions` has all versions of its objects, sorted. Versions without a timestamp are skipped."""
        objects = versions.objects
        self.last_edited_at = find_last_edit_time(objects, self.last_edited_at)
        self.has_uids |= objects["uid"].null_count < len(objects)
        self.object_with_gap_count += _count_objects_with_gaps(versions)
        is_stored = ~mark_current_versions(versions) & objects["edited_at"].is_valid().to_numpy()
        if is_stored.any():
            past_versions = objects.append_column("replaced_at", _compute_replacement_times(versions)).filter(is_stored)
            self.version_count += len(past_versions)
            yield HISTORY_TABLES[versions.osm_type], _build_columns(versions.osm_type, past_versions)


def _build_columns(osm_type: str, versions: pa.Table) -> dict[str, Any]:
    is_visible = versions["visible"].combine_chunks()

    def mask_deletions(values: pa.ChunkedArray) -> pa.ChunkedArray:
        return pc.if_else(is_visible, values, None)

    has_tags = is_visible
    if osm_type == NODE:
        has_tags = pc.and_(is_visible, pc.not_equal(versions["tags"], "").combine_chunks())
    tags = opl.convert_tags_to_json(versions["tags"].filter(has_tags))
    columns = {f"{osm_type}_id": versions["id"], "version": versions["version"].fill_null(0)}
    columns |= {name: versions[name] for name in ("edited_at", "replaced_at", "uid")}
    columns["tags"] = pc.replace_with_mask(pa.nulls(len(versions), tags.type), has_tags, tags)
    if osm_type == NODE:
        return columns | {name: mask_deletions(versions[name]) for name in ("lon_e7", "lat_e7")}
    if osm_type == WAY:
        return columns | {"node_ids": mask_deletions(versions["node_ids"].fill_null([]))}
    first_members = pc.utf8_slice_codeunits(versions["members"], 0, _MEMBER_PREFIX_LENGTH)
    first_way_ids = pc.struct_field(pc.extract_regex(first_members, r"(?:^|,)w(?P<id>-?\d+)@"), "id")
    return columns | {"first_way_id": mask_deletions(first_way_ids.cast(pa.int64()))}


def _compute_replacement_times(versions: Batch) -> pa.Array:
    """Return for each version the minimum timestamp of the later ones. Old timestamps are not always monotonic."""
    times = versions.objects["edited_at"]
    is_last = np.append(np.diff(versions.ids) != 0, True)
    next_times = np.where(is_last, _MAX_TIMESTAMP, np.roll(times.cast(pa.int64()).fill_null(0).to_numpy(), -1))
    # An increasing offset per object confines the cumulative minimum to that object.
    offsets = (np.cumsum(is_last) - is_last) * 2 * _MAX_TIMESTAMP
    minimum_times = np.minimum.accumulate((next_times + offsets)[::-1])[::-1] - offsets
    return pa.array(minimum_times, mask=is_last).cast(times.type)


def _count_objects_with_gaps(versions: Batch) -> int:
    ids, numbers = versions.ids, versions.objects["version"].fill_null(0).to_numpy()
    previous_numbers = np.where(np.append(False, np.diff(ids) == 0), np.roll(numbers, 1), 0)
    return len(np.unique(ids[numbers > previous_numbers + 1]))


def anonymize_erased_contributors(db: Database, batches: Iterator[Batch]) -> Iterator[Batch]:
    erased_uids = pa.array([row["uid"] for row in db.fetch_rows(tables.erased_contributors)], pa.int32())

    def anonymize_batch(batch: Batch) -> Batch:
        uids = pc.if_else(pc.is_in(batch.objects["uid"], erased_uids), None, batch.objects["uid"])
        return Batch(batch.osm_type, batch.objects.set_column(batch.objects.column_names.index("uid"), "uid", uids))

    return map(anonymize_batch, batches) if len(erased_uids) else batches


def record_history(db: Database, builder: HistoryRowBuilder | None, data_date: datetime | None) -> None:
    """Store the summary of the history that `builder` built. Without a history, delete that of the previous map."""
    had_history = db.execute(delete(tables.history).returning(tables.history.c.only_row))
    if builder and builder.last_edited_at and data_date:
        summary = {
            "complete_until": max(data_date, builder.last_edited_at),
            "has_uids": builder.has_uids,
            "past_versions": builder.version_count,
            "objects_with_gaps": builder.object_with_gap_count,
        }
        db.execute(insert(tables.history).values(summary))
        db.call_function("osmq_internal.mark_changed", "history")
    elif had_history:
        db.execute(delete(revisions).filter_by(input="history"))
        log_message("The new map has no edit history, so the stored one is deleted. Its file restores it.")
