"""Divides a large map into tiles, so that memory is bounded. A smaller map is one tile, whose id lists are None."""

from collections.abc import Iterator
from typing import NamedTuple

from osmq.db import Database, Keys
from osmq.db.tiles import list_tile_bounds

# A road takes about 1.7 kB while it is scored.
MAX_TILE_ROADS = 250_000


class Tile(NamedTuple):
    """The ids of the roads to process, and of those together with the roads in the adjacent blocks."""

    way_ids: Keys
    context_ids: Keys


def iter_tiles(db: Database) -> Iterator[Tile]:
    tile_bounds = _list_road_tiles(db)
    if len(tile_bounds) < 2:
        yield Tile(None, None)
        return
    for bounds in tile_bounds:
        roads = db.read_columns("osmq_internal.list_tile_roads", arguments=bounds)
        yield Tile(roads["way_id"][roads["is_inside"]], roads["way_id"])


def select_training_roads(db: Database) -> Keys:
    """Return the ids of at most about MAX_TILE_ROADS roads, in whole blocks from all over the map, or None for all."""
    if len(_list_road_tiles(db)) < 2:
        return None
    return db.read_columns("osmq_internal.sample_road_blocks", arguments=[MAX_TILE_ROADS])["way_id"]


def _list_road_tiles(db: Database) -> list[list[int]]:
    return list_tile_bounds(db.read_columns("osmq_internal.road_blocks"), MAX_TILE_ROADS)
