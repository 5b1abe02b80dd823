"""Vectorized conversion between columns and the formats of PostgreSQL's COPY."""

import struct
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from psycopg.postgres import types
lazy import shapely

from osmq.db.composition import is_geometry

HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
TRAILER = b"\xff\xff"

_NUMERIC_FORMATS = {"bool": "?", "int2": ">i2", "int4": ">i4", "int8": ">i8", "float4": ">f4", "float8": ">f8"}
_NUMERIC_FORMATS |= {"timestamptz": ">i8", "date": ">i4"}
_EPOCH_OFFSET_DAYS = 10_957  # PostgreSQL's epoch is 2000-01-01.
_NULL_FIELD = pa.scalar(struct.pack(">i", -1), pa.large_binary())
_EMPTY_BYTES = pa.scalar(b"", pa.large_binary())


def encode_binary(columns: Sequence[Any], type_names: Sequence[str]) -> memoryview:
    """Encode `columns` (Arrow arrays, NumPy arrays or lists) as rows in COPY's binary format. NaN is NULL."""
    fields = [
        _encode_fields(_convert_to_arrow(column, name), name) for column, name in zip(columns, type_names, strict=True)
    ]
    rows = _concatenate_bytes(pa.scalar(struct.pack(">h", len(fields)), pa.large_binary()), *fields)
    size = pc.sum(pc.binary_length(rows)).as_py()
    return memoryview(rows.buffers()[2])[:size] if size else memoryview(b"")


def _convert_to_arrow(column: Any, type_name: str) -> pa.Array:
    if isinstance(column, pa.ChunkedArray):
        return column.combine_chunks()
    if isinstance(column, pa.Array):
        return column
    if type_name == "jsonb":
        options = orjson.OPT_SERIALIZE_NUMPY
        column = [None if value is None else orjson.dumps(value, option=options) for value in column]
    elif type_name == "geometry" and is_geometry(next((value for value in column if value is not None), None)):
        column = shapely.to_wkb(column)
    elif isinstance(column, np.ndarray) and column.ndim == 2:
        return pa.ListArray.from_arrays(np.arange(len(column) + 1) * column.shape[1], column.ravel())
    return _convert_to_arrow(pa.array(column, from_pandas=True), type_name)


def _encode_fields(values: pa.Array, type_name: str) -> pa.Array:
    """Encode each of `values` with its length as a prefix."""
    if values.null_count == len(values):
        return pa.repeat(_NULL_FIELD, len(values))
    if type_name in _NUMERIC_FORMATS:
        numbers = _encode_numbers(values, type_name)
        field = _pack_records(
            (">i4", np.dtype(_NUMERIC_FORMATS[type_name]).itemsize), (_NUMERIC_FORMATS[type_name], numbers)
        )
    else:
        payload = (
            _encode_arrays(values, type_name[1:]) if type_name.startswith("_") else _encode_bytes(values, type_name)
        )
        field = _concatenate_bytes(_pack_records((">i4", pc.binary_length(payload).fill_null(0).to_numpy())), payload)
    return pc.if_else(values.is_null(), _NULL_FIELD, field) if values.null_count else field


def _encode_numbers(values: pa.Array, type_name: str) -> np.ndarray:
    if type_name == "timestamptz":
        microseconds = values.cast(pa.timestamp("us", "UTC"), safe=False).cast(pa.int64())
        return microseconds.fill_null(0).to_numpy() - _EPOCH_OFFSET_DAYS * 86_400_000_000
    if type_name == "date":
        return values.cast(pa.date32()).cast(pa.int32()).fill_null(0).to_numpy() - _EPOCH_OFFSET_DAYS
    arrow_type = pa.from_numpy_dtype(np.dtype(_NUMERIC_FORMATS[type_name]).newbyteorder("="))
    values = values.cast(arrow_type, safe=pa.types.is_integer(arrow_type))
    return values.fill_null(pa.scalar(0).cast(arrow_type)).to_numpy(zero_copy_only=False)


