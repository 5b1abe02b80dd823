"""Finds and stores the candidate faults, one window of the map at a time."""

from collections.abc import Iterator

import shapely

from osmq.db import Database, batches
from osmq.db.tables import routing as tables
from osmq.network.graph import Network, Projection
lazy from osmq.network.reader import read_network
lazy from osmq.stages.routing.detection import detect_faults
lazy from osmq.stages.routing.rows import build_fault_columns, build_part_columns

_TABLES = [tables.routing_faults, tables.routing_stranded_parts]
# Half of MAX_DETOUR_M, plus the width of the boundary: every detour of a tile's faults is inside its window.
_WINDOW_MARGIN_M = 2600.0
_MAX_TILE_WAY_COUNT = 60_000
# A diff's edits are scattered, so small tiles omit most of the map.
_MAX_EDITED_TILE_WAY_COUNT = 10_000
# The limit of Projection's accuracy, and the size below which a window would be mostly margin.
_MAX_TILE_DEGREES = 1.0
_MIN_TILE_DEGREES = 0.05


def materialize_inputs(db: Database, changed_inputs: set[str]) -> None:
    if changed_inputs & {"map", "code"}:
        db.materialize_view(tables.routing_orphan_nodes, "osmq_internal.orphan_nodes")


def compute_features(db: Database, changed_inputs: set[str]) -> None:
    if changed_inputs & {"map", "code"}:
        replace_faults(db)


def replace_faults(db: Database, in_process: bool = False) -> None:
    for table in _TABLES:
        db.delete_rows(table)
    _store_faults(db, split_map(db), in_process)


def split_map(db: Database) -> list[shapely.Geometry]:
    [row] = db.execute_script("routing/get_map_box")
    return list(split_region(db, shapely.from_wkb(row["box"]), _MAX_TILE_WAY_COUNT)) if row["box"] else []


def update_faults(db: Database, region: shapely.Geometry) -> None:
    """Replace the faults and stranded parts whose extent intersects `region`."""
    db.execute_script("routing/delete_faults", region=shapely.set_srid(region, 4326))
    _store_faults(db, list(split_region(db, region, _MAX_EDITED_TILE_WAY_COUNT)), in_process=True)


def split_region(db: Database, region: shapely.Geometry, max_way_count: int) -> Iterator[shapely.Geometry]:
    """Halve `region` until each tile's bounding box has at most `max_way_count` highways. Empty tiles are omitted."""
    if region.is_empty:
        return
    west, south, east, north = region.bounds
    size = max(east - west, north - south)
    box = shapely.set_srid(region.envelope, 4326)
    [row] = db.execute_script("routing/count_highways", box=box, max_count=max_way_count + 1)
    if size <= _MIN_TILE_DEGREES or (size <= _MAX_TILE_DEGREES and row["way_count"] <= max_way_count):
        yield region
    elif row["way_count"]:
        x, y = (west + east) / 2, (south + north) / 2
        is_wide = east - west == size
        first_half = (west, south, x, north) if is_wide else (west, south, east, y)
        second_half = (x, south, east, north) if is_wide else (west, y, east, north)
        for bounds in (first_half, second_half):
            yield from split_region(db, region.intersection(shapely.box(*bounds)), max_way_count)


def read_tile_network(db: Database, tile: shapely.Geometry) -> Network | None:
    """Return the network of `tile` and its margin, or None if it has no edge."""
    projection = Projection(tile.centroid.y)
    window = projection.to_degrees(projection.to_meters(tile.envelope).buffer(_WINDOW_MARGIN_M).envelope)
    [row] = db.execute_script("routing/get_incomplete_area", box=shapely.set_srid(window, 4326))
    return read_network(db, window, shapely.from_wkb(row["area"]))


def _store_faults(db: Database, tiles: list[shapely.Geometry], in_process: bool) -> None:
    batches.run_batches(db, "routing: finding faults", _process_tile, tiles, _TABLES, in_process=in_process)
    db.execute_script("routing/delete_duplicate_faults")


def _process_tile(db: Database, writer: batches.StagingWriter, tile: shapely.Geometry) -> None:
    if network := read_tile_network(db, tile):
        faults, parts = detect_faults(network, tile)
        shapely.prepare(tile)
        if fault_columns := build_fault_columns(db, network, faults, tile):
            writer.copy_rows(tables.routing_faults, fault_columns)
        if part_columns := build_part_columns(network, parts, tile):
            writer.copy_rows(tables.routing_stranded_parts, part_columns)
