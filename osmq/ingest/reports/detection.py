"""Distinguishes report files from GPS logs, areas and label files."""

import gzip
import re
import zlib
from pathlib import Path

from osmq.errors import OsmqError
from osmq.ingest import tabular
from osmq.ingest.reports import columns

_SAMPLE_BYTES = 1 << 18


def contains_reports(path: Path) -> bool:
    try:
        if path.suffix.lower() in tabular.SPREADSHEET_SUFFIXES:
            return _has_message_column(tabular.read_table(path, columns.EXPECTED_COLUMNS))
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            sample = file.read(_SAMPLE_BYTES)
        # The sample may end inside a character. The load determines the encoding, or says why it cannot.
        text = sample.decode("utf-16" if sample[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8", "replace")
        if columns.is_json(sample):
            return _has_message_key(text.replace("\0", "").lower())
        return _has_message_column(tabular.read_table(text.encode(), columns.EXPECTED_COLUMNS, encoding="utf-8"))
    except OsmqError, OSError, EOFError, zlib.error:
        return False


def _has_message_key(text: str) -> bool:
    keys = {tabular.normalize_column_name(key) for key in re.findall(r'"([\w ?]{1,30})"\s*:\s*"[^"]', text)}
    message_keys = map(tabular.normalize_column_name, (*columns.TEXT_COLUMNS, *columns.TITLE_COLUMNS))
    has_text = "reasons" not in keys and not keys.isdisjoint(message_keys)
    # Tracks and areas can have a description too.
    return has_text and ('"point"' in text or not re.search(r'(linestring|polygon)"', text))


def _has_message_column(table: tabular.Table) -> bool:
    if columns.is_osmq_listing(table):
        return False
    # A GPS log can have a column for notes, but that is mostly empty or constant.
    for index in table.find_column_indices([*columns.TEXT_COLUMNS, *columns.TITLE_COLUMNS]):
        if len(set(filter(None, table.columns[index]))) >= min(len(table) / 4, 50):
            return True
    has_ids = table.find_column(columns.ID_COLUMNS) is not None and table.find_column(["label"]) is None
    return columns.is_survey_export(table) or (has_ids and any(map(columns.is_prose, table.columns)))
