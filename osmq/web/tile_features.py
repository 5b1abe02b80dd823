"""Looks up a feature's exact values. Tiles at low zoom levels have rounded ones."""

import math

import shapely
lazy import pyogrio.raw

from osmq.db import Database, Row

# From this zoom on, every layer has all of its features and fields.
_DETAIL_ZOOM = 15
_TILE_EXTENT = 4096


def fetch_nearest_feature(db: Database, layer: str, lon: float, lat: float) -> Row | None:
    """Return the non-null properties of the feature that is nearest to the position in its tile, or None."""
    x = (lon + 180) / 360 * 2**_DETAIL_ZOOM
    y = (1 - math.asinh(math.tan(math.radians(lat))) / math.pi) / 2 * 2**_DETAIL_ZOOM
    if not (tile := db.call_function(f"osmq.{layer}_tile", _DETAIL_ZOOM, int(x), int(y))):
        return None
    metadata, _, geometries, columns = pyogrio.raw.read(tile, layer=layer)
    # GDAL returns tile coordinates, with the y axis pointing up.
    position = shapely.Point(x % 1 * _TILE_EXTENT, (1 - y % 1) * _TILE_EXTENT)
    distances = shapely.distance(shapely.from_wkb(geometries), position)
    if not (candidates := [(distance, index) for index, distance in enumerate(distances) if not math.isnan(distance)]):
        return None
    values = {name: column[min(candidates)[1]] for name, column in zip(metadata["fields"], columns, strict=True)}
    # A missing number is NaN, which differs from itself.
    return {name: value for name, value in values.items() if value is not None and value == value and name != "mvt_id"}
