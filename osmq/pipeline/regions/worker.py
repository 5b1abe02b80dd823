"""Runs one region in its own database. As a program, it reads a request from its input, and writes a result file."""

import os
import pickle
import secrets
import sys
import threading
from pathlib import Path

from sqlalchemy import select, update
from sqlalchemy.dialects.postgresql import insert

from osmq.db import Database, connect
from osmq.db.executors import use_executor
from osmq.db.tables.checks import checks
from osmq.db.tables.map import loaded_map
from osmq.db.tables.regions import region_state, sent_rows
from osmq.errors import OsmqError, format_error, is_debug_enabled
from osmq.pipeline import describe_failures, refresh_stages
from osmq.pipeline.regions.inputs import update_inputs
from osmq.pipeline.regions.transfer import OutOfSyncError, RegionRequest, RegionResult, compress_rows, receive_rows


def run_region(db: Database, request: RegionRequest) -> RegionResult:
    """Load or update the region in `db`, apply the request's reviews, refresh, and return what has changed."""
    with db.acquire_write_lock():
        db.execute(insert(region_state).values(only_row=True).on_conflict_do_nothing())
        is_in_sync = bool(request.sync_token and db.fetch_row(region_state, sync_token=request.sync_token))
        if request.sync_token and not (is_in_sync or request.includes_findings):
            raise OutOfSyncError
        errors = update_inputs(db, request.region)
        [map_row] = db.fetch_rows(loaded_map)
        # An extract whose diffs failed would reopen the findings that were fixed since its date.
        if errors and request.data_date and map_row["data_date"] and map_row["data_date"] < request.data_date:
            raise OsmqError(" ".join(errors))
        with db.transaction():
            receive_rows(db, request.compressed_rows)
            db.execute_script("regions/apply_request")
        states = refresh_stages(db)
        with db.transaction():
            if request.includes_findings:
                # A stage that was already current has not seen the restored findings.
                for state in states:
                    if state.status == "done":
                        db.call_function("osmq_internal.publish_findings", state.stage)
            return _export_result(db, is_in_sync, errors + describe_failures(states))


def _export_result(db: Database, is_in_sync: bool, errors: list[str]) -> RegionResult:
    if not is_in_sync:
        db.delete_rows(sent_rows)
    sync_token = secrets.token_hex(16)
    db.execute(update(region_state).values(sync_token=sync_token))
    [map_row] = db.fetch_rows(loaded_map)
    return RegionResult(
        sync_token=sync_token,
        is_complete=not is_in_sync,
        compressed_rows=compress_rows(db, "osmq_internal.export_region_rows"),
        map_values={name: map_row[name] for name in ("data_date", "counts", "coverage")},
        checks=db.execute(select(checks.c.name, checks.c.query, checks.c.description)),
        errors=errors,
    )


def _exit_when_input_closes() -> None:
    """The Dask worker holds the other end of the pipe, so its death ends this process and releases the write lock."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main(result_path: Path) -> None:
    request: RegionRequest = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_exit_when_input_closes, daemon=True).start()
    outcome: RegionResult | OsmqError
    try:
        with use_executor(None), connect(request.database_name) as db:
            outcome = run_region(db, request)
    except Exception as error:
        if is_debug_enabled() and not isinstance(error, OsmqError):
            raise
        outcome = error if isinstance(error, OutOfSyncError) else OsmqError(format_error(error))
    result_path.write_bytes(pickle.dumps(outcome))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
