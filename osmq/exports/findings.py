"""Findings as rows, an Arrow table, GeoJSON and GeoParquet. Each writer returns the number of findings."""

from pathlib import Path

import orjson
import pyarrow as pa
import shapely
lazy from pyarrow import parquet

from osmq.db import Database, Row
from osmq.exports import ATTRIBUTION, fetch_provenance, open_export_snapshot
from osmq.findings import FindingFilter

TIMESTAMP_TYPE = pa.timestamp("ms", "UTC")
_COLUMN_TYPES = {
    "finding_id": pa.int64(), "kind": pa.string(), "status": pa.string(), "confidence": pa.float64(),
    "name": pa.string(), "osm_type": pa.string(), "osm_id": pa.int64(), "osm_version": pa.int32(),
    "tag_key": pa.string(), "current_value": pa.string(), "suggested_value": pa.string(), "reason": pa.string(),
    "url": pa.string(), "lon": pa.float64(), "lat": pa.float64(), "stage": pa.string(), "first_seen": TIMESTAMP_TYPE,
    "reviewed_at": TIMESTAMP_TYPE, "note": pa.string(), "members": pa.string(), "evidence": pa.string(),
    "data_date": TIMESTAMP_TYPE, "attribution": pa.string(), "impact": pa.float64(), "priority": pa.float64(),
    "corrected_value": pa.string(), "edits": pa.string(),
}  # fmt: skip
_JSON_COLUMNS = ("evidence", "edits")
COLUMNS = tuple(_COLUMN_TYPES)


def fetch_export_rows(db: Database, finding_filter: FindingFilter) -> list[Row]:
    """Return COLUMNS, and the full shape as WKB in `geom`. Call it inside `open_export_snapshot`."""
    return [row | {"attribution": ATTRIBUTION} for row in finding_filter.execute_script(db, "publish/list_export_rows")]


def build_arrow_table(rows: list[Row]) -> pa.Table:
    return pa.Table.from_pylist(rows, pa.schema(_COLUMN_TYPES | {"geom": pa.binary()}))


def write_geojson(db: Database, finding_filter: FindingFilter, path: Path) -> int:
    with open_export_snapshot(db):
        rows, provenance = fetch_export_rows(db, finding_filter), fetch_provenance(db)
    features = [
        {
            "type": "Feature",
            "id": row["finding_id"],
            "properties": {
                name: orjson.Fragment(row[name]) if name in _JSON_COLUMNS else row[name] for name in COLUMNS
            },
            # RFC 7946 requires counterclockwise exterior rings.
            "geometry": orjson.Fragment(shapely.to_geojson(shapely.orient_polygons(shapely.from_wkb(row["geom"])))),
        }
        for row in rows
    ]
    path.write_bytes(orjson.dumps({"type": "FeatureCollection", **provenance, "features": features}))
    return len(features)


def write_geoparquet(db: Database, finding_filter: FindingFilter, path: Path) -> int:
    with open_export_snapshot(db):
        rows, provenance = fetch_export_rows(db, finding_filter), fetch_provenance(db)
    table = build_arrow_table(rows).rename_columns([*COLUMNS, "geometry"])
    # In GeoParquet, no "crs" means longitude and latitude, and an empty "geometry_types" means any type.
    column_metadata = {"encoding": "WKB", "geometry_types": []}
    geo_metadata = {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": column_metadata}}
    metadata = {"geo": orjson.dumps(geo_metadata), **provenance}
    parquet.write_table(table.replace_schema_metadata(metadata), path, compression="zstd")
    return len(rows)
