"""Matches the traces in batches."""

from collections.abc import Collection, Iterator
from functools import partial
from itertools import groupby

import numpy as np

from osmq.db import Database, Row, batches
from osmq.db.tables import traces as tables
from osmq.stages.traces.engines import Engine, get_engine
lazy from osmq.stages.traces.match_rows import create_match_views, match_groups
lazy from osmq.stages.traces.reading import read_trace_groups

POINT_BATCH_SIZE = 100_000

# Each table with the temporary relation that has its rows after `create_match_views`.
_SOURCES = {
    tables.trace_matches: "pg_temp.measured_matches",
    tables.trace_anomaly_segments: "pg_temp.classified_segments",
    tables.trace_trips: "pg_temp.bounded_trips",
    tables.trace_edges: "pg_temp.measured_edges",
}


def match_traces(db: Database, rematched_ids: Collection[int] = ()) -> None:
    """Match the traces that have no match. The duplicates of those in `rematched_ids` are already stored."""
    if not (traces := list_traces(db, only_unmatched=True)):
        return
    trace_ids, engine = [trace["trace_id"] for trace in traces], get_engine(db)
    if new_ids := [trace_id for trace_id in trace_ids if trace_id not in rematched_ids]:
        db.execute_script("traces/store_duplicates", trace_ids=new_ids)
    with batches.run_staged_batches(
        db,
        "traces: matching",
        partial(_match_batch, engine),
        list(_split_traces(traces)),
        list(_SOURCES),
        # The user's copy of pgMapMatch may be absent on a cluster's workers.
        in_process=engine == Engine.PGMAPMATCH,
    ):
        db.execute_script("traces/merge_matches", trace_ids=trace_ids)


def list_traces(db: Database, only_unmatched: bool = False) -> list[Row]:
    """List the traces by mode and in spatial order, so that a batch needs a small part of the network."""
    return db.execute_script("traces/list_traces_by_area", only_unmatched=only_unmatched)


def _split_traces(traces: list[Row]) -> Iterator[list[Row]]:
    for _, rows in groupby(traces, lambda trace: trace["mode"]):
        mode_traces = list(rows)
        point_totals = np.cumsum([trace["points"] for trace in mode_traces])
        batch_ends = [points.stop for points in batches.split_keys(range(point_totals[-1]), POINT_BATCH_SIZE)]
        for indices in np.split(np.arange(len(mode_traces)), np.searchsorted(point_totals, batch_ends[:-1], "right")):
            if len(indices):
                yield [mode_traces[index] for index in indices]


def _match_batch(engine: Engine, db: Database, writer: batches.StagingWriter, traces: list[Row]) -> None:
    create_match_views(db, match_groups(db, read_trace_groups(db, traces), engine))
    for table, source in _SOURCES.items():
        writer.insert_from(table, source)
