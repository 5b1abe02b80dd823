"""A MapRoulette challenge, as line-by-line GeoJSON."""

import re
from pathlib import Path

import orjson

from osmq.db import Database, Row
from osmq.exports import fetch_provenance, open_export_snapshot
from osmq.findings import FindingFilter

FINDINGS_PROPERTY = "osmq_findings"
# MapRoulette substitutes properties into an instruction, and then renders it as Markdown with {{...}} and [...] codes.
_MARKUP_PATTERN = re.compile(r"[\\`*\[\]{}<>&#|~]|\b_|_\b")


def write_challenge(db: Database, finding_filter: FindingFilter, path: Path, tag_fixes: bool = False) -> int:
    """Return the number of tasks. With `tag_fixes`, each object that a finding edits is a task with that tag fix."""
    with open_export_snapshot(db):
        rows = finding_filter.execute_script(db, "publish/list_maproulette_tasks", tag_fixes=tag_fixes)
        provenance = fetch_provenance(db)
    with path.open("wb") as file:
        file.writelines(b"\x1e" + orjson.dumps(_build_task(row, provenance, tag_fixes)) + b"\n" for row in rows)
    return len(rows)


def _build_task(row: Row, provenance: dict[str, str], tag_fixes: bool) -> Row:
    findings = _drop_conflicting_findings(row["findings"]) if tag_fixes else row["findings"]
    edits = [edit for finding in findings for edit in finding["edits"]]
    references = " ".join(sorted(f"f{finding['finding_id']}-{finding['proposal_hash']}" for finding in findings))
    properties = {
        # MapRoulette's editor links use this, because the feature's id is not an OSM id.
        "@id": row["element"],
        "osm_version": row["osm_version"],
        "title": _escape_markup(findings[0]["name"] or row["element"]),
        "kind": " ".join(dict.fromkeys(finding["kind"] for finding in findings)),
        "confidence": findings[0]["confidence"],
        "priority": findings[0]["priority"],
        "reason": _escape_markup(" ".join(finding["reason"] for finding in findings)),
        "edits": _escape_markup(" ".join(dict.fromkeys(map(_format_edit, edits)))),
        "remedy": _escape_markup(" ".join(dict.fromkeys(finding["remedy"] or "" for finding in findings))),
        FINDINGS_PROPERTY: references,
        **provenance,
    }
    feature = {
        "type": "Feature",
        # The task's name. A rebuilt challenge keeps each name's status, and a CSV export has no property values.
        "id": f"{row['element']} {references}",
        "properties": {name: str(value) for name, value in properties.items() if value is not None},
        "geometry": row["geometry"],
    }
    task: Row = {"type": "FeatureCollection", "features": [feature]}
    if tag_fixes:
        task["cooperativeWork"] = _build_tag_fix(row["element"], edits)
    return task


def _escape_markup(text: str) -> str:
    return _MARKUP_PATTERN.sub(lambda match: f"&#{ord(match[0])};", " ".join(text.split()))


def _format_edit(edit: Row) -> str:
    if edit["old_value"] is None:
        return f"Add {edit['key']}={edit['new_value']}."
    if edit["new_value"] is None:
        return f"Remove {edit['key']}={edit['old_value']}."
    return f"Change {edit['key']} from {edit['old_value']} to {edit['new_value']}."


def _drop_conflicting_findings(findings: list[Row]) -> list[Row]:
    """Omit each finding that edits a key which an earlier one edits."""
    compatible_findings, edited_keys = [], set[str]()
    for finding in findings:
        keys = {edit["key"] for edit in finding["edits"]}
        if keys.isdisjoint(edited_keys):
            compatible_findings.append(finding)
            edited_keys |= keys
    return compatible_findings


def _build_tag_fix(element: str, edits: list[Row]) -> Row:
    data_by_operation = {
        "setTags": {edit["key"]: edit["new_value"] for edit in edits if edit["new_value"] is not None},
        "unsetTags": [edit["key"] for edit in edits if edit["new_value"] is None],
    }
    operations = [{"operation": operation, "data": data} for operation, data in data_by_operation.items() if data]
    modification = {"operationType": "modifyElement", "data": {"id": element, "operations": operations}}
    return {"meta": {"version": 2, "type": 1}, "operations": [modification]}
