"""Streams the lines of Wikidata's JSON dump, or of any part of it, in batches."""

import bz2
from collections import Counter, deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from isal import igzip, isal_zlib

from osmq.errors import OsmqError
from osmq.ingest.wikidata.json_entities import parse_lines
from osmq.progress import show_progress

# Wikidata limits an entity to a few megabytes.
MAX_LINE_BYTES = 64 << 20
PIECE_BYTES = 32 << 20
# A file that starts with this many invalid lines has another format, and is rejected without being read to its end.
_MAX_LEADING_INVALID_LINES = 100
_LINE_OVERHEAD_BYTES = 50
_BUFFER_BYTES = 1 << 20
_PROGRESS_INTERVAL_LINES = 4096


def iter_line_batches(path: Path, counts: Counter[str]) -> Iterator[list[bytes]]:
    """Yield the lines of `path` in batches of about PIECE_BYTES. Increment counts["truncated"] if the file is."""
    lines, batch, leading_counts = _iter_lines(path, counts), [], Counter[str]()
    while not leading_counts["entities"]:
        if leading_counts["invalid"] >= _MAX_LEADING_INVALID_LINES or (line := next(lines, None)) is None:
            raise OsmqError(f"{path} contains no Wikidata entities. Expected the JSON dump's format: one per line.")
        deque(parse_lines([line], leading_counts), maxlen=0)
        batch.append(line)
    batch_bytes = 0
    for line in lines:
        batch.append(line)
        if (batch_bytes := batch_bytes + len(line) + _LINE_OVERHEAD_BYTES) > PIECE_BYTES:
            yield batch
            batch, batch_bytes = [], 0
    yield batch


def open_decompressed(file: Any) -> Any:
    magic = file.peek(3)
    if magic.startswith(b"\x1f\x8b"):
        return igzip.IGzipFile(fileobj=file)
    return bz2.BZ2File(file) if magic.startswith(b"BZh") else file


def _iter_lines(path: Path, counts: Counter[str]) -> Iterator[bytes]:
    try:
        with (
            path.open("rb", _BUFFER_BYTES) as file,
            show_progress(f"Reading {path.name}", path.stat().st_size) as advance,
        ):
            stream, offset = open_decompressed(file), 0
            for index, line in enumerate(iter(partial(stream.readline, MAX_LINE_BYTES), b"")):
                if len(line) == MAX_LINE_BYTES:
                    raise OsmqError(
                        f"line {index + 1} of {path} exceeds {MAX_LINE_BYTES >> 20} MB. Expected one entity per line."
                    )
                if not index % _PROGRESS_INTERVAL_LINES and file.seekable():
                    advance(file.tell() - offset)
                    offset = file.tell()
                yield line
    except EOFError:
        # Users sample the dump with `head -c`, so truncation is not an error.
        counts["truncated"] += 1
    except (OSError, isal_zlib.error) as error:  # type: ignore[misc]
        raise OsmqError(f"{path} cannot be read: {error}") from error
