"""Loads persons, places and streets from Wikidata: from its JSON dump, any part of that, or a SPARQL endpoint."""

import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

from osmq.progress import format_count
lazy from osmq.db import Database
lazy from osmq.ingest.wikidata.dump import open_decompressed
lazy from osmq.ingest.wikidata.online import RegionSearch, fetch_items
lazy from osmq.ingest.wikidata.sparql import SparqlClient
lazy from osmq.ingest.wikidata.store import store_dump, store_items

_DUMP_START = re.compile(rb'(\xef\xbb\xbf)?\s*\[?\s*\{[^\n]*"(id":\s*"[QPL]\d+|type":\s*"(item|property))"')
_GEOJSON_TYPE = re.compile(rb'"type":\s*"Feature')
_DETECTION_BYTES = 1 << 16


def can_read(path: Path) -> bool:
    with suppress(Exception), path.open("rb") as file:
        start = open_decompressed(file).read(_DETECTION_BYTES)
        return bool(_DUMP_START.match(start)) and b'"labels"' in start and not _GEOJSON_TYPE.search(start)
    return False


def load_files(db: Database, paths: list[Path]) -> list[str]:
    lines = []
    with db.acquire_write_lock(), db.transaction():
        for path in paths:
            counts = store_dump(db, path)
            lines.append(f"Wikidata: {_format_record_counts(counts)}, of {counts['entities']:,} items in {path.name}")
            if counts["invalid"]:
                lines.append(f"  Skipped {format_count(counts['invalid'], 'unreadable line')}.")
            if counts["truncated"]:
                lines.append("  The file is truncated; its complete lines are loaded.")
            if counts["examples"]:
                lines.append(
                    f"  Discarded {format_count(counts['examples'], 'made-up person')}, whose ids do not exist in "
                    "Wikidata: they apply only to examples/helsinki.osm.pbf."
                )
    return lines


def load_online(db: Database, client: SparqlClient, search: RegionSearch) -> list[str]:
    # Fetching takes minutes, so it completes before the write lock is acquired.
    counts = store_items(db, list(fetch_items(client, search)))
    request_counts = f"{format_count(client.request_count, 'request')} and {client.cache_hit_count:,} cached"
    lines = [f"Wikidata: {_format_record_counts(counts)}, from {request_counts}"]
    if client.failed_value_count:
        failures = format_count(client.failed_value_count, "name")
        lines.append(f"  The service failed on {failures}; run this again to retry.")
    return lines


def _format_record_counts(counts: Counter[str]) -> str:
    record_types = ["Person", "Place", "Street"] + ["Redirect"] * bool(counts["Redirect"])
    return ", ".join(format_count(counts[name], name.lower()) for name in record_types)
