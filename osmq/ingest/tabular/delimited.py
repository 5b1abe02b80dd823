"""Rows of delimited text, with the delimiter detected."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

from osmq.errors import OsmqError
from osmq.ingest.tabular.header import HEADER_SEARCH_ROW_COUNT, Row, find_header

# No real file uses the last one. It selects a single-column table whose text contains commas.
_DELIMITERS = ",;\t|\x1f"
_TRAILER_LINES = ("", "```", "\x1a")  # Blank, a Markdown fence, the DOS end-of-file marker.
_MAX_SAMPLE_LINE_LENGTH = 100_000
_CHUNK_LENGTH = 2**20


def iter_delimited_rows(text: str, expected_keys: set[str], name: str) -> Iterator[Row]:
    lines = list(_iter_lines(text))
    while lines and lines[-1].strip() in _TRAILER_LINES:
        lines.pop()
    return _split_lines(lines, _detect_delimiter(lines, expected_keys, name), name)


def _iter_lines(text: str) -> Iterator[str]:
    """Split at CR and LF only, unlike str.splitlines. Works in chunks, since StringIO takes 4 bytes per character."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _CHUNK_LENGTH) + 1 or len(text)
        yield from io.StringIO(text[start:end], newline="")
        start = end


def _split_lines(lines: list[str], delimiter: str, name: str) -> Iterator[Row]:
    """Yield the rows of `lines`. An unbalanced quote affects only its own line."""
    next_index = 0
    while next_index < len(lines):
        start = next_index
        remaining_lines = map(lines.__getitem__, range(start, len(lines)))
        reader = csv.reader(remaining_lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                next_index = start + reader.line_num
                yield row
        except csv.Error:
            line = lines[next_index]
            next_index += 1
            quoting = csv.QUOTE_NONE if line.count('"') % 2 else csv.QUOTE_MINIMAL
            try:
                yield from csv.reader([line], delimiter=delimiter, skipinitialspace=True, quoting=quoting)  # type: ignore[arg-type]
            except csv.Error as error:
                limit = csv.field_size_limit()
                raise OsmqError(f"{name}, line {next_index}: a cell is longer than {limit:,} characters.") from error


def _detect_delimiter(lines: list[str], expected_keys: set[str], name: str) -> str:
    sample = [line[:_MAX_SAMPLE_LINE_LENGTH] for line in islice(filter(str.strip, lines), 4 * HEADER_SEARCH_ROW_COUNT)]

    def score_delimiter(delimiter: str) -> tuple[int, bool, int]:
        rows = list(_split_lines(sample, delimiter, name))
        match_count, header_index = find_header(rows, expected_keys)
        width = len(rows[header_index]) if rows else 0
        return match_count, width > 1, sum(len(row) == width for row in rows[header_index:])

    delimiter = max(_DELIMITERS, key=score_delimiter)
    # A space also splits titles and sentences, so it counts only if no other delimiter yields an expected column.
    return " " if score_delimiter(delimiter)[0] == 0 and score_delimiter(" ")[0] > 1 else delimiter
