"""Rows of Excel and OpenDocument workbooks."""

import io
import zipfile

lazy import python_calamine

from osmq.errors import OsmqError
from osmq.ingest.tabular.decoding import check_byte_count, normalize_text
from osmq.ingest.tabular.header import Row, find_header
from osmq.ingest.tabular.table import check_table_shape

_ZIP_SIGNATURE = b"PK\x03\x04"
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP_SIGNATURE, _OLE_SIGNATURE))


def read_sheet_rows(data: bytes, expected_keys: set[str], name: str) -> list[Row]:
    """Return the rows of the sheet whose header has the most `expected_keys`."""
    try:
        if data.startswith(_ZIP_SIGNATURE):
            check_byte_count(sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()), name)
        workbook = python_calamine.load_workbook(io.BytesIO(data))
        sheets = [workbook.get_sheet_by_name(title, load_merged_cells=False) for title in workbook.sheet_names]
        for sheet in sheets:
            check_table_shape(sheet.height, sheet.width, name)
        candidates: list[list[Row]] = [[list(map(_format_cell, row)) for row in sheet.to_python()] for sheet in sheets]
    except (python_calamine.CalamineError, zipfile.BadZipFile) as error:
        raise OsmqError(f"{name} cannot be read as a spreadsheet ({error}). Save it as CSV or .xlsx.") from error
    return max(candidates, key=lambda rows: find_header(rows, expected_keys).match_count, default=[])


def _format_cell(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else normalize_text(str(cell))