def _encode_bytes(values: pa.Array, type_name: str) -> pa.Array:
    payload = values.cast(pa.large_binary())
    if type_name == "jsonb":
        return _concatenate_bytes(pa.scalar(b"\1", pa.large_binary()), payload)
    # PostgreSQL's text cannot hold NUL.
    return pc.replace_substring(payload, b"\0", b"") if type_name == "text" else payload


def _encode_arrays(lists: pa.Array, element_type: str) -> pa.Array:
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    elements = _encode_fields(lists.flatten(), element_type)
    grouped = pa.LargeListArray.from_arrays(np.concatenate([[0], np.cumsum(lengths)]), elements)
    dimensions, has_nulls, first_index = (">i4", 1), (">i4", 1), (">i4", 1)
    header = _pack_records(dimensions, has_nulls, (">i4", types[element_type].oid), (">i4", lengths), first_index)
    return _concatenate_bytes(header, pc.binary_join(grouped, _EMPTY_BYTES))


def _pack_records(*parts: tuple[str, Any]) -> pa.Array:
    """Pack one fixed-size record per row, from (format, values or constant) pairs."""
    records = np.empty(np.broadcast(*(values for _, values in parts)).shape, [("", dtype) for dtype, _ in parts])
    for name, (_, values) in zip(records.dtype.names or (), parts, strict=True):
        records[name] = values
    offsets = np.arange(len(records) + 1, dtype=np.int64) * records.itemsize
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(records.view(np.uint8))]
    return pa.Array.from_buffers(pa.large_binary(), len(records), buffers)


def _concatenate_bytes(*parts: Any) -> pa.Array:
    return pc.binary_join_element_wise(*parts, _EMPTY_BYTES)


def decode_csv(csv: bytes | bytearray, type_names: Mapping[str, str]) -> dict[str, np.ndarray]:
    """Decode COPY's CSV into columns. NULL becomes NaN in a numeric column, which is then float, and else None."""
    arrow_types = {name: _get_arrow_type(type_name) for name, type_name in type_names.items()}
    table = pa.schema(arrow_types).empty_table()
    if csv:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(csv),
            pyarrow.csv.ReadOptions(column_names=list(arrow_types), block_size=1 << 26, use_threads=False),
            pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=arrow_types,
                true_values=["t"],
                false_values=["f"],
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
    return {name: _convert_to_numpy(table[name].combine_chunks(), type_name) for name, type_name in type_names.items()}


def _get_arrow_type(type_name: str) -> pa.DataType:
    special_types = {"timestamptz": pa.timestamp("us", "UTC"), "date": pa.date32(), "numeric": pa.float64()}
    if type_name in special_types:
        return special_types[type_name]
    if type_name in _NUMERIC_FORMATS:
        return pa.from_numpy_dtype(np.dtype(_NUMERIC_FORMATS[type_name]).newbyteorder("="))
    return pa.large_string()


def _convert_to_numpy(column: pa.Array, type_name: str) -> np.ndarray:
    if type_name == "bool" and column.null_count:
        column = column.cast(pa.float32())
    elif type_name.startswith("_") and type_name[1:] in _NUMERIC_FORMATS:
        contents = pc.utf8_trim(column, "{}")
        texts = pc.split_pattern(pc.if_else(pc.equal(contents, ""), None, contents), ",")
        numbers = pc.if_else(pc.equal(texts.flatten(), "NULL"), None, texts.flatten()).cast(
            _get_arrow_type(type_name[1:])
        )
        column = pa.ListArray.from_arrays(texts.offsets, numbers)
    elif type_name in ("jsonb", "bytea"):
        parse_value = orjson.loads if type_name == "jsonb" else lambda text: bytes.fromhex(text[2:])
        return np.fromiter((text and parse_value(text) for text in column.to_pylist()), object, len(column))
    return column.to_numpy(zero_copy_only=False, writable=True)
