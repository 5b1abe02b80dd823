"""A GeoPackage with the selected findings, the other layers that analysts may read, and their styles."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, nullcontext
from itertools import batched, chain
from pathlib import Path
from typing import cast

import pyarrow as pa
import pyogrio
import shapely
from psycopg.rows import tuple_row
from psycopg.sql import SQL, Identifier

from osmq.db import Database, Row
from osmq.db.composition import adapt_value
from osmq.db.qgis_styles import fetch_qgis_layers, render_template
from osmq.exports import fetch_provenance, open_export_snapshot
from osmq.exports.findings import TIMESTAMP_TYPE, build_arrow_table, fetch_export_rows
from osmq.findings import FindingFilter

_ROW_BATCH_SIZE = 2_000
_ARROW_TYPES = {
    "boolean": pa.bool_(), "smallint": pa.int16(), "integer": pa.int32(), "bigint": pa.int64(), "real": pa.float32(),
    "double precision": pa.float64(), "text": pa.string(), "timestamp with time zone": TIMESTAMP_TYPE,
}  # fmt: skip
_LAYER_QUERY = SQL("SELECT {} FROM {} WHERE %(area)s::geometry IS NULL OR st_intersects(geom, %(area)s::geometry)")


def write_geopackage(db: Database, finding_filter: FindingFilter, path: Path, include_report_text: bool = False) -> int:
    """Return the number of findings. The filter's area applies to every layer. Empty layers are omitted."""
    style_rows = []
    with open_export_snapshot(db, include_report_text):
        provenance = fetch_provenance(db)
        findings = build_arrow_table(fetch_export_rows(db, finding_filter))
        for layer in fetch_qgis_layers(db):
            if not layer["is_shared"]:
                continue
            with (
                nullcontext(_read_finding_layer(findings, layer["geometry_class"]))
                if layer["is_reviewable"]
                else _stream_view(db, layer["view"], finding_filter.area)
            ) as reader:
                if not reader:
                    continue
                pyogrio.write_arrow(
                    reader, path, layer["view"], "GPKG", "geom", layer["geometry_type"], "EPSG:4326",
                    dataset_metadata=provenance, layer_metadata=provenance,
                    layer_options={"DESCRIPTION": layer["description"]},
                    dataset_options={"VERSION": "1.3"},  # Older GDAL versions warn about 1.4.
                )  # fmt: skip
                style_rows.append(_build_style_row(layer))
    pyogrio.write_arrow(pa.Table.from_pylist(style_rows), path, "layer_styles", "GPKG")
    return len(findings)


def _read_finding_layer(findings: pa.Table, geometry_class: str) -> pa.RecordBatchReader | None:
    """Return all findings as points, or those whose shape is a "Line" or a "Polygon" (None if there is none)."""
    if geometry_class == "Point":
        geometries = shapely.points(findings["lon"].to_numpy(), findings["lat"].to_numpy())
    else:
        dimension, collect = (1, shapely.multilinestrings) if geometry_class == "Line" else (2, shapely.multipolygons)
        shapes = shapely.from_wkb(findings["geom"].to_numpy())
        mask = shapely.get_dimensions(shapes) == dimension
        if not mask.any():
            return None
        parts, shape_indices = shapely.get_parts(shapes[mask], return_index=True)
        # A geometry collection can also have parts of a lower dimension.
        part_mask = shapely.get_dimensions(parts) == dimension
        findings, geometries = findings.filter(mask), collect(parts[part_mask], indices=shape_indices[part_mask])
    return (
        findings.drop_columns("geom")
        .append_column("geom", pa.array(shapely.to_wkb(geometries), pa.binary()))
        .to_reader()
    )


@contextmanager
def _stream_view(db: Database, view: str, area: shapely.Geometry | None) -> Iterator[pa.RecordBatchReader | None]:
    """Yield the view's rows that intersect `area`, or None if there is none."""
    columns = db.execute_script("publish/list_layer_columns", view=view, native_types=list(_ARROW_TYPES))
    schema = pa.schema({column["name"]: _ARROW_TYPES.get(column["type"], pa.binary()) for column in columns})
    expressions = SQL(", ").join(SQL(column["expression"]) for column in columns)
    query = _LAYER_QUERY.format(expressions, Identifier("osmq", view))
    cursor = db.connection.cursor(binary=True, row_factory=tuple_row)
    # The server computes further rows while GDAL writes a batch.
    rows = cursor.stream(query, {"area": adapt_value(area)}, size=_ROW_BATCH_SIZE)
    record_batches = (
        pa.record_batch(list(zip(*batch, strict=True)), schema=schema)
        for batch in batched(rows, _ROW_BATCH_SIZE, strict=False)
    )
    with closing(cast(Generator, rows)):
        first_batch = next(record_batches, None)
        yield first_batch and pa.RecordBatchReader.from_batches(schema, chain([first_batch], record_batches))


def _build_style_row(layer: Row) -> Row:
    return {
        "f_table_catalog": "", "f_table_schema": "", "f_table_name": layer["view"], "f_geometry_column": "geom",
        "styleName": "osmq", "styleQML": render_template("style.qml", layer=layer), "styleSLD": "",
        "useAsDefault": True, "description": "osmq", "owner": "", "ui": "", "update_time": "",
    }  # fmt: skip
