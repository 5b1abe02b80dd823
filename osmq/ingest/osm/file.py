"""One OSM file: its header, and its objects in batches."""

import bz2
import gzip
import re
import subprocess
import sys
import tempfile
import weakref
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import IO, Any
from xml.parsers import expat

import numpy as np
import osmium
import pyarrow as pa

from osmq.errors import OsmqError
from osmq.ingest.osm import convert, detect_file_format, opl
from osmq.ingest.osm.opl import OSM_TYPES, Batch
from osmq.ingest.osm.xml_extensions import XmlExtensions, scan_xml_extensions, write_standard_xml

_CHUNK_BYTES = 8 << 20
_DECOMPRESSORS: dict[str, Callable[..., Any]] = {"gz": gzip.open, "bz2": bz2.open}
_MAX_COMPRESSION_RATIO = 200  # OSM XML has about 15.
_COMPRESSION_PROBE_BYTES = 64 << 20
_MAX_OPTIONAL_FEATURES = 8
# These programs write no XML extensions, so their large files need no scan.
_BULK_GENERATORS = ("osmium", "libosmium", "pyosmium", "osmosis", "osmconvert", "osmfilter", "planet-dump", "cgimap")


class RetryReadError(Exception):
    """The file has switched to a slower read mode, so reading must restart. The message gives the cause."""


class OsmFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.invalid_text_count = 0
        self.has_way_locations = False
        self.extensions = XmlExtensions()
        self._format = _require_file_format(path)
        self._converter_input = str(path.absolute()), self._format
        self._validates_text = False
        self._open = _DECOMPRESSORS.get(self._format.rpartition(".")[2], open)
        try:
            if self._open is not open:
                self._check_compression_ratio()
            with osmium.io.Reader(osmium.io.File(*self._converter_input), osmium.osm.NOTHING) as reader:
                self._read_header(reader.header())
            if not (self._format == "pbf" or self.is_change or self.generator.lower().startswith(_BULK_GENERATORS)):
                self._read_extensions()
        except (RuntimeError, ValueError, KeyError, EOFError, OSError, zlib.error, expat.ExpatError) as error:
            raise self._build_format_error(str(error)) from error

    def iter_batches(self, osm_types: Sequence[str] = OSM_TYPES) -> Iterator[Batch]:
        """Yield the objects in file order. Coordinates on ways are yielded as nodes without a version."""
        input_types = OSM_TYPES if self.has_way_locations else osm_types
        for lines in self._iter_opl_chunks("".join(osm_type[0] for osm_type in input_types)):
            try:
                batches = list(opl.parse_lines(lines, has_changesets=self.is_change))
            except pa.ArrowInvalid as error:
                raise self._handle_invalid_text(str(error)) from error
            for batch in batches:
                if batch.is_from_way_locations and not self.has_way_locations:
                    self.has_way_locations = True
                    raise RetryReadError(f"{self.path.name} has coordinates on its ways; reading it into memory.")
                if batch.osm_type in osm_types:
                    deleted_ids = self.extensions.deleted_ids[batch.osm_type]
                    yield batch.filter_rows(~np.isin(batch.ids, deleted_ids)) if deleted_ids else batch

    def _read_header(self, header: osmium.io.Header) -> None:
        self.generator = header.get("generator")
        self.is_change = header.has_multiple_object_versions and self._format != "pbf"
        self.is_history = header.has_multiple_object_versions or bool(re.search(r"\.osh\b", self.path.name.lower()))
        features = [header.get(f"pbf_optional_feature_{index}") for index in range(_MAX_OPTIONAL_FEATURES)]
        self.has_way_locations = "LocationsOnWays" in features
        box = header.box()
        corners = box.bottom_left, box.top_right
        self.bounds = [degrees for corner in corners for degrees in (corner.lon, corner.lat)] if box.valid() else None
        self.replication_url = header.get("osmosis_replication_base_url") or None
        sequence = header.get("osmosis_replication_sequence_number")
        self.replication_sequence = int(sequence) if sequence.isdigit() else None
        timestamp = header.get("osmosis_replication_timestamp")
        is_valid = re.fullmatch(r"2\d{3}-[01]\d-[0-3]\dT\d\d:\d\d:\d\dZ", timestamp)
        self.replication_timestamp = datetime.fromisoformat(timestamp) if is_valid else None

    def _read_extensions(self) -> None:
        with self._open(self.path, "rb") as xml:
            self.extensions = scan_xml_extensions(xml, self.path.name)
            if self.extensions.has_anonymous_nodes:
                xml.seek(0)
                with tempfile.NamedTemporaryFile(delete=False) as output:
                    weakref.finalize(self, Path(output.name).unlink)
                    self._converter_input = output.name, "osm"
                    write_standard_xml(xml, output)

    def _check_compression_ratio(self) -> None:
        with self.path.open("rb") as compressed, self._open(compressed) as xml:
            while xml.tell() < _COMPRESSION_PROBE_BYTES and xml.read(_CHUNK_BYTES):
                if xml.tell() > _CHUNK_BYTES + compressed.tell() * _MAX_COMPRESSION_RATIO:
                    raise OsmqError(
                        f"{self.path.name} decompresses to over {_MAX_COMPRESSION_RATIO} times its size, "
                        "which OSM data does not."
                    )

    def _handle_invalid_text(self, cause: str) -> Exception:
        """Return the exception to raise. Only PBF can hold invalid UTF-8, because XML with it is not well-formed."""
        if self._validates_text or self._format != "pbf":
            return self._build_format_error(cause)
        self._validates_text = True
        return RetryReadError(f"{self.path.name} has text that is not UTF-8; reading it object by object.")

    def _build_format_error(self, cause: str) -> OsmqError:
        return OsmqError(f"{self.path.name} is truncated or is not OSM data ({cause.strip()}). Download it again.")

    def _iter_opl_chunks(self, type_letters: str) -> Iterator[bytes]:
        # -P keeps the converter's directory, whose modules have common names, off sys.path.
        command = [sys.executable, "-P", convert.__file__, *self._converter_input, type_letters]
        if self._validates_text:
            command.append("validate")
        if self.is_change:
            command.append("changesets")
        if self.has_way_locations or (self._format != "pbf" and not self.is_change):
            command.append("locations")
        with (
            tempfile.TemporaryFile() as stderr_file,
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr_file) as converter,
            ThreadPoolExecutor(1) as executor,
        ):
            try:
                next_chunk = executor.submit(_read_whole_lines, converter.stdout)
                while (lines := next_chunk.result()).endswith(b"\n"):
                    next_chunk = executor.submit(_read_whole_lines, converter.stdout)
                    yield lines
                exit_status = converter.wait()
                stderr_file.seek(0)
                stderr_text = stderr_file.read().decode(errors="replace")
                if exit_status == convert.INVALID_TEXT_EXIT_STATUS:
                    raise self._handle_invalid_text(stderr_text)
                if exit_status:
                    raise self._build_format_error(stderr_text)
                if self._validates_text:
                    self.invalid_text_count = int(stderr_text)
            finally:
                converter.kill()


def _read_whole_lines(stream: IO[bytes] | None) -> bytes:
    assert stream is not None
    return stream.read(_CHUNK_BYTES) + stream.readline()


def _require_file_format(path: Path) -> str:
    if not path.is_file():
        raise OsmqError(f"{path} is not a file.")
    if not (file_format := detect_file_format(path)):
        raise OsmqError(
            f"{path.name} is not an OSM file: expected .osm.pbf, or .osm or .osc with or without .gz or .bz2."
        )
    if not path.stat().st_size:
        raise OsmqError(f"{path.name} is empty. Download it again.")
    return file_format
