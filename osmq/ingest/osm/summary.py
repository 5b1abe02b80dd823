"""Describes the loaded map in lines of text."""

from osmq.db import Database, Row
from osmq.progress import format_count

# By key of osmq.coverage.counts, the noun and the description of each defect.
_DEFECTS = {
    "ways_clipped": ("way", "clipped by the extract"),
    "ways_repaired": ("invalid polygon", "repaired"),
    "ways_no_length": ("way", "without length kept without geometry"),
    "nodes_without_position": ("node", "without a valid position skipped"),
    "unreadable_objects": ("object", "with invalid UTF-8 kept without tags"),
    "relations_without_area": ("multipolygon", "incomplete or open"),
}


def describe_map(db: Database) -> list[str]:
    if not (coverage := db.fetch_row("osmq.coverage")):
        return []
    counts, data_date = coverage["counts"], coverage["data_date"]
    object_counts = ", ".join(format_count(counts.get(f"{noun}s", 0), noun) for noun in ("node", "way", "relation"))
    date = f"data of {data_date:%Y-%m-%d}" if data_date else "data of unknown date"
    lines = [
        f"Map: {', '.join([*coverage['sources'], date])}, covering {coverage['area_km2']:,.1f} km²",
        f"  {object_counts}; {format_count(counts['roads'], 'road')}, {format_count(counts['buildings'], 'building')}",
    ]
    defects = [f"{format_count(counts[key], noun)} {text}" for key, (noun, text) in _DEFECTS.items() if counts.get(key)]
    if defects:
        lines.append(f"  {'; '.join(defects)}")
    if history := db.fetch_row("osmq.history"):
        lines.append(_describe_history(history))
        if data_date and history["complete_until"] < data_date:
            lines.append(f"  Diffs without user ids followed, so trust is as of {history['complete_until']:%Y-%m-%d}.")
    return lines


def _describe_history(history: Row) -> str:
    facts = [f"History: {format_count(history['past_versions'], 'earlier version')}"]
    if gap_count := history["objects_with_gaps"]:
        facts.append(f"{format_count(gap_count, 'object')} with versions missing, as after a redaction")
    if not history["has_uids"]:
        facts.append("no user ids")
    return f"  {'; '.join(facts)}"
