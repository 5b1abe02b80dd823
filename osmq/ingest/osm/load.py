"""Loads OSM files as the database's map, in one transaction."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import closing
from datetime import datetime
from itertools import chain
from pathlib import Path

import shapely

from osmq.db import Database, Row
from osmq.db.tables.map import loaded_map
from osmq.errors import OsmqError, UsageError
from osmq.ingest.area import read_area
from osmq.ingest.osm import cut
from osmq.ingest.osm.edit_log import log_loaded_map
from osmq.ingest.osm.file import RetryReadError
from osmq.ingest.osm.geometry import NodePositions
from osmq.ingest.osm.history import HistoryRowBuilder, anonymize_erased_contributors, record_history
from osmq.ingest.osm.opl import Batch
from osmq.ingest.osm.rows import MapRowBuilder
from osmq.ingest.osm.source import Source, select_current_versions
from osmq.ingest.osm.summary import describe_map
from osmq.ingest.osm.writers import open_first_load_writer, open_reload_writer
from osmq.progress import log_message, show_progress

# Part of the fingerprint: increment it when the same files give other rows or another coverage.
_LOADER_VERSION = 2
_OBJECTS_PER_PBF_BYTE = 0.13
_MIN_SAME_REGION_OVERLAP = 0.5
_MIN_WAY_GEOMETRY_FRACTION = 0.1


def load_map(
    db: Database, paths: Sequence[Path], area: str | None = None, replace: bool = False, at: datetime | None = None
) -> list[str]:
    """Load and merge `paths`, and return the summary lines.

    `area` is a box, a polygon file or a boundary's name. `replace` allows a map of another region. `at` selects the
    state of a history file at that time.
    """
    source = Source(paths, at)
    if at and not source.is_history:
        raise UsageError("--at needs a history file (.osh.pbf): a snapshot has only one state.")
    if not source.is_history and any(file.is_history for file in source.files):
        log_message("Only some of these files have edit history, so none is kept. Load the history files alone for it.")
    with db.acquire_write_lock():
        while True:
            try:
                _load_source(db, source, area, replace)
                return describe_map(db)
            except RetryReadError as error:
                log_message(str(error))


def _load_source(db: Database, source: Source, area: str | None, replace: bool) -> None:
    old_map = db.fetch_row(loaded_map)
    outline = None
    if area:
        outline = read_area(db, area) or cut.find_boundary_outline(source, area)
    elif old_map and old_map["chosen_area"] and not replace:
        log_message("Keeping to the area that was chosen earlier. --replace removes it.")
        outline = shapely.from_wkb(old_map["chosen_area"])
    fingerprint = _compute_fingerprint(source, outline)
    if old_map and old_map["fingerprint"] == fingerprint:
        return

    versions = cut.iter_versions_in_area(source, outline) if outline else source.iter_versions()
    versions = anonymize_erased_contributors(db, versions)
    history_builder = HistoryRowBuilder() if source.is_history else None
    with db.transaction():
        builder = _write_objects(db, source, versions, history_builder, old_map is None, outline is not None)
        data_date = _compute_data_date(source, (history_builder or builder).last_edited_at)
        with show_progress("Building multipolygons and the covered area"):
            new_map = _record_map(db, source, builder, data_date, outline, fingerprint)
        is_same_region = old_map is not None and _check_region(db, old_map, new_map, replace, source.at is not None)
        log_loaded_map(db, old_map, new_map, source.is_history, is_same_region)
        record_history(db, history_builder, data_date)
        db.call_function("osmq_internal.mark_changed", "map")


def _compute_fingerprint(source: Source, outline: shapely.Geometry | None) -> str:
    digest = hashlib.sha256(f"{_LOADER_VERSION} {source.at} {outline} {source.is_history}".encode())
    for file in source.files:
        with file.path.open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()


def _write_objects(
    db: Database,
    source: Source,
    versions: Iterable[Batch],
    history_builder: HistoryRowBuilder | None,
    is_first_load: bool,
    has_area: bool,
) -> MapRowBuilder:
    file_names = ", ".join(file.path.name for file in source.files)
    estimated_count = sum(file.path.stat().st_size for file in source.files) * _OBJECTS_PER_PBF_BYTE
    with (
        show_progress(f"Loading {file_names}", None if has_area else estimated_count) as advance,
        closing(NodePositions()) as positions,
        (open_first_load_writer if is_first_load else open_reload_writer)(db) as write_rows,
    ):
        builder = MapRowBuilder(positions)
        for batch in versions:
            history_rows = history_builder.build_rows(batch) if history_builder else ()
            for table, columns in chain(builder.build_rows(select_current_versions(batch)), history_rows):
                write_rows(table, columns)
            advance(len(batch.objects))
        way_count, geometry_count = builder.counts["ways"], builder.way_with_geometry_count
        if geometry_count < _MIN_WAY_GEOMETRY_FRACTION * builder.counts["ways_clipped"]:
            raise OsmqError(
                f"{file_names} has ways but not their nodes: {geometry_count:,} of {way_count:,} ways have a geometry. "
                "With Overpass, end the query with `out meta geom;` or `(._;>;); out meta;`."
            )
        if not builder.counts["nodes"]:
            area_text = " inside the area (a box is west,south,east,north)" if has_area else ""
            date_text = f" on {source.at:%Y-%m-%d}" if source.at else ""
            raise OsmqError(f"{file_names} has no OSM objects{area_text}{date_text}.")
    return builder


def _compute_data_date(source: Source, last_edited_at: datetime | None) -> datetime | None:
    if source.has_later_versions:
        return source.at
    header_dates = [file.replication_timestamp for file in source.files if file.replication_timestamp]
    date = min(header_dates) if len(header_dates) == len(source.files) else last_edited_at
    return min(source.at, date) if source.at and date else date


def _record_map(
    db: Database,
    source: Source,
    builder: MapRowBuilder,
    data_date: datetime | None,
    outline: shapely.Geometry | None,
    fingerprint: str,
) -> Row:
    """Write and return the row of osmq_data.map."""
    files = source.files
    boxes = [shapely.box(*file.bounds) for file in files if file.bounds]
    # A replication position applies only to a single file in its last state.
    replicated_file = files[0] if len(files) == 1 and not source.at else None
    db.execute_script(
        "ingest/osm_record_map",
        sources=[file.path.name for file in files],
        fingerprint=fingerprint,
        data_date=data_date,
        counts={**builder.counts, "unreadable_objects": sum(file.invalid_text_count for file in files)},
        replication_url=replicated_file and replicated_file.replication_url,
        replication_sequence=replicated_file and replicated_file.replication_sequence,
        replication_timestamp=replicated_file and replicated_file.replication_timestamp,
        chosen_area=outline,
        header_box=shapely.union_all(boxes) if len(boxes) == len(files) else None,
    )
    return db.execute_script("core/measure_coverage")[0]


def _check_region(db: Database, old_map: Row, new_map: Row, replace: bool, is_earlier_state: bool) -> bool:
    """Return whether `new_map` is of the region of `old_map`. If it is not, raise OsmqError unless `replace` is set."""
    coverages = old_map["coverage"], new_map["coverage"]
    overlap = db.call_function("osmq_internal.compute_covered_fraction", *coverages) or 0
    if is_earlier_state:
        # Less was mapped at that time, so it suffices that the new coverage lies within the old one.
        overlap = max(overlap, db.call_function("osmq_internal.compute_covered_fraction", *coverages[::-1]) or 0)
    if overlap >= _MIN_SAME_REGION_OVERLAP:
        if old_map["data_date"] and new_map["data_date"] and new_map["data_date"] < old_map["data_date"]:
            log_message(f"This data is older than the map it replaces, which was of {old_map['data_date']:%Y-%m-%d}.")
    elif replace:
        db.execute_script("findings/delete_outside_map")
    else:
        raise OsmqError(
            f"this database holds another region ({', '.join(old_map['sources'])}), of which the new data covers "
            f"{overlap:.0%}. Give each region its own database (osmq --db NAME ...), name both files to merge "
            "them, or add --replace, which replaces the map and keeps reviews and labels."
        )
    return overlap >= _MIN_SAME_REGION_OVERLAP
