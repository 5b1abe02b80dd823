"""Inserts and deletes traces."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import shapely
from sqlalchemy import select

from osmq.db import Database
from osmq.db.tables import traces as tables
from osmq.errors import OsmqError
from osmq.ingest.traces.preparation import Trace

_BATCH_POINT_COUNT = 200_000


@dataclass
class StoreResult:
    """What `store_traces` did. All counts but `duplicate_count` are of new traces."""

    mode_counts: Counter[str] = field(default_factory=Counter)
    exclusion_counts: Counter[str] = field(default_factory=Counter)
    unknown_activity_counts: Counter[str] = field(default_factory=Counter)
    slice_count: int = 0
    duplicate_count: int = 0
    undated_count: int = 0
    invalid_point_count: int = 0

    def count_trace(self, trace: Trace) -> None:
        if exclusion_reason := trace.row["set_aside"]:
            self.exclusion_counts[exclusion_reason] += 1
        else:
            self.mode_counts[trace.row["mode"]] += 1
            self.undated_count += trace.row["started_at"] is None
        if trace.unknown_activity:
            self.unknown_activity_counts[trace.unknown_activity] += 1
        self.slice_count += len(trace.slices)
        self.invalid_point_count += trace.invalid_point_count


def store_traces(db: Database, traces: Iterable[Trace], may_reclassify: bool = False) -> StoreResult:
    """Insert the new `traces`. With `may_reclassify`, also replace stored ones whose mode or exclusion differs."""
    result = StoreResult()
    batch: list[Trace] = []
    batch_point_count = 0
    written_ids: set[int] = set()
    with db.acquire_write_lock(), db.transaction():
        stored_rows = db.execute(select(*tables.traces.c["trace_id", "mode", "set_aside"]))
        classifications = {row["trace_id"]: (row["mode"], row["set_aside"]) for row in stored_rows}
        for trace in traces:
            trace_id = trace.row["trace_id"]
            is_reclassified = may_reclassify and classifications.get(trace_id) != (
                trace.row["mode"],
                trace.row["set_aside"],
            )
            if trace_id in written_ids or (trace_id in classifications and not is_reclassified):
                result.duplicate_count += 1
                continue
            written_ids.add(trace_id)
            result.count_trace(trace)
            batch.append(trace)
            batch_point_count += trace.row["points"]
            if batch_point_count > _BATCH_POINT_COUNT:
                _write_batch(db, batch)
                batch, batch_point_count = [], 0
        if batch:
            _write_batch(db, batch)
        if written_ids:
            db.call_function("osmq_internal.mark_changed", "traces")
    return result


def remove_traces(db: Database, names: Sequence[str] | None) -> int:
    """Delete the traces with these names, ids, files or directories (None: all), and return their count."""
    with db.acquire_write_lock(), db.transaction():
        statement = tables.traces.delete().returning(tables.traces.c.trace_id)
        if names is not None:
            rows_by_name = {
                name: db.execute_script("ingest/traces_find_ids", name=name, path=str(Path(name).absolute()))
                for name in names
            }
            if unknown_names := [name for name, rows in rows_by_name.items() if not rows]:
                raise OsmqError(f"there is no trace {', '.join(unknown_names)}. `osmq traces list` shows the traces.")
            trace_ids = [row["trace_id"] for rows in rows_by_name.values() for row in rows]
            statement = statement.where(tables.traces.c.trace_id.in_(trace_ids))
            db.call_function("osmq_internal.mark_usage_outdated", trace_ids)
        else:
            db.execute_script("traces/delete_all_matches")
        trace_count = len(db.execute(statement))
        if trace_count:
            db.call_function("osmq_internal.mark_changed", "traces")
    return trace_count


def _write_batch(db: Database, traces: list[Trace]) -> None:
    trace_ids = [trace.row["trace_id"] for trace in traces]
    db.call_function("osmq_internal.mark_usage_outdated", trace_ids)
    db.delete_rows(tables.traces, trace_ids)
    db.copy_rows(tables.traces, {name: [trace.row[name] for trace in traces] for name in traces[0].row})
    if slices := [trace_slice for trace in traces for trace_slice in trace.slices]:
        slice_points = [trace_slice.points for trace_slice in slices]
        columns = {
            "slice_id": [slice_id for trace in traces for slice_id in trace.slice_ids],
            "trace_id": [trace.row["trace_id"] for trace in traces for _ in trace.slices],
            "seq": [index for trace in traces for index in range(len(trace.slices))],
            "part": [trace_slice.part_index for trace_slice in slices],
            "spikes": [trace_slice.spike_count for trace_slice in slices],
            "seconds": [None if np.isnan(points[0, 2]) else points[:, 2] for points in slice_points],
            "geom": [shapely.linestrings(points[:, :2]) for points in slice_points],
        }
        db.copy_rows(tables.trace_slices, columns)
