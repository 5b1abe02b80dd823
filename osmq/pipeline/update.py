"""One unattended update: replication diffs, watched inputs and a refresh. A failed step does not stop the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

lazy from sqlalchemy import delete
lazy from sqlalchemy.dialects.postgresql import insert

from osmq.db import Database
from osmq.errors import OsmqError, UsageError
from osmq.ingest.changes.replication import apply_replication_diffs
from osmq.ingest.inputs import get_reader, group_by_input_type, is_web_address, resolve_input_path
from osmq.pipeline.runner import record_run, run_stale_stages
from osmq.pipeline.states import describe_failures
lazy from osmq.db.tables.changes import watched
lazy from osmq.db.tables.map import loaded_map


@dataclass
class UpdateResult:
    summary_lines: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def run_update(db: Database, server_url: str | None = None) -> UpdateResult:
    if db.fetch_row("osmq.regions"):
        raise UsageError("this database collects regions. Update them with: osmq regions run LIST")
    result = UpdateResult()

    def attempt_load(load_input: Callable[[], list[str]]) -> None:
        try:
            result.summary_lines += load_input()
        except (OsmqError, OSError) as error:
            result.errors.append(str(error))

    with db.acquire_write_lock():
        started_at = db.call_function("pg_catalog.clock_timestamp")
        map_row, watched_inputs = db.fetch_row(loaded_map), list_watched_inputs(db)
        # With watched inputs, a map without a replication server is no error.
        if server_url or not watched_inputs or (map_row and map_row["replication_url"]):
            attempt_load(partial(apply_replication_diffs, db, server_url))
        for watched_input in watched_inputs:
            attempt_load(partial(_reload_input, db, watched_input))
        result.errors += describe_failures(run_stale_stages(db))
        record_run(db, started_at, result.errors)
    return result


def list_watched_inputs(db: Database) -> list[str]:
    return sorted(row["input"] for row in db.fetch_rows(watched))


def change_watched_inputs(db: Database, added: Sequence[str] = (), removed: Sequence[str] = ()) -> None:
    """Start watching the paths and URLs in `added`, and stop watching those in `removed`."""
    for input_argument in added:
        if not is_web_address(input_argument):
            resolve_input_path(input_argument)
    removed_inputs = set(map(_normalize_input, removed))
    if unknown_inputs := removed_inputs - set(list_watched_inputs(db)):
        raise UsageError(f"{', '.join(unknown_inputs)} is not watched. `osmq status` lists the watched inputs.")
    with db.transaction():
        db.execute(delete(watched).where(watched.c.input.in_(removed_inputs)))
        for input_argument in added:
            db.execute(insert(watched).values(input=_normalize_input(input_argument)).on_conflict_do_nothing())


def _normalize_input(input_argument: str) -> str:
    return input_argument if is_web_address(input_argument) else str(Path(input_argument).expanduser().resolve())


def _reload_input(db: Database, watched_input: str) -> list[str]:
    path = resolve_input_path(watched_input)
    if path.is_dir() and not any(path.iterdir()):
        return []
    paths_by_type = group_by_input_type([path])
    # Loading a map from a watched directory would revert the diffs.
    paths_by_type.pop("osm", None)
    return [
        line for input_type, paths in paths_by_type.items() for line in get_reader(input_type).load_files(db, paths)
    ]
