"""Loads inputs of any type, for `osmq run` and the Python API."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from osmq.db import Database
from osmq.ingest.inputs import get_reader
lazy from osmq.ingest import gazetteer, reports, traces
lazy from osmq.ingest.osm.load import load_map
lazy from osmq.ingest.reports.columns import LoadOptions
lazy from osmq.ingest.traces.track import ReadOptions


def load_inputs(
    db: Database,
    paths_by_type: Mapping[str, list[Path]],
    area: str | None = None,
    replace: bool = False,
    at: datetime | None = None,
    mode: str | None = None,
    encoding: str | None = None,
) -> list[str]:
    """Load the result of `group_by_input_type`, and return the summary lines.

    `mode` applies to traces, and `encoding` to the tables of traces, reports and gazetteers.
    """
    summary_lines = []
    with db.acquire_write_lock():
        for input_type, paths in paths_by_type.items():
            if input_type == "osm":
                summary_lines += load_map(db, paths, area, replace, at)
            elif input_type == "traces":
                summary_lines += traces.load_files(db, paths, mode, ReadOptions(encoding=encoding))
            elif input_type == "reports":
                summary_lines += reports.load_files(db, paths, LoadOptions(encoding=encoding))
            elif input_type == "gazetteer":
                summary_lines += gazetteer.load_files(db, paths, encoding)
            else:
                summary_lines += get_reader(input_type).load_files(db, paths)
    return summary_lines
