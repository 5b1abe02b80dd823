"""Crowd reports: Ushahidi exports and API responses, and any table with a text column."""

from pathlib import Path

from osmq.db import Database
lazy from osmq.ingest.reports.columns import LoadOptions
lazy from osmq.ingest.reports.detection import contains_reports
lazy from osmq.ingest.reports.store import load_file
lazy from osmq.ingest.tabular import SPREADSHEET_SUFFIXES, TEXT_SUFFIXES

_JSON_SUFFIXES = (".json", ".geojson", ".jsonl", ".ndjson")


def has_table_suffix(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith((*TEXT_SUFFIXES, *SPREADSHEET_SUFFIXES, *_JSON_SUFFIXES))


def can_read(path: Path) -> bool:
    # A download of /api/v3/posts has no suffix.
    return path.is_file() and (has_table_suffix(path) or path.name == "posts") and contains_reports(path)


def load_files(db: Database, paths: list[Path], options: LoadOptions | None = None) -> list[str]:
    with db.acquire_write_lock(), db.transaction():
        lines = [line for path in paths for line in load_file(db, path, options or LoadOptions())]
        db.execute_script("ingest/reports_index_text")
    return lines
