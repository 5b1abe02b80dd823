"""Brings a region's map, other inputs and checks up to date, and skips what has not changed."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
from sqlalchemy import update

from osmq.db import Database
from osmq.db.tables.checks import checks
from osmq.db.tables.map import loaded_map
from osmq.db.tables.regions import region_state
from osmq.errors import OsmqError, format_error
from osmq.ingest.changes.replication import ExpiredDiffError, apply_replication_diffs
from osmq.ingest.inputs import group_by_input_type, resolve_input_path
from osmq.pipeline.loading import load_inputs
from osmq.pipeline.regions.region_list import Region
from osmq.stages.checks.definitions import add_check, remove_check

_MAP_TYPE = "osm"


def update_inputs(db: Database, region: Region) -> list[str]:
    """Return the errors of the steps that failed. Only a failure to load the map is raised."""
    errors: list[str] = []

    @contextmanager
    def record_error() -> Iterator[None]:
        try:
            yield
        except (OsmqError, OSError, psycopg.Error) as error:
            errors.append(format_error(error))

    # A remote extract changes daily, but is not downloaded again while its diffs are available.
    local_paths = [path for path in map(Path, [*region.map_inputs, region.area or ""]) if path.is_absolute()]
    signature = _compute_signature(local_paths, region.map_inputs, region.area)
    is_remote = not all(Path(argument).is_absolute() for argument in region.map_inputs)
    if _read_signatures(db).get(_MAP_TYPE) != signature or (is_remote and not _follows_diffs(db, region)):
        _load_map(db, region, signature)
    with record_error():
        try:
            _apply_diffs(db, region)
        except ExpiredDiffError:
            if not is_remote:
                raise
            _load_map(db, region, signature)
            _apply_diffs(db, region)
    with record_error():
        _load_other_inputs(db, region)

    stored_queries = {row["name"]: row["query"] for row in db.fetch_rows(checks)}
    for name in stored_queries.keys() - region.check_queries.keys():
        remove_check(db, name)
    for name, query in region.check_queries.items() - stored_queries.items():
        with record_error():
            add_check(db, name, query)
    return errors


def _follows_diffs(db: Database, region: Region) -> bool:
    map_row = db.fetch_row(loaded_map)
    return bool(region.follows_diffs and map_row and (region.replication_url or map_row["replication_url"]))


def _apply_diffs(db: Database, region: Region) -> None:
    if _follows_diffs(db, region):
        apply_replication_diffs(db, region.replication_url)


def _load_map(db: Database, region: Region, signature: str) -> None:
    paths_by_type = group_by_input_type(resolve_input_path(name, may_be_region=True) for name in region.map_inputs)
    if other_types := paths_by_type.keys() - {_MAP_TYPE}:
        raise OsmqError(f"map includes {', '.join(sorted(other_types))} files. List those under inputs.")
    load_inputs(db, paths_by_type, region.area, replace=True)
    _store_signature(db, _MAP_TYPE, signature)


def _load_other_inputs(db: Database, region: Region) -> None:
    paths = [resolve_input_path(argument) for argument in region.other_inputs]
    paths_by_type = group_by_input_type(path for path in paths if path.is_file() or any(path.iterdir()))
    # Loading a map from one of these directories would revert the diffs.
    paths_by_type.pop(_MAP_TYPE, None)
    for input_type, type_paths in paths_by_type.items():
        signature = _compute_signature(type_paths)
        # The database records the change files that its current map contains.
        if input_type == "changes" or _read_signatures(db).get(input_type) != signature:
            load_inputs(db, {input_type: type_paths})
            _store_signature(db, input_type, signature)


def _compute_signature(paths: Iterable[Path], *options: object) -> str:
    digest = hashlib.sha256(repr(options).encode())
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            with suppress(FileNotFoundError):
                digest.update(repr((file, (status := file.stat()).st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()


def _read_signatures(db: Database) -> dict[str, str]:
    [state] = db.fetch_rows(region_state)
    return state["input_signatures"]


def _store_signature(db: Database, input_type: str, signature: str) -> None:
    db.execute(update(region_state).values(input_signatures=_read_signatures(db) | {input_type: signature}))
