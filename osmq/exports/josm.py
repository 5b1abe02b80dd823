"""Writes the tag changes of confirmed findings in JOSM's file format."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import groupby
from typing import BinaryIO
from xml.etree.ElementTree import Element, SubElement

from osmq import __version__
from osmq.db import Database, Row
from osmq.exports import ATTRIBUTION, open_export_snapshot
from osmq.exports.xml_files import INVALID_XML_CHARACTERS, write_xml
from osmq.findings import FindingFilter, Status
from osmq.progress import format_count

_OSM_TYPES = ("node", "way", "relation")


@dataclass(frozen=True)
class JosmExportResult:
    finding_count: int
    object_count: int
    skipped_counts: Counter[str]

    def format_summary(self) -> str:
        findings = format_count(self.finding_count, "confirmed finding")
        skipped = ", ".join(f"{count:,} {reason}" for reason, count in self.skipped_counts.items())
        return f"{findings} on {format_count(self.object_count, 'object')}" + (skipped and f". Left out: {skipped}")


def write_josm_file(db: Database, finding_filter: FindingFilter, file: BinaryIO) -> JosmExportResult:
    """Apply all edits of a confirmed finding, or none. The statuses of `finding_filter` are ignored."""
    changes: dict[tuple[str, int], dict[str, str | None]] = defaultdict(dict)
    finding_count, skipped_counts = 0, Counter[str]()
    with open_export_snapshot(db):
        rows = replace(finding_filter, statuses=[Status.CONFIRMED]).execute_script(db, "publish/list_confirmed_edits")
        for _, group in groupby(rows, lambda row: row["finding_id"]):
            edits = list(group)
            if reason := _find_skip_reason(edits):
                skipped_counts[reason] += 1
                continue
            finding_count += 1
            for edit in edits:
                changes[edit["osm_type"], edit["osm_id"]][edit["key"]] = edit["new_value"]
        ids_by_type = {name: [osm_id for osm_type, osm_id in changes if osm_type == name] for name in _OSM_TYPES}
        osm_objects = db.execute_script("publish/list_osm_objects", **ids_by_type)
    root = Element("osm", version="0.6", generator=f"osmq {__version__}", attribution=ATTRIBUTION)
    root.extend(_build_element(row, changes.get((row["osm_type"], row["osm_id"]), {})) for row in osm_objects)
    write_xml(root, file)
    return JosmExportResult(finding_count, len(changes), skipped_counts)


def _find_skip_reason(edits: list[Row]) -> str | None:
    if edits[0]["key"] is None:
        return "without a tag change"
    if not all(edit["is_complete"] for edit in edits):
        return "on an object that is incomplete or has no version"
    if any(edit["is_conflicting"] for edit in edits):
        return "in conflict with another confirmed finding"
    if any(edit["current_value"] not in (edit["old_value"], edit["new_value"]) for edit in edits):
        return "on a tag that has changed since"
    if any(INVALID_XML_CHARACTERS.search(edit["key"] + (edit["new_value"] or "")) for edit in edits):
        return "with a control character in the new tag"
    return None


def _build_element(row: Row, changes: dict[str, str | None]) -> Element:
    element = Element(row["osm_type"], id=str(row["osm_id"]), version=str(row["version"]), **row["coordinates"])
    tags = {key: value for key, value in (row["tags"] | changes).items() if value is not None}
    if tags != row["tags"]:
        element.set("action", "modify")
    for attributes in row["children"]:
        SubElement(element, "nd" if row["osm_type"] == "way" else "member", attributes)
    for key, value in sorted(tags.items()):
        SubElement(element, "tag", k=key, v=value)
    return element
