"""Tables as users save them: delimited text in any encoding, gzipped or not, and spreadsheets.

table = read_table(path, expected_columns=LATITUDE_COLUMNS)
latitudes = parse_degrees(table.require_column("latitude", LATITUDE_COLUMNS, option="--lat"))
"""

from osmq.ingest.tabular.coordinates import LATITUDE_COLUMNS, LONGITUDE_COLUMNS, parse_coordinate_pairs, parse_degrees
from osmq.ingest.tabular.dates import MIN_UNIX_SECONDS, AmbiguousDatesError, parse_dates
from osmq.ingest.tabular.decoding import MAX_BYTES, UTF_8, decode_text, describe_encoding, normalize_text, read_bytes
from osmq.ingest.tabular.numbers import FloatArray, normalize_id, parse_numbers
from osmq.ingest.tabular.reader import SPREADSHEET_SUFFIXES, TEXT_SUFFIXES, read_table
from osmq.ingest.tabular.table import MAX_CELLS, MAX_COLUMNS, Table, check_table_shape, normalize_column_name

__all__ = [
    "LATITUDE_COLUMNS", "LONGITUDE_COLUMNS", "MAX_BYTES", "MAX_CELLS", "MAX_COLUMNS", "MIN_UNIX_SECONDS",
    "SPREADSHEET_SUFFIXES",
    "TEXT_SUFFIXES", "UTF_8", "AmbiguousDatesError", "FloatArray", "Table", "check_table_shape", "decode_text",
    "describe_encoding", "normalize_column_name", "normalize_id", "normalize_text", "parse_coordinate_pairs",
    "parse_dates", "parse_degrees", "parse_numbers", "read_bytes", "read_table",
]  # fmt: skip
