"""The search for a table's header among title rows."""

from collections.abc import Sequence
from typing import NamedTuple

from osmq.ingest.tabular.table import MAX_COLUMN_NAME_LENGTH, MAX_COLUMNS, build_column_keys

type Row = Sequence[str]

HEADER_SEARCH_ROW_COUNT = 50


class HeaderMatch(NamedTuple):
    match_count: int  # The number of expected column names in the row.
    row_index: int


def find_header(rows: Sequence[Row], expected_keys: set[str]) -> HeaderMatch:
    """Return the row with the most `expected_keys`. Ties go to the first row that is not as narrow as a title."""
    candidates = [[cell for cell in row[:MAX_COLUMNS] if cell.strip()] for row in rows[:HEADER_SEARCH_ROW_COUNT]]
    max_width = max(map(len, candidates), default=0)
    scores = [(_count_matches(row, expected_keys), 2 * len(row) > max_width) for row in candidates]
    if not scores:
        return HeaderMatch(0, 0)
    best_score = max(scores)
    return HeaderMatch(best_score[0], scores.index(best_score))


def _count_matches(row: Row, expected_keys: set[str]) -> int:
    keys = {key for cell in row if len(cell) < MAX_COLUMN_NAME_LENGTH for key in build_column_keys(cell)}
    return len(keys & expected_keys)
