"""From a file to a Table."""

import re
from collections.abc import Iterable
from itertools import islice, zip_longest
from pathlib import Path

from osmq.errors import OsmqError
from osmq.ingest.tabular.decoding import UTF_8, decode_text, read_bytes
from osmq.ingest.tabular.delimited import iter_delimited_rows
from osmq.ingest.tabular.header import HEADER_SEARCH_ROW_COUNT, Row, find_header
from osmq.ingest.tabular.spreadsheet import is_workbook, read_sheet_rows
from osmq.ingest.tabular.table import Table, check_table_shape, normalize_column_name

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
SPREADSHEET_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

_ROW_BATCH_SIZE = 500  # A million live row lists would keep the garbage collector busy.
_HXL_TAG_OR_UNIT = re.compile(r"#[a-z_]+( ?\+\w+)*|-+|\(.{1,12}\)|\[.{1,12}\]|°|deg(rees)?|m|s|km/h|m/s|UTC|")
_TOTAL_LABEL = re.compile(r"(grand )?(totals?|sum|summe):?", re.IGNORECASE)


def read_table(
    source: Path | bytes, expected_columns: Iterable[str], *, name: str = "", encoding: str | None = None
) -> Table:
    """Read delimited text or a workbook. The header is the leading row with the most `expected_columns`.

    `name` is used in error messages. `encoding` is detected if it is None, and ignored for workbooks.
    """
    name = name or (source.name if isinstance(source, Path) else "the table")
    data = read_bytes(source, name)
    expected_keys = set(map(normalize_column_name, expected_columns))
    if is_workbook(data):
        return _build_table(read_sheet_rows(data, expected_keys, name), expected_keys, name, UTF_8)
    text, encoding = decode_text(data, name, encoding)
    del data
    rows = iter_delimited_rows(text, expected_keys, name)
    del text
    return _build_table(rows, expected_keys, name, encoding)


def _build_table(rows: Iterable[Row], expected_keys: set[str], name: str, encoding: str) -> Table:
    """Transpose `rows`, leaving out titles, blank rows, a row of units below the header and a final total."""
    nonblank_rows = (row for row in rows if "".join(row).strip())
    batch = list(islice(nonblank_rows, HEADER_SEARCH_ROW_COUNT))
    if not batch:
        raise OsmqError(f"{name} is empty.")
    header_index = find_header(batch, expected_keys).row_index
    header, batch = [cell.strip() for cell in batch[header_index]], batch[header_index + 1 :]
    width = len(header)
    if batch and width > 1 and all(_HXL_TAG_OR_UNIT.fullmatch(cell.strip()) for cell in batch[0]):
        del batch[0]

    table = Table(name, header, [[] for _ in header], encoding=encoding)
    while batch := batch + list(islice(nonblank_rows, _ROW_BATCH_SIZE)):
        check_table_shape(len(table) + len(batch), width, name)
        valid_rows = [row for row in batch if len(row) <= width or not "".join(row[width:]).strip()]
        table.skipped_row_count += len(batch) - len(valid_rows)
        for column, cells in zip(table.columns, zip_longest(header, *valid_rows, fillvalue=""), strict=False):
            column.extend(map(str.strip, cells[1:]))
        batch = []
    if width > 1 and len(table) and _TOTAL_LABEL.fullmatch(table.columns[0][-1]):
        for column in table.columns:
            column.pop()
    return table
