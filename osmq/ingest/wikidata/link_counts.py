"""Loads the optional table of how many Wikipedia articles link to each person, by which the paper's method ranks."""

import re
from pathlib import Path

from osmq.db import Database
from osmq.db.tables import etymology as tables
from osmq.errors import OsmqError
from osmq.ingest.tabular import describe_encoding, parse_numbers, read_table
from osmq.progress import format_count

_ID_COLUMNS = ("qid", "wikidata", "wikidata id", "item", "entity", "person", "id")
_COUNT_COLUMNS = ("links", "link count", "inlinks", "backlinks", "count")
_QID = re.compile(r"(?:\S*[/:])?Q([1-9]\d{0,14})", re.IGNORECASE)
# A count has no decimals, so the separator in both 8.538 and 8,538 groups thousands.
_GROUPED_INTEGER = re.compile(r"\d{1,3}([.,]\d{3})+")
_MAX_LINK_COUNT = 2**31 - 1


def load_link_counts(db: Database, path: Path, encoding: str | None = None) -> list[str]:
    table = read_table(path, [*_ID_COLUMNS, *_COUNT_COLUMNS], encoding=encoding)
    is_headerless = len(table.header) == 2 and _QID.fullmatch(table.header[0])
    if is_headerless:
        id_cells, count_cells = ([first, *rest] for first, rest in zip(table.header, table.columns, strict=True))
    else:
        id_cells, count_cells = table.require_column("qid", _ID_COLUMNS), table.require_column("links", _COUNT_COLUMNS)
    count_cells = [re.sub(r"[.,]", "", cell) if _GROUPED_INTEGER.fullmatch(cell) else cell for cell in count_cells]
    rows = zip(map(_QID.fullmatch, id_cells), parse_numbers(count_cells), strict=True)
    valid_rows = [(int(match[1]), round(count)) for match, count in rows if match and 0 <= count <= _MAX_LINK_COUNT]
    if not (link_counts := dict(valid_rows)):
        raise OsmqError(f"{path.name} has no row with a Wikidata id, such as Q5879, and a number of links.")
    with db.acquire_write_lock():
        db.replace_rows(tables.wikidata_link_counts, {"qid": list(link_counts), "links": list(link_counts.values())})
    summary = f"Link counts: {format_count(len(link_counts), 'item')}"
    if skipped_count := table.skipped_row_count + len(id_cells) - len(valid_rows):
        summary += f"; skipped {format_count(skipped_count, 'row')}"
    return [summary, *describe_encoding(path.name, table.encoding)]
