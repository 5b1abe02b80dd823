"""Any public view as an Arrow table, and as GeoParquet with list, struct and map columns."""

import binascii
from collections.abc import Sequence
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.csv
import shapely
from psycopg.sql import SQL, Composable, Identifier, Literal
lazy from pyarrow import parquet

from osmq.db import Database, Row
from osmq.db.composition import adapt_value
from osmq.errors import UsageError
from osmq.exports import fetch_provenance, open_export_snapshot

_ARROW_TYPES = {
    "bool": pa.bool_(), "int2": pa.int16(), "int4": pa.int32(), "int8": pa.int64(), "float4": pa.float32(),
    "float8": pa.float64(), "numeric": pa.float64(), "date": pa.date32(), "timestamptz": pa.timestamp("us", "UTC"),
}  # fmt: skip
# An object with more keys than this is a map, and not a struct.
_MAX_STRUCT_FIELDS = 200


def read_view_table(
    db: Database, view: str, column_names: Sequence[str] | None = None, area: shapely.Geometry | None = None
) -> tuple[pa.Table, dict[str, Row]]:
    """Return the rows of `view` that intersect `area`, and the columns that hold JSON text: arrays and jsonb.

    The geometry column, `geom` unless it is the only one, becomes `geometry`, as WKB.
    """
    schema, _, name = view.rpartition(".")
    columns = {
        row["name"]: row
        for row in db.execute_script("publish/list_readable_columns", schema=schema or "osmq", view=name)
    }
    if not columns:
        views = sorted(row["viewname"] for row in db.fetch_rows("pg_catalog.pg_views", schemaname="osmq"))
        raise UsageError(f"there is no view {view}. The views are {', '.join(views)}.")
    geometry_names = [column["name"] for column in columns.values() if column["type"] == "geometry"]
    geometry_name = "geom" if "geom" in geometry_names else next(iter(geometry_names), "")
    column_names = [geometry_name if n == "geometry" and geometry_name else n for n in column_names or columns]
    if unknown_names := [column_name for column_name in column_names if column_name not in columns]:
        raise UsageError(f"{view} has no column {', '.join(unknown_names)} (found: {', '.join(columns)}).")
    if area is not None and not geometry_name:
        raise UsageError(f"{view} has no geometry, so an area cannot select its rows.")
    json_columns = {n: columns[n] for n in column_names if columns[n]["is_array"] or columns[n]["type"] == "jsonb"}
    condition: Composable = SQL("TRUE")
    if area is not None:
        condition = SQL("st_intersects({}, {}::geometry)").format(Identifier(geometry_name), Literal(adapt_value(area)))
    expressions = [SQL("to_json({})" if columns[n]["is_array"] else "{}").format(Identifier(n)) for n in column_names]
    query = SQL("COPY (SELECT {} FROM {} WHERE {}) TO STDOUT (FORMAT csv)").format(
        SQL(", ").join(expressions), Identifier(schema or "osmq", name), condition
    )
    table = _copy_to_arrow(
        db, query, {n: _ARROW_TYPES.get(columns[n]["type"], pa.large_string()) for n in column_names}
    )
    if geometry_name in column_names:
        wkb = pa.chunked_array(map(_decode_hex, table[geometry_name].chunks), pa.large_binary())
        table = table.set_column(column_names.index(geometry_name), "geometry", wkb)
    return table, json_columns


def parse_json_column(column: pa.ChunkedArray) -> list[Any]:
    return [text and orjson.loads(text) for text in column.to_numpy()]


