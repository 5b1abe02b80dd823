"""Writes Wikidata records to their tables in batches. An item that is loaded again replaces all its stored rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from osmq.db import Database, batches, rows_to_columns
from osmq.db.tables import etymology as tables
from osmq.ingest.wikidata.dump import iter_line_batches
from osmq.ingest.wikidata.entities import Person, Place, Record, Redirect, Street, Term
from osmq.ingest.wikidata.json_entities import parse_lines

_TABLES_BY_RECORD_TYPE = {
    Person: tables.wikidata_persons,
    Place: tables.wikidata_places,
    Street: tables.wikidata_streets,
    Term: tables.wikidata_terms,
    Redirect: tables.wikidata_redirects,
}


def store_dump(db: Database, path: Path) -> Counter[str]:
    """Return the counts of `store_items`, with "entities", "invalid" and "truncated"."""
    file_counts: Counter[str] = Counter()
    return _store_batches(db, _stage_lines, iter_line_batches(path, file_counts)) + file_counts


def store_items(db: Database, items: list[list[Record]]) -> Counter[str]:
    """Store each item's records. Return the counts by record type name, and that of discarded "examples"."""
    return _store_batches(db, _stage_items, [items])


def _store_batches(
    db: Database, stage_batch: batches.BatchFunction[Any, Counter[str]], input_batches: Iterable[Any]
) -> Counter[str]:
    targets = list(_TABLES_BY_RECORD_TYPE.values())
    with batches.run_staged_batches(db, "Storing Wikidata's items", stage_batch, input_batches, targets) as counts:
        [result] = db.execute_script("ingest/wikidata_store", tables=[table.fullname for table in targets])
    return sum(counts, Counter(examples=result["deleted_example_count"]))


def _stage_lines(db: Database, writer: batches.StagingWriter, lines: list[bytes]) -> Counter[str]:
    line_counts: Counter[str] = Counter()
    return _stage_items(db, writer, parse_lines(lines, line_counts)) + line_counts


def _stage_items(_: Database, writer: batches.StagingWriter, items: Iterable[list[Record]]) -> Counter[str]:
    records_by_type: dict[Any, list[Record]] = defaultdict(list)
    for records in {records[0].qid: records for records in items}.values():
        for record in records:
            records_by_type[type(record)].append(record)
    for record_type, records in records_by_type.items():
        writer.copy_rows(_TABLES_BY_RECORD_TYPE[record_type], rows_to_columns(record_type._fields, records))
    return Counter({record_type.__name__: len(records) for record_type, records in records_by_type.items()})
