"""OSM change files (.osc), from local paths or from a replication server."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from osmq.db import Database
from osmq.ingest.osm import detect_file_format
from osmq.progress import format_count
lazy from osmq.db.tables.changes import applied_changes
lazy from osmq.ingest.changes.apply import apply_change_file

_SKIP_REASONS = {"known": "known already", "outside": "outside the region", "repeated": "of the files applied before"}


def can_read(path: Path) -> bool:
    return path.is_file() and (detect_file_format(path) or "").startswith("osc")


def load_files(db: Database, paths: Sequence[Path]) -> list[str]:
    """Apply `paths` in order, each in one transaction, and return the summary lines."""
    counts: Counter[str] = Counter()
    with db.acquire_write_lock():
        for path in paths:
            with path.open("rb") as content:
                digest = f"{hashlib.file_digest(content, 'sha256').hexdigest()} {path.name}"
            if db.fetch_row(applied_changes, digest=digest):
                counts["repeated"] += 1
                continue
            with db.transaction():
                counts += apply_change_file(db, path)
                db.copy_rows(applied_changes, {"digest": [digest]})
    return [describe_changes(len(paths), counts)]


def describe_changes(file_count: int, counts: Counter[str]) -> str:
    summary_items = [format_count(file_count, "diff"), f"{format_count(counts['applied'], 'object')} changed"]
    summary_items += [f"{counts[key]:,} {reason}" for key, reason in _SKIP_REASONS.items() if counts[key]]
    return f"Changes: {', '.join(summary_items)}"