def write_view_geoparquet(db: Database, view: str, path: Path, area: shapely.Geometry | None = None) -> int:
    """Write what analysts may read of `view`, and return the row count. Without a geometry, it is plain Parquet."""
    name = view.removeprefix("osmq.")
    with open_export_snapshot(db):
        is_view = db.fetch_row("pg_catalog.pg_views", schemaname="osmq", viewname=name)
        if "." in name or (is_view and not db.fetch_row("osmq_internal.analyst_views", name=f"osmq.{name}")):
            raise UsageError(f"{view} is not among the public views that analysts may read, so it is not exported.")
        table, json_columns = read_view_table(db, name, area=area)
        metadata: dict[str, Any] = fetch_provenance(db)
    for column_name, column in json_columns.items():
        values = parse_json_column(table[column_name])
        if column_name.endswith("tags") and not column["is_array"]:
            array = pa.array(values, pa.map_(pa.string(), pa.string()))
        elif column["is_array"] and not any(values):
            array = pa.array(values, pa.list_(_ARROW_TYPES.get(column["type"][1:], pa.string())))
        else:
            array = build_nested_array(values)
        table = table.set_column(table.column_names.index(column_name), column_name, array)
    if "geometry" in table.column_names:
        # GeoParquet needs ISO WKB, without PostGIS's SRID.
        wkb = shapely.to_wkb(shapely.from_wkb(table["geometry"].to_numpy()), flavor="iso")
        table = table.set_column(table.column_names.index("geometry"), "geometry", pa.array(wkb, pa.binary()))
        columns = {"geometry": {"encoding": "WKB", "geometry_types": []}}
        metadata["geo"] = orjson.dumps({"version": "1.1.0", "primary_column": "geometry", "columns": columns})
    parquet.write_table(table.replace_schema_metadata(metadata), path, compression="zstd")
    return len(table)


def build_nested_array(values: list[Any]) -> pa.Array:
    """Convert parsed JSON `values` to lists, structs and maps. Values of conflicting types become JSON text."""
    value_types = {type(value) for value in values if value is not None}
    mask = pa.array([value is None for value in values], pa.bool_())
    if value_types in ({dict}, {list}):
        offsets = pa.array(accumulate((len(value or ()) for value in values), initial=0), pa.int32())
        items = list(chain.from_iterable(filter(None, values)))
        if value_types == {list}:
            return pa.ListArray.from_arrays(offsets, build_nested_array(items), mask=mask)
        if 0 < len(keys := sorted(set(items))) <= _MAX_STRUCT_FIELDS:
            fields = [build_nested_array([value.get(key) if value else None for value in values]) for key in keys]
            return pa.StructArray.from_arrays(fields, keys, mask=mask)
        members = build_nested_array([member for value in values if value for member in value.values()])
        return pa.MapArray.from_arrays(offsets, pa.array(items, pa.string()), members, mask=mask)
    if value_types in ({int}, {bool}):
        return pa.array(values)
    if value_types and value_types <= {int, float}:
        return pa.array([None if value is None else float(value) for value in values], pa.float64())
    texts = [value if value is None or isinstance(value, str) else orjson.dumps(value).decode() for value in values]
    return pa.array(texts, pa.string())


def _copy_to_arrow(db: Database, query: Composable, column_types: dict[str, pa.DataType]) -> pa.Table:
    csv = bytearray()
    with db.connection.cursor().copy(SQL("{}").format(query)) as copy:
        for line in copy:
            csv += line
    if not csv:
        return pa.schema(column_types).empty_table()
    return pyarrow.csv.read_csv(
        pa.BufferReader(csv),
        pyarrow.csv.ReadOptions(column_names=list(column_types), block_size=1 << 26),
        pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=column_types,
            true_values=["t"],
            false_values=["f"],
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )


def _decode_hex(texts: pa.LargeStringArray) -> pa.Array:
    """Decode all hexadecimal `texts`, a whole chunk, in one call."""
    if texts.null_count == len(texts):
        return pa.nulls(len(texts), pa.large_binary())
    validity, offset_buffer, characters = texts.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64, len(texts) + 1)
    data = binascii.unhexlify(memoryview(characters)[: offsets[-1]])
    return pa.Array.from_buffers(
        pa.large_binary(), len(texts), [validity, pa.py_buffer(offsets // 2), pa.py_buffer(data)]
    )
