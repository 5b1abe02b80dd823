"""Detects the format of a trace file from its content and its suffix."""

import gzip
import re
import zlib
from contextlib import suppress
from pathlib import Path

from osmq.errors import OsmqError
from osmq.ingest.tabular import LATITUDE_COLUMNS, LONGITUDE_COLUMNS, MAX_BYTES, SPREADSHEET_SUFFIXES, read_table
from osmq.ingest.traces.fit import has_fit_signature, read_fit_tracks
from osmq.ingest.traces.geojson import read_geojson_tracks
from osmq.ingest.traces.point_table import read_table_tracks
from osmq.ingest.traces.sources import (
    DEVICE_SUFFIXES,
    MAX_ZIP_DEPTH,
    SUFFIXES,
    Source,
    find_sources,
    get_suffix,
    is_account_export,
)
from osmq.ingest.traces.track import ReadOptions, Track
from osmq.ingest.traces.xml_formats import read_xml_tracks

_HEAD_BYTES = 2**16
_BOM_AND_NUL_BYTES = b"\0\xef\xbb\xbf\xff\xfe"


def can_read(path: Path) -> bool:
    """Return whether `path` holds traces. A directory counts as a whole only if it is an account export."""
    if path.is_dir():
        return is_account_export(path)
    suffix = get_suffix(path.name)
    with suppress(OsmqError, OSError, EOFError, zlib.error):
        if suffix == ".zip":
            # The encoding of a Strava index does not matter here, and Latin-1 cannot fail.
            return any(source.members for source in find_sources([path], "latin-1"))
        if suffix in DEVICE_SUFFIXES or suffix not in SUFFIXES:
            return suffix in DEVICE_SUFFIXES
        with (gzip.open if path.suffix.casefold() == ".gz" else open)(path, "rb") as file:
            head = file.read(MAX_BYTES if suffix in SPREADSHEET_SUFFIXES else _HEAD_BYTES)
        if suffix.endswith("json"):
            return bool(re.search(rb'LineString"|"Point"', head.replace(b"\0", b"")))
        # A file whose encoding is undeterminable must reach the reader, which reports that.
        return _has_coordinate_columns(head, None) or _has_coordinate_columns(head, "latin-1")
    return False


def read_tracks(source: Source, options: ReadOptions | None = None) -> list[Track]:
    data, name, options = source.read_bytes(), str(source), options or ReadOptions()
    first_character = data[:4096].translate(None, _BOM_AND_NUL_BYTES).lstrip()[:1]
    suffix = get_suffix(name)
    if not first_character:
        raise OsmqError(f"{name} is empty.")
    if suffix == ".zip":
        raise OsmqError(f"{name} is a damaged zip, or nested more than {MAX_ZIP_DEPTH} zips deep. Unpack it first.")
    if has_fit_signature(data) or (suffix == ".fit" and first_character != b"<"):
        tracks = read_fit_tracks(data, name)
    elif first_character == b"<" or suffix in DEVICE_SUFFIXES:
        tracks = read_xml_tracks(data, name)
    elif first_character == b"{" or suffix.endswith("json"):
        tracks = read_geojson_tracks(data, name, options)
    else:
        tracks = read_table_tracks(data, name, options)
    for track in tracks:
        track.activity = f"{source.activity} {track.activity}".strip()
    return tracks


def _has_coordinate_columns(head: bytes, encoding: str | None) -> bool:
    with suppress(OsmqError):
        table = read_table(head, [*LATITUDE_COLUMNS, *LONGITUDE_COLUMNS], encoding=encoding)
        return bool(table.find_column_indices(LATITUDE_COLUMNS) and table.find_column_indices(LONGITUDE_COLUMNS))
    return False
