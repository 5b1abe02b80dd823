"""Converts views and findings to pandas and GeoPandas."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import shapely

from osmq.db import Database, Row
from osmq.errors import OsmqError
from osmq.exports.views import parse_json_column, read_view_table
from osmq.findings import COLUMNS

try:
    import geopandas
    import pandas as pd
except ImportError as error:
    raise OsmqError("this needs GeoPandas. Install it with: pip install 'osmq[analysis]'") from error

# With NumPy's types, one NULL would turn a column of ids into floats.
_NULLABLE_TYPES = {pa.int16(): "Int16", pa.int32(): "Int32", pa.int64(): "Int64", pa.bool_(): "boolean"}


def read_view_frame(
    db: Database, view: str, columns: Sequence[str] | None, area: shapely.Geometry | None
) -> pd.DataFrame:
    with _pause_garbage_collector():
        table, json_names = read_view_table(db, view, columns, area)
        data: dict[str, Any] = {}
        for name, column in zip(table.column_names, table.columns, strict=True):
            if name == "geometry":
                data[name] = geopandas.array.GeometryArray(shapely.from_wkb(column.to_numpy()), crs=4326)
            elif name in json_names:
                data[name] = np.fromiter(parse_json_column(column), object, len(column))
            elif column.null_count and column.type in _NULLABLE_TYPES:
                data[name] = column.to_pandas(types_mapper=lambda t: pd.api.types.pandas_dtype(_NULLABLE_TYPES[t]))
            else:
                data[name] = column.to_pandas()
        return geopandas.GeoDataFrame(data, copy=False) if "geometry" in data else pd.DataFrame(data, copy=False)


def build_findings_frame(rows: Sequence[Row]) -> geopandas.GeoDataFrame:
    frame = pd.DataFrame(rows, columns=list(COLUMNS)).astype({"osm_id": "Int64", "review_id": "Int64"})
    return geopandas.GeoDataFrame(frame, geometry=geopandas.points_from_xy(frame["lon"], frame["lat"], crs=4326))


def convert_to_geojson(objects: Any) -> Any:
    """Return a GeoJSON mapping, or an object with `__geo_interface__`, with lists instead of tuples."""
    return orjson.loads(orjson.dumps(getattr(objects, "__geo_interface__", objects), str, orjson.OPT_SERIALIZE_NUMPY))


@contextmanager
def _pause_garbage_collector() -> Iterator[None]:
    """Millions of new dicts and geometries have no cycles, but would trigger many collections."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
